/*
 * The processes that the kernel took out of a recording, at the exec of a set-user-ID or
 * set-group-ID program. To perf they seem to exit there.
 */
#pragma once

#include "sys/buffer.h"

/* Appends a line if there are any. Only for a recording that follows threads, and not CPUs. */
void detached_describe(const char *data_path, struct buffer *lines);
