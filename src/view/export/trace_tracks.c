#include "view/export/trace_tracks.h"

#include <stdarg.h>
#include <stdlib.h>

#include "view/verdict_json.h"
#include "words/verdict.h"

#ifdef HAVE_JANSSON

struct lane_track {
	struct track track; /* zeroed until it is needed */
	int64_t end_ns;	    /* of its latest slice */
};

static json_t *json_printf(const char *format, ...) PRINTF_LIKE(1);

static json_t *json_printf(const char *format, ...)
{
	va_list arguments;
	json_t *string;
	char *words;

	va_start(arguments, format);
	words = memory_vformat(format, arguments);
	va_end(arguments);
	string = json_text(text_of(words));
	free(words);
	return string;
}

void trace_tracks_init(struct trace_tracks *tracks, FILE *out)
{
	*tracks = (struct trace_tracks){ .writer.out = out,
					 .groups = HASHMAP_OF(int),
					 .lanes = HASHMAP_OF(struct lane_track) };
}

static int *group_entry(struct trace_tracks *tracks, const struct session *session)
{
	const uintptr_t key = (uintptr_t)session;

	return hashmap_entry(&tracks->groups, HASHMAP_KEY(key));
}

static int group_of(struct trace_tracks *tracks, const struct session *session)
{
	int *group = group_entry(tracks, session);
	struct buffer name = { 0 };

	if (*group)
		return *group;
	verdict_session(session, NULL, &name);
	if (session->command && !tracks->omits_commands)
		buffer_printf(&name, ": %s", session->command);
	*group = trace_writer_add_group(&tracks->writer, json_text(buffer_text(&name)));
	buffer_free(&name);
	return *group;
}

static struct lane_track *lane_of(struct trace_tracks *tracks, enum lane_kind kind, int id)
{
	const struct lane_key key = { kind, id };

	return hashmap_entry(&tracks->lanes, HASHMAP_KEY(key));
}

static struct track track_of(struct trace_tracks *tracks, struct lane_track *lane)
{
	if (!lane->track.id)
		lane->track =
			trace_writer_add_track(&tracks->writer, group_of(tracks, tracks->session));
	return lane->track;
}

/* The arrow starts at the waker's track, or else at that of the CPU on which it was. */
static void add_wake_up(struct trace_tracks *tracks, const struct span *span)
{
	const struct track woken = lane_of(tracks, LANE_THREAD, span->tid)->track;
	struct track waker = lane_of(tracks, LANE_THREAD, span->waker_tid)->track;

	if (!waker.id)
		waker = lane_of(tracks, LANE_CPU, span->waker_cpu)->track;
	if (waker.id && woken.id)
		trace_writer_add_wake_up(&tracks->writer, waker, woken, span->woken_ns);
}

void trace_tracks_switch(struct trace_tracks *tracks, const struct session *session)
{
	for (size_t i = 0; i < tracks->woken_count; i++)
		add_wake_up(tracks, &tracks->woken[i]);
	tracks->woken_count = 0;
	tracks->session = session;
	hashmap_free(&tracks->lanes);
}

void trace_tracks_name(struct trace_tracks *tracks, struct lane_key key, const char *thread)
{
	const struct track track = track_of(tracks, lane_of(tracks, key.kind, key.id));
	json_t *name = key.kind == LANE_THREAD ? json_printf("%s (tid %d)", thread, key.id) :
		       key.kind == LANE_CPU    ? json_printf("cpu %d", key.id) :
		       key.id < 0	       ? json_string("critical path") :
						 json_printf("path of stall %d", key.id + 1);

	trace_writer_name_track(&tracks->writer, track, name, (int)key.kind);
}

bool trace_tracks_has(struct trace_tracks *tracks, struct lane_key key)
{
	return lane_of(tracks, key.kind, key.id)->track.id;
}

static json_t *slice_name(enum lane_kind lane, const struct span *span)
{
	const char *kind = span_kind_names[span->kind];

	if (span->kind == SPAN_TASK && lane == LANE_THREAD)
		return json_string("running");
	if (span->kind <= SPAN_TASK && span->name[0])
		return json_text(text_of(span->name));
	if (span->kind == SPAN_TASK)
		return json_printf("tid %d", span->tid);
	if (span->kind == SPAN_IRQ || span->kind == SPAN_SOFTIRQ)
		return json_printf("%s %s", kind, span->name);
	if (lane == LANE_PATH && span->kind != SPAN_TIMER && span->name[0])
		return json_printf("%s %s", span->name, kind);
	return json_string(kind);
}

static json_t *slice_args(enum lane_kind lane, const struct span *span)
{
	const bool names_wait = lane == LANE_THREAD && span->kind > SPAN_TASK && span->name[0];

	return json_pack("{so* so* so*}", "cpu", span->cpu < 0 ? NULL : json_integer(span->cpu),
			 "tid", span->tid < 0 ? NULL : json_integer(span->tid), "wait",
			 names_wait ? json_text(text_of(span->name)) : NULL);
}

void trace_tracks_add(struct trace_tracks *tracks, struct lane_key key, const struct span *span)
{
	struct lane_track *lane = lane_of(tracks, key.kind, key.id);

	lane->end_ns = span_end_ns(span);
	trace_writer_add_slice(&tracks->writer, track_of(tracks, lane), span_kind_names[span->kind],
			       slice_name(key.kind, span), span->start_ns, lane->end_ns,
			       slice_args(key.kind, span));
	if (span->woken_ns >= 0)
		*MEMORY_PUSH(tracks->woken, tracks->woken_count, tracks->woken_capacity) = *span;
}

int64_t trace_tracks_end_ns(struct trace_tracks *tracks, struct lane_key key)
{
	return lane_of(tracks, key.kind, key.id)->end_ns;
}

void trace_tracks_mark_stall(struct trace_tracks *tracks, const struct session *session,
			     const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	struct buffer headline = { 0 };

	verdict_headline(incident, &headline);
	trace_writer_add_stall(&tracks->writer, group_of(tracks, session),
			       json_printf("stall: %s", buffer_string(&headline)), stall->start_ns,
			       stall->end_ns, verdict_json(session, incident));
	buffer_free(&headline);
}

void trace_tracks_forget(struct trace_tracks *tracks, const struct session *session)
{
	*group_entry(tracks, session) = 0;
}

size_t trace_tracks_bytes(const struct trace_tracks *tracks)
{
	return hashmap_bytes(&tracks->lanes) + tracks->woken_count * sizeof(*tracks->woken);
}

void trace_tracks_free(struct trace_tracks *tracks)
{
	hashmap_free(&tracks->groups);
	hashmap_free(&tracks->lanes);
	free(tracks->woken);
}

#endif
