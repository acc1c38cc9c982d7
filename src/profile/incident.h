/*
 * One starvation of one CPU: when it was, the snapshot taken at the trigger, where its time went,
 * and the verdict.
 * Times are on the samples' clock. A negative number and an empty string are unknown.
 */
#pragma once

#include "profile/message.h"

#define TASK_NAME_BYTES 64
#define CGROUP_BYTES 256

/* A heartbeat's thread has this name, and then its CPU. */
#define HEARTBEAT_NAME "heartbeat/"

/* The cpu.weight of a cgroup that is neither heavy nor light. */
#define NORMAL_WEIGHT 100

struct stall {
	int cpu;
	int64_t start_ns;
	int64_t trigger_ns;
	int64_t end_ns;	    /* while ongoing, the latest time known to be inside it */
	int64_t starved_ns; /* its length without the gaps in which normal tasks ran */
	int ongoing;
	int64_t after_ns;    /* when the stall before it on that CPU ended */
	int64_t hog_seen_ns; /* until when the snapshot's real-time task was runnable at every look
			      */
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
	int nice;
	int weight; /* the highest cpu.weight of its cgroup and those above; 0 if unknown */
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
	CAUSE_TASK,
	CAUSE_TIMER,
	CAUSE_THROTTLED,
	CAUSE_COUNT,
};

enum kernel_work { WORK_NONE, WORK_PAGE_FAULTS, WORK_RECLAIM, WORK_COMPACTION };

struct verdict {
	enum cause cause;
	struct suspect culprit;
	int children;		     /* the short-lived ones that count as the culprit */
	char child[TASK_NAME_BYTES]; /* the busiest of them */
	char name[TASK_NAME_BYTES];  /* of an interrupt */
	int64_t samples;	     /* inside the stall */
	int64_t culprit_samples;     /* of those, the culprit's */
	int64_t kernel_samples;	     /* of the culprit's */
	int64_t function_samples;    /* likewise */
	char *function;
	char *file;
	char *stack;		       /* root first, joined by " > " */
	char syscall[TASK_NAME_BYTES]; /* in which it spent much of its time */
	enum kernel_work work;	       /* likewise */
};

enum share_kind {
	SHARE_UNACCOUNTED,
	SHARE_TASK,
	SHARE_IRQ,
	SHARE_SOFTIRQ,
	SHARE_TIMER,
	SHARE_STEAL,
	SHARE_THROTTLED,
	SHARE_OWN,
	SHARE_SELF,
	SHARE_KIND_COUNT,
};

/* The names of the two shares that are unaccounted. */
#define SHARE_NOT_TRACED "not traced"
#define SHARE_NO_INTERRUPTS "no interrupts"

/* The shorter shares of a breakdown are added together by kind. */
#define SHARES_NAMED 16

struct share {
	enum share_kind kind;
	int64_t ns;
	int64_t late_ns; /* the part in which the heartbeat was waiting */
	int others;	 /* it stands for so many that are not named */
	bool realtime;
	bool expected;
	struct verdict holder; /* without a cause */
	uint64_t handler;      /* of an interrupt; not stored */
};

/* A piece of the timeline. */
struct span {
	int64_t start_ns;
	int64_t ns;
	enum share_kind kind; /* task, irq, softirq or unaccounted */
	int tid;	      /* 0 for an idle CPU */
	int share;	      /* its index, or -1 outside the stall; not stored */
	bool late;
	char name[TASK_NAME_BYTES / 2];
};

/* It owns its arrays and their strings. */
struct incident {
	struct stall stall;
	struct cpu_load load;
	struct suspect *suspects;
	size_t suspect_count;
	size_t suspect_capacity;

	/* The breakdown, if the stall was traced. The shares add up to its length. */
	struct share *shares;
	size_t share_count;
	size_t share_capacity;
	bool exact;

	/* Only where the breakdown is made; reading a profile passes them over. */
	struct span *spans;
	size_t span_count;
	size_t span_capacity;

	bool judged;
	struct verdict verdict;
};

extern const char *const policy_names[];
extern const char *const cause_names[];
extern const char *const share_kind_names[];
extern const char *const kernel_work_names[];
extern const struct message_form stall_form, stall_end_form, verdict_form;

/* Starts with everything unknown. */
void incident_init(struct incident *incident, const struct stall *stall);
void incident_free(struct incident *incident);
void incident_add_suspect(struct incident *incident, const struct suspect *suspect);

/* NULL if the snapshot does not have that thread. */
const struct suspect *incident_suspect(const struct incident *incident, int tid);

/* Adds one without time or holder. */
struct share *incident_add_share(struct incident *incident, enum share_kind kind);

int64_t incident_share_ns(const struct incident *incident, enum share_kind kind);

/* Takes in news of the stall. Time that this adds is unaccounted, if there is a breakdown. */
void incident_update_stall(struct incident *incident, const struct stall *newer);

/* A copy with strings of its own. */
struct verdict verdict_copy(const struct verdict *verdict);

/* Whether it is a task's or an interrupt's. */
bool share_has_holder(const struct share *share);

/* -1 if unknown. */
int64_t stall_length_ns(const struct stall *stall);

/* Also one whose priority is known from the trace, and whose policy is not. */
bool suspect_is_realtime(const struct suspect *suspect);

bool stall_contains(const struct stall *stall, int cpu, int64_t time_ns);
bool policy_is_realtime(enum policy policy);

/* The real-time suspect that the scheduler would have been running; or NULL. */
const struct suspect *incident_highest_realtime(const struct incident *incident);

/* Appends the messages that describe the incident. */
void incident_write(const struct incident *incident, int64_t wall_ns, struct buffer *out);

/* Parses one of the messages that follow "stall:". False if body is something else. */
bool incident_read(struct incident *incident, struct text body);
