/*
 * A question has parts. A part says which events to record, what one of their samples weighs, and
 * how the samples are grouped for ranking.
 */
#pragma once

#include "perf/scope.h"
#include "profile/sample.h"

#define QUESTION_PARTS_MAX 3
#define PART_EVENTS_MAX 10
#define PART_GROUPINGS_MAX 2

enum source {
	FROM_DEFAULT_EVENT, /* sampled at a frequency */
	FROM_HARDWARE,	    /* likewise: the first that each kind of core has; "a,b" is a sum */
	FROM_SOFTWARE,	    /* every occurrence */
	FROM_TRACEPOINTS,   /* every occurrence of each that the kernel has */
	FROM_OPERAND,	    /* every occurrence of what the user named */
	FROM_SWITCHES,
};

enum unit { UNIT_SAMPLES, UNIT_EVENTS, UNIT_BYTES, UNIT_NANOSECONDS };

struct grouping {
	const char *heading;
	void (*name)(const struct sample *sample, struct buffer *name);
};

struct part {
	const char *title;
	const char *noun; /* what one sample is, in the plural */
	enum source source;
	const char *events[PART_EVENTS_MAX];
	const char *saved_as; /* their common name in a profile, so views add them up */
	enum scope_mode mode; /* set if it happens in only one mode */
	enum unit unit;
	uint64_t (*weigh)(const struct sample *sample); /* or NULL for the sample's own weight */
	struct grouping groupings[PART_GROUPINGS_MAX];	/* besides the code path */
	bool in_interrupts; /* so the process that was running is irrelevant */
	bool is_baseline;   /* only there to compare the others with */
};

struct answer;

struct question {
	const char *name;
	const char *operand; /* or NULL */
	const char *summary;
	struct part parts[QUESTION_PARTS_MAX + 1]; /* ends with a zeroed one */
	const char *needs;			   /* for the error when no part can be recorded */
	const char *instead;			   /* the alternative that this error suggests */
	void (*conclude)(const struct answer *answer, struct buffer *sentence); /* or NULL */
	bool is_realtime; /* it has no parts: ask/realtime answers it */
};
