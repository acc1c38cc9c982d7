/*
 * The interface between readers and views: a reader produces samples, and a sink consumes them.
 * Everything in a sample is borrowed, and valid only during the call that delivers it.
 *
 * Texts are raw bytes, unescaped and untrusted. An empty text and a negative number are unknown.
 */
#pragma once

#include "sys/error.h"
#include "sys/text.h"

/* Frames beyond this many are dropped from the root's end, and reported. */
#define SAMPLE_DEPTH_LIMIT 8192

/* The longest comm: TASK_COMM_LEN without its NUL. */
#define KERNEL_COMM_BYTES 15

/* The comm of pid 0. */
#define IDLE_COMM "<swapper>"

struct blindness;
struct build;
struct cycle_list;
struct session;
struct watched_time;

enum frame_kind { FRAME_USER, FRAME_KERNEL, FRAME_MODULE };

struct frame {
	struct text path; /* as the input spelled it */
	struct text name; /* demangled, without an offset */
	uint64_t address; /* absolute in the kernel; in user space, the offset in the file */
	enum frame_kind kind;
	bool inlined;
	bool blank; /* perf printed an empty name, rather than "[unknown]" */

	/*
	 * Of its file, if that is known. A profile gives it only for leaves and for unnamed code.
	 */
	struct build *build;
	uint64_t function_offset; /* where a function without a name begins; 0 if unknown */
};

enum sample_state { SAMPLE_RUNNING, SAMPLE_PREEMPTED, SAMPLE_BLOCKED };

/* The thread that ended a wait. */
struct waker {
	int64_t time_ns;
	int tid;
	struct text thread;
	struct text function; /* its program's innermost one */
};

struct sample {
	const struct session *session;
	int64_t time_ns; /* for a wait, its start */
	int cpu;
	int pid;
	int tid;
	struct text comm;   /* of the process */
	struct text thread; /* the thread's own name */
	struct text event;
	struct text detail; /* a tracepoint's payload */
	uint64_t weight; /* the event's period, a wait's nanoseconds; 1 where the input has none */
	enum sample_state state;
	const struct waker *waker;  /* of a wait that has just been recorded; NULL if unknown */
	const struct frame *frames; /* the leaf first */
	size_t depth;		    /* at least 1 */
	bool has_stack;		    /* frames are a call chain, not only the sampled address */
	bool folded;		    /* a line of folded stacks: it stands for weight samples */

	/*
	 * A cache key for sinks that group samples, counted from 1; 0 if there is none. Within one
	 * report, samples with the same site have the same comm and the same frames, and weigh 1.
	 */
	uint32_t site;
};

/* How many samples this one counts as. */
static inline uint64_t sample_count(const struct sample *sample)
{
	return sample->folded ? sample->weight : 1;
}

enum task_event_kind {
	TASK_FORK,
	TASK_RENAME,
	TASK_EXEC,
	TASK_EXIT,
	TASK_SWITCH_IN,
	TASK_SWITCH_BLOCKED,
	TASK_SWITCH_PREEMPTED,
};

/* What perf records about a thread besides its samples. */
struct task_event {
	enum task_event_kind kind;
	int64_t time_ns; /* 0 for a thread that was there before the recording */
	int cpu;
	int pid;
	int tid;
	int parent_pid; /* of a fork */
	int parent_tid;
	struct text name;
};

/* Each call returns 0, or -1 to end the reading. Any of them may be NULL. */
struct sink {
	int (*sample)(void *state, const struct sample *sample, struct error *error);
	int (*task)(void *state, const struct task_event *event, struct error *error);

	/* A profile's message within a session, without its date, still escaped. */
	int (*message)(void *state, const struct session *session, struct text body,
		       struct error *error);
	void *state;

	/*
	 * Each session in turn, once no later line can change it, which may be long after its
	 * samples. It may be freed after the call. Only input_read() makes it.
	 */
	int (*session)(void *state, struct session *session, struct error *error);

	/* perf script says that it lost events of that CPU. */
	void (*lost)(void *state, int cpu);

	/* Where a profile's reader adds what belongs to no session; each may be NULL. */
	struct blindness *blindness;
	struct cycle_list *cycles;
	struct watched_time *watched;
};
