/*
 * What /proc and /sys say of a program's threads while it runs, and of the machine around them.
 * Zeroed but for the first, nothing is known.
 */
#pragma once

#include "profile/incident.h"
#include "sys/hashmap.h"
#include "sys/idle_states.h"

/* A hazard only from DESCRIPTOR_FILE on. */
enum descriptor_kind {
	DESCRIPTOR_UNKNOWN,
	DESCRIPTOR_OTHER, /* a device, an eventfd or a timerfd; or any that does not block */
	DESCRIPTOR_FILE,
	DESCRIPTOR_PIPE,
	DESCRIPTOR_SOCKET,
	DESCRIPTOR_TERMINAL,
};

struct seen_thread {
	struct suspect task;
	cpu_set_t cpus;
	int64_t runtime_ns; /* of a deadline task */
	double budget; /* the part of a CPU that a quota or the real-time budget allows; or 0 */
};

struct seen_process {
	int64_t looked_ns; /* last */
	bool was_locked;   /* most of its memory, at some look */
	bool is_foreign;   /* its system calls have the numbers of another architecture */
};

struct surroundings {
	const char *const *names; /* of threads to look at beside the real-time ones; or NULL */
	struct hashmap processes; /* of the program */
	struct hashmap threads;	  /* those of the program, and the machine's real-time ones */
	struct hashmap descriptors;
	struct idle_state deepest_idle; /* that may be entered; or zeroed */
	bool has_looked;
};

void surroundings_add_process(struct surroundings *surroundings, int pid);

/* Follows the program's processes to their children, and reads all of them again. */
void surroundings_look(struct surroundings *surroundings);

/* Adds the real-time threads of the whole machine. */
void surroundings_look_at_machine(struct surroundings *surroundings);

/* Adds any thread that is still there. */
void surroundings_look_up(struct surroundings *surroundings, int tid);

/* NULL for one that was never seen. */
const struct seen_thread *surroundings_thread(const struct surroundings *surroundings, int tid);
const struct seen_process *surroundings_process(const struct surroundings *surroundings, int pid);

enum descriptor_kind surroundings_descriptor(const struct surroundings *surroundings, int pid,
					     int fd);

/* Appends the processes that have such a thread now, as "12,34". */
void surroundings_find_processes(const char *const *names, struct buffer *pids);

void surroundings_free(struct surroundings *surroundings);
