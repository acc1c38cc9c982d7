/*
 * What perf script has told so far about processes: their names and their mapped files. Its memory
 * is bounded; when it is full, those that have exited go, and then those not seen for longest.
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

/* Zeroed, it knows nothing. */
struct tasks {
	struct hashmap by_tid;
	struct hashmap modules;
	size_t bytes;
	uint64_t clock; /* counts uses */
	enum chain_addresses chain_addresses;
};

/* parent_name is the name of the thread that forked. */
void tasks_follow(struct tasks *tasks, const struct task_event *event, struct text parent_name);

/* pid is -1 for the kernel's. */
void tasks_map(struct tasks *tasks, int pid, struct mapping mapping, struct text path);

/*
 * Sets the sample's comm, and its pid if that is unknown. If translate is set, it also makes the
 * addresses of frames, which are the sample's, what struct frame says they are.
 */
void tasks_complete(struct tasks *tasks, struct sample *sample, struct frame *frames,
		    bool translate);

void tasks_free(struct tasks *tasks);
