/*
 * Copies one of the command's streams to ours and to its log. Large amounts go from pipe to pipe
 * inside the kernel, so that only the log costs a copy.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stream_copy {
	int read_fd; /* a pipe or a pseudo-terminal, without blocking; -1 once it has ended */
	int output_fd;
	int log_fd;
	int64_t log_room_bytes;

	int pipe_bytes;	  /* the capacity of read_fd; 0 if it cannot be spliced */
	int spare_fds[2]; /* a pipe that holds the log's duplicate of the data */

	int log_errno;
	int64_t unlogged_bytes;
	int64_t held_ns; /* spent in copying while the command's pipe was full */
};

/* For a read_fd that is a pipe. If this fails, the copy is only slower. */
void stream_copy_prepare_pipe(struct stream_copy *copy);

/* True if there was something to copy. Waits for the output's reader. */
bool stream_copy_some(struct stream_copy *copy);
