/*
 * What was read from /proc and /sys for a capture, of the threads, the cgroups and the kernel's
 * functions that it mentions. Zeroed, nothing is known.
 */
#pragma once

#include "sys/idle_states.h"
#include "trace/session_trace.h"

#define MACHINE_MOST_THREADS 65536
#define MACHINE_IDLE_STATES 16

enum platform { PLATFORM_UNKNOWN, PLATFORM_HARDWARE, PLATFORM_GUEST };

struct cgroup_facts {
	char path[CGROUP_BYTES];
	char container[TASK_NAME_BYTES];
	int weight;		    /* its own; 0 if it could not be read */
	struct time_limit quota;    /* the nearest one that has ever been spent */
	struct time_limit realtime; /* the nearest budget for real-time threads */
};

struct machine {
	struct hashmap threads;	    /* by tid: struct suspect */
	struct hashmap cgroups;	    /* by path: struct cgroup_facts */
	struct hashmap functions;   /* by address: a name on the heap, or NULL */
	struct time_limit realtime; /* of sched_rt_runtime_us */
	enum platform platform;
	bool preemptible;
	bool traces_nmis;
	bool traces_idle; /* deep idle states are in the trace, or there are none */
	struct idle_state idle_states[MACHINE_IDLE_STATES];
};

void machine_add_thread(struct machine *machine, const struct suspect *thread);
void machine_add_cgroup(struct machine *machine, const struct cgroup_facts *cgroup);

/* Adds it without a name, if it is new. The result is valid until the next call. */
char **machine_add_function(struct machine *machine, uint64_t address);

/* NULL for one that had gone. */
const struct suspect *machine_thread(const struct machine *machine, int tid);

/* Zeroed for one that is not known. */
const struct cgroup_facts *machine_cgroup(const struct machine *machine, struct text path);

/* "" for one that is not known. */
const char *machine_function(const struct machine *machine, uint64_t address);

/* Gives the task its thread's name, scheduling and cgroup. False if that is not known. */
bool machine_describe(const struct machine *machine, struct suspect *task);

/* Appends a line for each fact. */
void machine_write(const struct machine *machine, struct buffer *out);

/* Takes in one of those lines. Returns NULL, or what is wrong with it. */
const char *machine_read(struct machine *machine, struct text line);

void machine_free(struct machine *machine);
