/*
 * Samples of different events must not be added up, so a picker keeps one: --event, or the first.
 * Modifiers (cycles:u), terms (cycles/freq=99/) and a hybrid CPU's prefixes make no difference.
 */
#pragma once

#include "sys/buffer.h"
#include "sys/hashmap.h"

/* Our name for the clock that samples running threads, to tell it from a user's cpu-clock. */
#define RUNNING_EVENT "on_cpu"

/* Zeroed, it keeps the first event. */
struct event_picker {
	const char *wanted; /* the value of --event, or NULL */
	struct buffer name; /* of the event that is kept, as the input first spelled it */
	struct hashmap others;
};

/* "cpu_core/cycles/P" is "cycles". */
struct text event_plain_name(struct text event);

/* The first of what perf's -e takes: "a" of "a,b" and of "{a,b}:S". */
struct text event_first(struct text list);

/* Whether such a list can stand for events whose samples must not be added up. */
bool event_is_several(struct text list);

/* Whether samples of event count. Those of an unknown event do, unless one is wanted. */
bool event_picker_keeps(struct event_picker *picker, struct text event);

/* Lists the events that were left out, with their numbers of samples. */
void event_picker_list_others(const struct event_picker *picker, struct buffer *out);

/* Says on standard error what was left out, if the user did not choose. */
void event_picker_warn(const struct event_picker *picker);

void event_picker_free(struct event_picker *picker);
