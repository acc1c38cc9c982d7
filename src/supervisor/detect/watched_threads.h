/*
 * Which threads --thread means, as they come and go, and which CPUs they use.
 */
#pragma once

#include "sys/cpus.h"
#include "sys/hashmap.h"

struct thread_places {
	cpu_set_t pinned;   /* one that does some work is kept to these */
	cpu_set_t reserved; /* one that is real-time, or polls, runs there */
	cpu_set_t polled;
	bool has_loads; /* they have been looked at for long enough to know a poller */
};

struct watched_threads {
	const char *const *patterns; /* or ids; they end with NULL */

	/* Has the last word on whether a thread is watched; or NULL. */
	bool (*accepts)(void *context, int tid, bool is_named);
	void *context;

	struct hashmap known;	/* by tid */
	struct hashmap cgroups; /* of the watched ones, by tid */
	int64_t first_load_ns;
};

/* Forgets what it knew, and looks at every thread in /proc. Returns how many are watched. */
size_t watched_threads_search(struct watched_threads *threads);

/* By the name that /proc gave the thread within the last second. */
bool watched_threads_has(struct watched_threads *threads, int tid, int64_t now_ns);

/* For a thread that the trace has seen to run. By the trace it may just have become a watched one.
 */
void watched_threads_notice(struct watched_threads *threads, int tid, bool seems_watched, int cpu,
			    int64_t now_ns);

/* As it was when the thread was last looked at, also if that has ended; or empty. */
const char *watched_threads_cgroup(const struct watched_threads *threads, int tid);

/* all are the CPUs on which a thread that is not pinned may run. */
struct thread_places watched_threads_places(struct watched_threads *threads, const cpu_set_t *all);

void watched_threads_free(struct watched_threads *threads);

/* Fails if a thread that is given by its id is not there. */
int watched_threads_check_ids(const char *const *patterns, struct error *error);
