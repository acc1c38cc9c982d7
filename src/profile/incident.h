/*
 * One stall, of a CPU's heartbeat or of a thread: when it was, the snapshot taken at the trigger,
 * where its time went, and the verdict.
 * Times are on the samples' clock. A negative number and an empty string are unknown.
 */
#pragma once

#include "profile/spans.h"
#include "profile/trace.h"
#include "symbols/build.h"

#define TASK_NAME_BYTES 64
#define CGROUP_BYTES 256

/* A heartbeat's thread has this name, and then its CPU. */
#define HEARTBEAT_NAME "heartbeat/"

/* The cpu.weight of a cgroup that is neither heavy nor light. */
#define NORMAL_WEIGHT 100

/* How a stall was noticed. All but the first are of one thread, and are called misses. */
enum stall_source {
	SOURCE_HEARTBEAT,
	SOURCE_REALTIME_HEARTBEAT,
	SOURCE_THREAD,	/* one of --thread */
	SOURCE_CYCLE,	/* a cycle of such a thread */
	SOURCE_LATE,	/* the application said so */
	SOURCE_LONGEST, /* the longest delay in the history, for a request that named none */
	SOURCE_COUNT,
};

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
	enum stall_source source;
	int tid;	/* of a miss; otherwise 0 */
	bool withdrawn; /* it was written as ongoing, and was only what came after a loop */
};

/* Of a miss that is a cycle. */
struct cycle_facts {
	int64_t period_ns;
	int64_t deadline_ns;
	int64_t usual_ns;	 /* the median of the cycles before it */
	int64_t usual_asleep_ns; /* likewise, of the sleeps inside them */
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
	int weight;    /* of its cgroup, where the late thread's has NORMAL_WEIGHT; 0 if unknown */
	bool locked;   /* most of its process's memory is */
	int inner_tid; /* in a PID namespace of its own; or 0. Only a capture stores it. */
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
	CAUSE_BLOCKED,
	CAUSE_INVERSION,
	CAUSE_OWN,
	CAUSE_COUNT,
};

/* How the time was lost. trace/mechanisms.c has what each means. */
enum kernel_work {
	WORK_NONE,
	WORK_PAGE_FAULTS,
	WORK_RECLAIM,
	WORK_COMPACTION,
	WORK_LOCK_SPIN,
	WORK_USER_SPIN,
	WORK_COPY_ON_WRITE,
	WORK_HUGE_PAGES,
	WORK_SWAP,
	WORK_MEMORY_HIGH,
	WORK_OUT_OF_MEMORY,
	WORK_NUMA_BALANCING,
	WORK_PAGE_MIGRATION,
	WORK_WRITEBACK,
	WORK_JOURNAL,
	WORK_PAGE_CACHE,
	WORK_UNMAPPING,
	WORK_FORK,
	WORK_TLB_FLUSH,
	WORK_IPI,
	WORK_ALL_CPUS,
	WORK_RCU,
	WORK_STOP_MACHINE,
	WORK_CODE_PATCHING,
	WORK_CGROUP_MOVE,
	WORK_CONSOLE,
	WORK_FIRMWARE_CALL,
	WORK_BUSY_WAIT,

	/* No stack shows these. */
	WORK_FAIR_SERVER,
	WORK_IDLE_EXIT,
	WORK_INTERRUPTS_OFF,
	WORK_HYPERVISOR,
	WORK_FIRMWARE,
	WORK_COUNT,
};

/* What a culprit did that had none of the stall's time itself. */
enum act {
	ACT_NONE,
	ACT_SPENT,    /* the quota or the budget */
	ACT_IO,	      /* it kept the disk busy */
	ACT_SENT,     /* the interrupts, from another CPU */
	ACT_RAISED,   /* the softirqs */
	ACT_FORKED,   /* and so made memory copy-on-write */
	ACT_STOPPED,  /* the thread, with a signal */
	ACT_FROZE,    /* its cgroup */
	ACT_RESUMED,  /* it let the thread go on; who had stopped that is not known */
	ACT_DISABLED, /* interrupts */
	ACT_RAN,      /* with interrupts off, but the time may have been taken from it */
	ACT_COUNT,
};

