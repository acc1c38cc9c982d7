/*
 * The programs and roots of processes that may be gone before their recording is converted. While
 * they are open, the converter finds them among its holder's descriptors.
 */
#pragma once

#include <stddef.h>

#define HELD_FILES_MAX 8

/* Zeroed, it is empty. */
struct held_files {
	int fds[HELD_FILES_MAX];
	size_t count;
};

/* Holds as much as there is room for. */
void held_files_add(struct held_files *held, int pid);

/* Closing the last reference to a removed file waits for its disk, so the caller says how. */
void held_files_release(struct held_files *held, int (*closer)(int fd));
