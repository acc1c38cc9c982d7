/*
 * Goes through the machine's threads, the real-time ones first. Passing over a thread takes a tenth
 * of the time that reading its stat file does, and cannot block.
 */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

#include "sys/cpus.h"

struct thread_id {
	int pid, tid;
};

struct thread_list {
	const cpu_set_t *cpus;
	int64_t deadline_ns;
	bool partial; /* some were left out, for lack of time or room */

	DIR *processes;
	bool wrapped;
	DIR *threads; /* of the current process, if it has several */
	int self, pid;

	bool listed;
	struct thread_id *normal;
	size_t normal_count, normal_capacity, normal_taken;
};

/* For those that may run on one of the CPUs. False if /proc cannot be read; the list is then empty.
 */
bool thread_list_open(struct thread_list *list, const cpu_set_t *cpus);

/* False at the end, or when the time is up. */
bool thread_list_next(struct thread_list *list, struct thread_id *id);

void thread_list_close(struct thread_list *list);
