/*
 * Writes Trace Event JSON an event at a time. A group is what that format calls a process, and a
 * track what it calls a thread. Their ids are never used twice. The caller sets out.
 */
#pragma once

#include "ui/json.h"

#ifdef HAVE_JANSSON
struct trace_writer {
	FILE *out;
	size_t count;
	int last_id;
};

struct track {
	int group;
	int id;
};

/* Each function releases the JSON that it is given. args may be NULL. */

int trace_writer_add_group(struct trace_writer *writer, json_t *name);
struct track trace_writer_add_track(struct trace_writer *writer, int group);

/* Tracks are shown by their rank. */
void trace_writer_name_track(struct trace_writer *writer, struct track track, json_t *name,
			     int rank);

void trace_writer_add_slice(struct trace_writer *writer, struct track track, const char *category,
			    json_t *name, int64_t from_ns, int64_t to_ns, json_t *args);

/* An arrow, with an instant at either end for it to hold on to. */
void trace_writer_add_wake_up(struct trace_writer *writer, struct track waker, struct track woken,
			      int64_t time_ns);

/* A mark across the group at its start, and a bar of its length if to_ns is later. */
void trace_writer_add_stall(struct trace_writer *writer, int group, json_t *name, int64_t from_ns,
			    int64_t to_ns, json_t *args);

/* Writes nothing if there was no event. */
void trace_writer_finish(struct trace_writer *writer);
#endif
