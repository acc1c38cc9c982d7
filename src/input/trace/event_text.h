/*
 * Turns the text of a tracepoint into a struct trace_event: as the kernel spells it, or as the
 * plugins of libtraceevent do for perf script and trace-cmd.
 */
#pragma once

#include "profile/trace.h"
#include "sys/text.h"

enum event_outcome { EVENT_OF_NO_USE, EVENT_READ, EVENT_UNREADABLE };

/* What lies in the text, and has no place in the event. */
struct event_names {
	struct text other; /* of other_tid */
	struct text function;
};

/* name is without its subsystem. The caller has set the event's time, CPU and thread. */
enum event_outcome event_text_decode(struct text name, struct text payload,
				     struct trace_event *event, struct event_names *names);
