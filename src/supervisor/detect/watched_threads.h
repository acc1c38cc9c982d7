/*
 * Which threads --thread means, as they come and go, and which CPUs they are kept to. It lasts
 * until exit.
 */
#pragma once

#include "sys/cpus.h"
#include "sys/hashmap.h"

struct watched_threads {
	const char *const *patterns; /* or ids; they end with NULL */
	struct hashmap known;	     /* by tid */
	struct hashmap cgroups;	     /* of the watched ones, by tid */
};

/* Forgets what it knew, and looks at every thread in /proc. Returns how many are watched. */
size_t watched_threads_search(struct watched_threads *threads);

/* By the name that /proc gave the thread within the last second. */
bool watched_threads_has(struct watched_threads *threads, int tid, int64_t now_ns);

/* For a thread that the trace has seen to run under that name, which may be new. */
void watched_threads_notice(struct watched_threads *threads, int tid, const char *name,
			    int64_t now_ns);

/* By that name. */
bool watched_threads_match(const struct watched_threads *threads, int tid, const char *name);

/* As it was when the thread was last looked at, also if that has ended; or empty. */
const char *watched_threads_cgroup(const struct watched_threads *threads, int tid);

/* The CPUs of those that may not run on every one of all. */
cpu_set_t watched_threads_cpus(struct watched_threads *threads, const cpu_set_t *all);
