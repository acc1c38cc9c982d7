/*
 * One program or library, with its separate debug file: which function, and which source line, an
 * offset in it belongs to. Without elfutils, no file can be opened.
 */
#pragma once

#include "sys/buffer.h"

struct binary;

#ifdef HAVE_ELFUTILS
/* path is looked up as if sysroot, which may be NULL, were "/". NULL on failure. */
struct binary *binary_open(const char *sysroot, const char *path, struct error *error);

/* Each appends its result to out, or nothing if it is unknown. */
void binary_function(struct binary *binary, uint64_t offset, struct buffer *out);
void binary_line(struct binary *binary, uint64_t offset, struct buffer *out);

void binary_close(struct binary *binary);
#else
#define binary_open(sysroot, path, error)                                                          \
	(error_set(error, "%s: this build lacks elfutils", path), NULL)
#define binary_function(binary, offset, out) ((void)(binary))
#define binary_line(binary, offset, out) ((void)(binary))
#define binary_close(binary) ((void)0)
#endif
