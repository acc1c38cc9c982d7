/*
 * A capture's trace: the events of its CPUs in order of time, and the tasks that they mention. It
 * does not depend on how perf recorded them. Zeroed, it is empty.
 */
#pragma once

#include <stdio.h>

#include "trace/task_tree.h"

/* No time in a capture is as late as this, 36 years after the boot, so sums cannot overflow. */
#define CAPTURE_LATEST_NS (INT64_C(1) << 60)

/* Those that are read from perf's files, and the holes between them. */
#define CAPTURE_MOST_EVENTS ((size_t)3 << 20)

struct events {
	struct trace_event *events;
	size_t count;
	size_t capacity;
	struct task_tree tasks; /* as perf's records of tasks have them */
};

void events_add_task(struct events *events, int tid, const struct known_task *task);

/* Writes a line for each task, and then for each event. */
void events_write(const struct events *events, FILE *out);

/* Takes in one of those lines. Returns NULL, or what is wrong with it. */
const char *events_read(struct events *events, struct text line);

void events_free(struct events *events);
