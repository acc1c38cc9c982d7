/*
 * The names and mappings of processes, from perf script's records. Memory is bounded: when it is
 * full, tasks that have exited are evicted first, and then the least recently used, with a warning.
 */
#pragma once

#include "profile/sample.h"
#include "sys/hashmap.h"

/* How a call chain gives a user address, which depends on perf's version and its backports. */
enum chain_addresses { CHAIN_UNDECIDED, CHAIN_ABSOLUTE, CHAIN_OFFSETS };

struct mapping {
	uint64_t start;
	uint64_t length;
	uint64_t offset;
};

/* Zeroed, it is empty. */
struct tasks {
	struct hashmap by_tid;
	struct hashmap modules;
	size_t bytes;
	size_t kept_bytes; /* by the last eviction */
	size_t forgotten;  /* tasks that had not exited */
	size_t refused_mappings;
	uint64_t clock; /* counts uses */
	enum chain_addresses chain_addresses;
};

/* parent_name is the name of the thread that forked. */
void tasks_follow(struct tasks *tasks, const struct task_event *event, struct text parent_name);

/* pid is -1 for a mapping of the kernel. */
void tasks_map(struct tasks *tasks, int pid, struct mapping mapping, struct text path);

/*
 * Sets the sample's comm, and its pid if that is unknown. If translate is set, it also converts the
 * user addresses in frames, the sample's own array, to file offsets.
 */
void tasks_complete(struct tasks *tasks, struct sample *sample, struct frame *frames,
		    bool translate);

/* Logs what there was no room for, if anything. */
void tasks_warn(const struct tasks *tasks, const char *input);

void tasks_free(struct tasks *tasks);
