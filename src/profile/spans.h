/*
 * The timeline, as a profile keeps it: lanes of spans, bounded in number. A negative number and an
 * empty string are unknown.
 */
#pragma once

#include "profile/message.h"

/* In the lanes of a session together, and on the path of one miss. */
#define SPANS_STORED 16000
#define PATH_SPANS_STORED 200

#define SPAN_NAME_BYTES 32

/* share/page/slices.js has this order, and that of the lanes. */
enum span_kind {
	SPAN_UNACCOUNTED,
	SPAN_TASK,
	SPAN_IRQ,
	SPAN_SOFTIRQ,

	/* Why a thread was off its CPU. */
	SPAN_WAITING,
	SPAN_BLOCKED,
	SPAN_TIMER,
	SPAN_THROTTLED,
};

struct span {
	int64_t start_ns;
	int64_t ns;
	int64_t woken_ns; /* if it began with a wake-up */
	int waker_tid;	  /* 0 for an interrupt */
	int waker_cpu;
	enum span_kind kind;
	int cpu;
	int tid;   /* 0 for an idle CPU */
	int share; /* its index in the breakdown; not stored */
	char name[SPAN_NAME_BYTES];
};

enum lane_kind {
	LANE_PATH, /* what held up a miss, or the end of a run */
	LANE_CPU,
	LANE_THREAD,
};

/* Its spans are in order and never overlap, but may leave gaps. */
struct lane {
	enum lane_kind kind;
	int cpu;
	int pid;
	int tid;
	char name[SPAN_NAME_BYTES];
	int64_t resolution_ns; /* shorter spans have been given to a neighbour; or 0 */
	struct span *spans;
	size_t count;
	size_t capacity;
};

extern const char *const span_kind_names[];
extern const struct message_form lane_form, span_form;

/* Each has all else unknown. */
struct span span_between(int64_t start_ns, int64_t end_ns, enum span_kind kind, struct text name);
struct lane lane_of_kind(enum lane_kind kind);

static inline int64_t span_end_ns(const struct span *span)
{
	return span->start_ns + span->ns;
}

/* Spans may come forwards or backwards in time. A lane that grows long is merged. */
void lane_add(struct lane *lane, struct span span);

/* Merges short spans until there are so many, or one between each two gaps. */
void lane_merge(struct lane *lane, size_t most);

/* Appends a "timeline:" message, and one for each span. */
void lane_write(const struct lane *lane, const char *date, struct buffer *out);
