/*
 * One line of ftrace text, as tracefs, trace-cmd report and rtla write it.
 */
#pragma once

#include "sys/text.h"

struct ftrace_line {
	struct text thread; /* empty if it was not known */
	int tid;
	int pid; /* -1 without the option record-tgid */
	int cpu;
	struct text flags; /* empty without irq-info */
	int64_t time_ns;
	struct text rest; /* after the time */
};

bool ftrace_line_split(struct text text, struct ftrace_line *line);

/* "512.131000" */
bool ftrace_line_seconds(struct text text, int64_t *ns);

bool ftrace_line_in_interrupt(const struct ftrace_line *line);

/* Whether it says that events of that CPU are missing before its next. */
bool ftrace_line_loss(struct text text, int *cpu);

/* Whether a line almost certainly comes from ftrace. */
bool ftrace_line_recognises(struct text text);
