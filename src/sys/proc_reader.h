/*
 * Reads other processes' files in /proc without being held up by them. Reading /proc/PID/stat waits
 * for as long as PID is starved in an exec, and only a fatal signal ends that wait. So a thread
 * reads; when it blocks it is left behind, and a new one goes on with the next file.
 */
#pragma once

#include "sys/text.h"

#define PROC_PATH_BYTES 64

/* Its functions are called by one thread at a time, and never after proc_read() has returned. */
struct proc_visitor {
	/* Writes the path of the next file. False if there is none. */
	bool (*next)(void *state, char path[PROC_PATH_BYTES]);

	/* Not called for a file that blocks, or cannot be read. */
	void (*visit)(void *state, struct text contents);

	void *state;
};

/* False if a file was passed over because it blocked. For use by one thread only. */
bool proc_read(const struct proc_visitor *visitor);
