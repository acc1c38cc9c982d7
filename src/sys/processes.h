/*
 * The processes that /proc lists at one moment. Zeroed, the list is empty.
 */
#pragma once

#include "sys/text.h"

/* Kernel threads show longer names than the 15 bytes of a comm. */
#define PROCESS_NAME_SIZE 64

struct process {
	int pid;
	int parent_pid;
	int64_t start_ns; /* since the boot, to a tick */
	char name[PROCESS_NAME_SIZE];
};

struct processes {
	struct process *all; /* by pid */
	size_t count;
	size_t capacity;
};

/* Also for the id of a thread. False if it is not there, or is a zombie. */
bool process_read(int pid, struct process *process);

/* Replaces the list. */
void processes_read(struct processes *processes);
void processes_free(struct processes *processes);
