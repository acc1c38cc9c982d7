/*
 * `perf stat -r 0` prints run after run, with no time and no mark between them, while an event that
 * is in two groups repeats within a run. So lines that begin to repeat the run are held, until they
 * have repeated all of it or differ from it. Zeroed, the run is empty.
 */
#pragma once

#include "perf/stat_line.h"
#include "sys/buffer.h"

struct repetition {
	struct buffer names;   /* the place, cgroup and event of each of the run's lines */
	size_t repeated_bytes; /* of names, by the held lines */
	struct buffer held;
	struct buffer scratch;
};

/* Notes a line as the next of the current run. */
void repetition_note(struct repetition *repetition, const struct stat_line *parsed);

/* Keeps the line, if it goes on repeating the run. */
bool repetition_hold(struct repetition *repetition, struct text line,
		     const struct stat_line *parsed);

bool repetition_begins_with(struct repetition *repetition, const struct stat_line *parsed);
bool repetition_is_whole(const struct repetition *repetition);

/* The held lines, which the caller frees. */
struct buffer repetition_take_lines(struct repetition *repetition);

/* Leaves it zeroed. */
void repetition_free(struct repetition *repetition);
