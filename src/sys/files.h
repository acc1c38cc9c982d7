/*
 * File I/O that is safe for root: new files are private, and nothing is written through a link or
 * into a file that another user planted.
 */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "sys/buffer.h"

#define FILE_PRIVATE 0600

/* Closes *fd unless it is -1, and makes it -1. */
void file_close(int *fd);

/* As read(), but retries after a signal, and waits even on a non-blocking descriptor. */
ssize_t file_read_some(int fd, char *bytes, size_t size);

/* Returns 0, or -1 with errno. */
int file_write_all(int fd, struct text data);

/*
 * Reads the start of a small file, such as one in /proc, into array, with a NUL. Allocates nothing.
 * On failure its bytes are NULL and errno says why.
 */
struct text file_peek(char *array, size_t size, const char *path_format, ...) PRINTF_LIKE(3);

/* A file that holds one number, such as a sysctl. */
bool file_read_int(const char *path, int64_t *value);

/* Appends a whole file to contents; refuses one larger than limit_bytes. */
int file_load(const char *path, size_t limit_bytes, struct buffer *contents, struct error *error);

/* Maps a whole file for reading. */
int file_map(const char *path, struct text *bytes, struct error *error);
void file_unmap(struct text *bytes);

/* Whether an existing path belongs to someone other than us and root. */
bool file_is_foreign(const struct stat *status);

/* Whether path is in a world-writable directory. */
bool file_in_shared_directory(const char *path);

/*
 * Opens path for writing and returns the descriptor. flags add O_APPEND, O_TRUNC, O_EXCL or
 * O_NONBLOCK, and O_RDWR to read as well.
 */
int file_open_output(const char *path, int flags, mode_t mode, struct error *error);

/* A stream that replaces the private file at path; standard output for NULL or "-". */
FILE *file_create(const char *path, struct error *error);

/* Closes a stream of file_create(), and reports any write to it that failed. */
int file_finish(FILE *stream, const char *path, struct error *error);

/* Has print fill a new file called draft, which then takes the place of path at once. */
int file_replace(const char *path, const char *draft, mode_t mode,
		 int (*print)(const void *context, FILE *out, struct error *error),
		 const void *context, struct error *error);

/* Copies the rest of from_fd to to_fd. Returns 0, or -1 with errno. */
int file_copy(int from_fd, int to_fd);
