/*
 * The kernel's tracing file system, which lists the tracepoints and takes new probes.
 */
#pragma once

#include "sys/error.h"

/* Its mount point. As perf does, this mounts it where nobody has yet. NULL on failure. */
const char *tracefs_find(struct error *error);

/* Whether "GROUP:NAME" is a tracepoint here; the name may hold wildcards. */
bool tracefs_has_event(const char *event);
