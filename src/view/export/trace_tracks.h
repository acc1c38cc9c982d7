/*
 * Lanes as the tracks of a trace: a group for each session, and in it a track for each lane.
 */
#pragma once

#include "profile/session.h"
#include "profile/spans.h"
#include "sys/hashmap.h"
#include "view/export/trace_writer.h"

#ifdef HAVE_JANSSON
struct lane_key {
	enum lane_kind kind;
	int id; /* the stall, the CPU or the thread */
};

struct trace_tracks {
	struct trace_writer writer;
	bool omits_commands;
	struct hashmap groups; /* by session, until it is forgotten */

	/* Of the session that is being read. */
	const struct session *session;
	struct hashmap lanes;
	struct span *woken; /* the waker's track may be still to come */
	size_t woken_count, woken_capacity;
};

void trace_tracks_init(struct trace_tracks *tracks, FILE *out);

/* Writes the wake-ups of the session that was being read, and goes on to this one, or to NULL. */
void trace_tracks_switch(struct trace_tracks *tracks, const struct session *session);

/* thread is the name of a thread's lane. */
void trace_tracks_name(struct trace_tracks *tracks, struct lane_key key, const char *thread);
bool trace_tracks_has(struct trace_tracks *tracks, struct lane_key key);

void trace_tracks_add(struct trace_tracks *tracks, struct lane_key key, const struct span *span);

/* Where the span that was last added to it ends; 0 before the first. */
int64_t trace_tracks_end_ns(struct trace_tracks *tracks, struct lane_key key);

void trace_tracks_mark_stall(struct trace_tracks *tracks, const struct session *session,
			     const struct incident *incident);

/* Nothing more of it follows, and its address may be another session's from now on. */
void trace_tracks_forget(struct trace_tracks *tracks, const struct session *session);

size_t trace_tracks_bytes(const struct trace_tracks *tracks);
void trace_tracks_free(struct trace_tracks *tracks);
#endif
