/*
 * One program or library, with its separate debug file: which function, and which source line, an
 * offset in it belongs to. Only in a build with elfutils.
 */
#pragma once

#include "sys/buffer.h"

struct binary;

/* path is looked up as if sysroot, which may be NULL, were "/". NULL on failure. */
struct binary *binary_open(const char *sysroot, const char *path, struct error *error);

/* Each appends its answer to out, and nothing if there is none. */
void binary_function(struct binary *binary, uint64_t offset, struct buffer *out);
void binary_line(struct binary *binary, uint64_t offset, struct buffer *out);

void binary_close(struct binary *binary);
