/*
 * The kernel's tracing file system, which lists the tracepoints and takes new probes.
 */
#pragma once

#include "sys/buffer.h"

/* Its mount point, or NULL. Like perf, this mounts it if it is not mounted. */
const char *tracefs_find(struct error *error);

/* Whether "GROUP:NAME" is a tracepoint here; the name may hold wildcards. */
bool tracefs_has_event(const char *event);

/* Appends the layout of its payload, as the kernel describes it. */
void tracefs_format(const char *event, struct buffer *format);

/* Appends the names that a filter on the tracepoint may use, each followed by a space. */
void tracefs_fields(const char *event, struct buffer *names);
