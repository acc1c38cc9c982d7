/*
 * For the targets whose reader wants a path.
 */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/files.h"

/* The path of a file that holds the bytes, until the next call. */
static inline const char *input_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	file_close(&fd);
	fd = memfd_create("fuzz", 0);
	if (file_write_all(fd, (struct text){ (const char *)data, size }) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}