/* What a blocked thread waits for. It does not choose those from WAIT_MUTEX on. */
enum wait_kind {
	WAIT_UNKNOWN,
	WAIT_SLEEP,
	WAIT_FUTEX,
	WAIT_POLL,
	WAIT_PIPE,
	WAIT_SOCKET,
	WAIT_TERMINAL,
	WAIT_CHILD_END,
	WAIT_CHILD_START,
	WAIT_NO_WORK,
	WAIT_SIGNAL,
	WAIT_MUTEX,
	WAIT_PI_MUTEX,
	WAIT_RWLOCK,
	WAIT_STOPPED,
	WAIT_FROZEN,
	WAIT_UNINTERRUPTIBLE,
	WAIT_DISK,
	WAIT_FAULT,
	WAIT_MAJOR_FAULT,
	WAIT_MMAP_LOCK,
	WAIT_KERNEL_LOCK,
	WAIT_COUNT,
};

#define STACK_ARROW " > "

/* A function that had no name when its verdict was written. */
struct unnamed_code {
	struct build_id build_id;
	int64_t offset; /* of its start; or, where that is not known, of its hottest address */
	enum build_problem problem;
};

struct verdict {
	enum cause cause;
	struct suspect culprit;
	enum act act; /* with one, the name, the wait and the limit are of what it held up */
	int children; /* the short-lived ones that count as the culprit */
	char child[TASK_NAME_BYTES]; /* the busiest of them */
	char name[TASK_NAME_BYTES];  /* of an interrupt */
	int64_t samples;	     /* inside the stall */
	int64_t culprit_samples;     /* of those, the culprit's */
	int64_t kernel_samples;	     /* of the culprit's */
	int64_t function_samples;    /* likewise */
	char *function;
	char *caller; /* the program's own function, if that one is the kernel's */
	char *file;
	char *stack; /* root first, joined by STACK_ARROW */
	struct unnamed_code unnamed;
	char syscall[TASK_NAME_BYTES]; /* in which it spent much of its time */
	enum kernel_work work;	       /* likewise */
	enum wait_kind wait;	       /* of a thread that was blocked */
	int quota_us;		       /* of one that was throttled; 0 if unknown */
	int period_us;
	char limited_cgroup[CGROUP_BYTES]; /* which sets that limit: its own, or one above */
	char ruled_out[32];		   /* for a late timer; with commas between */
};

/* What can be ruled out. */
#define NOT_IDLE_EXIT "idle_exit"
#define NOT_INTERRUPTS_OFF "irqs_off"
#define NOT_NMI "nmi"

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
	SHARE_BLOCKED,
	SHARE_KIND_COUNT,
};

/* The names of the two shares that are unaccounted. */
#define SHARE_NOT_TRACED "not traced"
#define SHARE_NO_INTERRUPTS "no interrupts"

/* Of a timer that was late by the leave of its thread. */
#define SHARE_TIMER_SLACK "slack"

/* And of those that are throttled. */
#define SHARE_CPU_QUOTA "cpu quota"
#define SHARE_REALTIME_BUDGET "real-time budget"
#define SHARE_DEADLINE_BUDGET "deadline budget"

/* What a task had to do with a miss, if it did not simply outrank whoever waited for its CPU. */
enum relation {
	RELATION_NONE,
	RELATION_AWAITED,     /* the subject was waiting for it */
	RELATION_INVERSION,   /* it held up such a thread, and ranks below the subject */
	RELATION_UNPREEMPTED, /* it ranks below the waiting thread, and kept the CPU all the same */
};

/* The shorter shares of a breakdown are added together by kind. */
#define SHARES_NAMED 16

struct share {
	enum share_kind kind;
	int64_t ns;
	int64_t late_ns; /* the part in which the subject was late */
	int others;	 /* it stands for so many that are not named */
	bool realtime;
	bool expected;
	enum relation relation;
	struct verdict holder; /* without a cause */
	int64_t stacks;	       /* from the trace, of its running code; not stored */
	int64_t kernel_stacks;
	bool raised; /* they show that it was real-time, which no switch did */

	/* None of these is stored. */
	uint64_t handler;    /* of an interrupt */
	int64_t realtime_ns; /* of its late time, what a real-time task brought about */
	int64_t longest_ns;  /* of a late timer's pieces */
	int idle_state;	  /* of the CPU in that piece; 0 for a shallow one, and -1 if it was busy */
	bool may_be_lock; /* its wait is on a futex, and the stack does not show what for */
	bool enables_interrupts; /* a stack shows it where the kernel turns them on again */
	int of_share;		 /* of an actor: the share that it is behind */
	struct time_range acted; /* likewise: when */
};

enum stack_target { STACK_OF_SHARE, STACK_OF_LINK, STACK_OF_ACTOR, STACK_TARGETS };

