/*
 * The kernel's tracing file system, which lists the tracepoints and takes new probes.
 *
 * perf would mount it and leave it mounted. So where it is not mounted, every perf is given a
 * detached mount.
 */
#pragma once

#include "sys/buffer.h"

/*
 * Its path, or NULL. Where it is not mounted, this makes a mount that only we and our perfs see;
 * failing that, an ordinary one, which it logs.
 */
const char *tracefs_find(struct error *error);

/* The path that was found last, or the usual one. *fd is 0, or what a child must inherit for it. */
const char *tracefs_for_child(int *fd);

/* Whether "GROUP:NAME" is a tracepoint here; the name may hold wildcards. */
bool tracefs_has_event(const char *event);

/* Appends the layout of its payload, as the kernel describes it. */
void tracefs_format(const char *event, struct buffer *format);

/* Appends the names that a filter on the tracepoint may use, each followed by a space. */
void tracefs_fields(const char *event, struct buffer *names);
