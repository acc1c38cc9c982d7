/*
 * One starvation of one CPU: when it was, the snapshot taken at the trigger, and the verdict.
 * Times are on the samples' clock. A negative number and an empty string are unknown.
 */
#pragma once

#include "profile/message.h"

#define TASK_NAME_BYTES 64
#define CGROUP_BYTES 256

struct stall {
	int cpu;
	int64_t start_ns;
	int64_t trigger_ns;
	int64_t end_ns;	    /* while ongoing, the latest time known to be inside it */
	int64_t starved_ns; /* its length without the gaps in which normal tasks ran */
	int ongoing;
};

enum policy {
	POLICY_UNKNOWN,
	POLICY_OTHER,
	POLICY_BATCH,
	POLICY_IDLE,
	POLICY_EXT,
	POLICY_FIFO,
	POLICY_RR,
	POLICY_DEADLINE,
};

/* A thread that was runnable on the CPU. */
struct suspect {
	int pid;
	int tid;
	char comm[TASK_NAME_BYTES];
	char thread[TASK_NAME_BYTES];
	enum policy policy;
	int priority;
	char cgroup[CGROUP_BYTES];
	char container[TASK_NAME_BYTES];
};

/* Where the CPU's time went in a window that ends at the trigger. */
struct cpu_load {
	int runnable;
	int partial; /* the search for runnable threads ran out of time */
	int64_t window_ns;
	int64_t idle_ns;
	int64_t irq_ns;
	int64_t softirq_ns;
	int64_t steal_ns;
};

enum cause {
	CAUSE_UNKNOWN,
	CAUSE_REALTIME,
	CAUSE_OVERLOAD,
	CAUSE_INTERRUPTS,
	CAUSE_KERNEL,
	CAUSE_STEAL,
	CAUSE_SELF,
	CAUSE_COUNT,
};

struct verdict {
	enum cause cause;
	struct suspect culprit;
	int64_t samples;	 /* inside the stall */
	int64_t culprit_samples; /* of those, the culprit's */
	char *function;
	char *file;
	char *stack; /* root first, joined by " > " */
};

/* It owns its suspects and the verdict's strings. */
struct incident {
	struct stall stall;
	struct cpu_load load;
	struct suspect *suspects;
	size_t suspect_count;
	size_t suspect_capacity;
	bool judged;
	struct verdict verdict;
};

extern const char *const policy_names[];
extern const char *const cause_names[];
extern const struct message_form stall_form, stall_end_form, verdict_form;

/* Starts with everything unknown. */
void incident_init(struct incident *incident, const struct stall *stall);
void incident_free(struct incident *incident);
void incident_add_suspect(struct incident *incident, const struct suspect *suspect);

bool stall_contains(const struct stall *stall, int cpu, int64_t time_ns);
bool policy_is_realtime(enum policy policy);

/* The real-time suspect that the scheduler would have been running; or NULL. */
const struct suspect *incident_highest_realtime(const struct incident *incident);

/* Appends the messages that describe the incident. */
void incident_write(const struct incident *incident, int64_t wall_ns, struct buffer *out);

/* Parses one of the messages that follow "stall:". False if body is something else. */
bool incident_read(struct incident *incident, struct text body);