/* A stack that the trace has, and what it tells of. */
struct stack_use {
	int64_t time_ns;
	int tid;
	int index;
	enum stack_target target;
	bool is_wait; /* taken as the thread began to wait */
	bool in_interrupt;
};

/* It owns its arrays and their strings. */
struct incident {
	struct stall stall;
	int number;		/* from 1, across all the input of a report; otherwise 0 */
	struct suspect subject; /* of a miss */
	bool doubtful;		/* a miss that the trace may show to be none; not stored */
	struct cycle_facts cycle;
	struct cpu_load load;
	struct suspect *suspects;
	size_t suspect_count;
	size_t suspect_capacity;

	/* The breakdown, if the stall was traced. The shares add up to its length. */
	struct share *shares;
	size_t share_count;
	size_t share_capacity;
	bool exact;

	/* The chain from a subject that was blocked to the root. Each link waited for the next. */
	struct share *links;
	size_t link_count;
	size_t link_capacity;

	/* Only where the breakdown is made; reading a profile passes them over. */
	struct span *spans;
	size_t span_count;
	size_t span_capacity;
	struct share *actors; /* the threads that brought some of the shares about */
	size_t actor_count;
	size_t actor_capacity;
	struct stack_use *stacks;
	size_t stack_count;
	size_t stack_capacity;

	bool judged;
	struct verdict verdict;

	/* In a flood it stands for others of its kind, which were only counted. */
	int64_t alike;
	int64_t alike_ns; /* their total length */
};

extern const char *const policy_names[];
extern const char *const cause_names[];
extern const char *const share_kind_names[];
extern const char *const kernel_work_names[];
extern const char *const act_names[];
extern const char *const source_names[];
extern const char *const wait_names[];
extern const char *const relation_names[];
extern const struct message_form stall_form, stall_end_form, verdict_form;

/* Starts with everything unknown. */
void incident_init(struct incident *incident, const struct stall *stall);
void incident_free(struct incident *incident);
void incident_add_suspect(struct incident *incident, const struct suspect *suspect);

/* NULL if the snapshot does not have that thread. */
const struct suspect *incident_suspect(const struct incident *incident, int tid);

/* Each adds one without time or holder. */
struct share *incident_add_share(struct incident *incident, enum share_kind kind);
struct share *incident_add_link(struct incident *incident, enum share_kind kind);
struct share *incident_add_actor(struct incident *incident, enum act act);

void incident_use_stack(struct incident *incident, struct stack_use use);

int64_t incident_share_ns(const struct incident *incident, enum share_kind kind);

/* Takes in news of the stall. Time that this adds is unaccounted, if there is a breakdown. */
void incident_update_stall(struct incident *incident, const struct stall *newer);

/* A copy with strings of its own. */
struct verdict verdict_copy(const struct verdict *verdict);

static inline bool verdict_has_code(const struct verdict *verdict)
{
	return verdict->function || verdict->unnamed.offset > 0;
}

/* Appends its function's name, or else its label. */
void verdict_code(const struct verdict *verdict, struct buffer *out);

/* Whether it is a thread's or an interrupt's. */
bool share_has_holder(const struct share *share);

/* Whether it is of a thread that is not one of our heartbeats. */
static inline bool stall_has_subject(const struct stall *stall)
{
	return stall->source >= SOURCE_THREAD;
}

/* Whether the subject's own work and sleeps can be what made it late. */
static inline bool stall_includes_work(const struct stall *stall)
{
	return stall->source == SOURCE_CYCLE || stall->source == SOURCE_LATE;
}

static inline int64_t stall_middle_ns(const struct stall *stall)
{
	return stall->start_ns / 2 + stall->end_ns / 2;
}

/* -1 if unknown. */
int64_t stall_length_ns(const struct stall *stall);

/* Also one whose priority is known from the trace, and whose policy is not. */
bool suspect_is_realtime(const struct suspect *suspect);

bool stall_contains(const struct stall *stall, int cpu, int64_t time_ns);
bool policy_is_realtime(enum policy policy);

/* The real-time suspect that the scheduler would have been running; or NULL. */
const struct suspect *incident_highest_realtime(const struct incident *incident);

/* Appends the messages that describe the incident. */
void incident_write(const struct incident *incident, const char *date, struct buffer *out);

/* Parses one of the messages that follow "stall:". False if body is something else. */
bool incident_read(struct incident *incident, struct text body);
