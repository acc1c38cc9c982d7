/*
 * The view "trace": the stored timelines, and the threads of runs, as Trace Event JSON.
 */
#include <stdarg.h>
#include <stdlib.h>

#include "profile/thread.h"
#include "ui/log.h"
#include "view/diagnose.h"
#include "view/export/trace_writer.h"
#include "view/lane_reader.h"
#include "view/verdict.h"
#include "view/verdict_json.h"
#include "view/view.h"

#ifdef HAVE_JANSSON

struct lane_key {
	enum lane_kind kind;
	int id; /* the stall, the CPU or the thread */
};

struct lane_track {
	struct track track; /* zeroed until it is needed */
	int64_t end_ns;	    /* of its latest slice */

	/* Of a run's thread, until its end is read. */
	int64_t first_wait_ns;
	int64_t resumed_ns; /* 0 until it has waited */
	int cpu;
	char comm[TASK_NAME_BYTES];
};

struct trace_export {
	const struct filter *filter;
	struct trace_writer writer;
	struct hashmap groups; /* by session, until its stalls are marked */
	size_t untraced_stalls;

	/* Of the session that is being read. */
	const struct session *session;
	struct lane_reader reader;
	bool keeps_lane;
	struct hashmap tracks;
	struct span *woken; /* the waker's track may be still to come */
	size_t woken_count, woken_capacity;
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

static int *group_entry(struct trace_export *export, const struct session *session)
{
	const uintptr_t key = (uintptr_t)session;

	return hashmap_entry(&export->groups, HASHMAP_KEY(key));
}

static int group_of(struct trace_export *export, const struct session *session)
{
	int *group = group_entry(export, session);
	struct buffer name = { 0 };

	if (*group)
		return *group;
	if (session->number)
		buffer_printf(&name, "session %d", session->number);
	else
		buffer_append(&name, TEXT("not profiled"));
	if (session->date.string[0])
		buffer_printf(&name, ", %s", session->date.string);
	if (session->host)
		buffer_printf(&name, " on %s", session->host);
	if (session->command)
		buffer_printf(&name, ": %s", session->command);
	*group = trace_writer_add_group(&export->writer, json_text(buffer_text(&name)));
	buffer_free(&name);
	return *group;
}

static struct lane_track *lane_of(struct trace_export *export, enum lane_kind kind, int id)
{
	const struct lane_key key = { kind, id };

	return hashmap_entry(&export->tracks, HASHMAP_KEY(key));
}

static struct track track_of(struct trace_export *export, struct lane_track *lane)
{
	if (!lane->track.id)
		lane->track =
			trace_writer_add_track(&export->writer, group_of(export, export->session));
	return lane->track;
}

static void name_track(struct trace_export *export, enum lane_kind kind, int id, const char *thread)
{
	const struct track track = track_of(export, lane_of(export, kind, id));
	json_t *name = kind == LANE_THREAD ? json_printf("%s (tid %d)", thread, id) :
		       kind == LANE_CPU	   ? json_printf("cpu %d", id) :
		       id < 0		   ? json_string("critical path") :
					     json_printf("path of stall %d", id + 1);

	trace_writer_name_track(&export->writer, track, name, (int)kind);
}

/* An arrow starts at the waker's track, or else at that of the CPU on which it was. */
static void end_session(struct trace_export *export)
{
	for (size_t i = 0; i < export->woken_count; i++) {
		const struct span *span = &export->woken[i];
		const struct track woken = lane_of(export, LANE_THREAD, span->tid)->track;
		struct track waker = lane_of(export, LANE_THREAD, span->waker_tid)->track;

		if (!waker.id)
			waker = lane_of(export, LANE_CPU, span->waker_cpu)->track;
		if (waker.id && woken.id)
			trace_writer_add_wake_up(&export->writer, waker, woken, span->woken_ns);
	}
	export->woken_count = 0;
	export->session = NULL;
	hashmap_free(&export->tracks);
}

static int enter_session(struct trace_export *export, const struct session *session,
			 struct error *error)
{
	if (export->session != session)
		end_session(export);
	export->session = session;
	return view_check_export(
		hashmap_bytes(&export->tracks) + export->woken_count * sizeof(struct span), error);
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

static void add_slice(struct trace_export *export, enum lane_kind kind, int id,
		      const struct span *span, struct text wait)
{
	json_t *args =
		json_pack("{so* so* so*}", "cpu", span->cpu < 0 ? NULL : json_integer(span->cpu),
			  "tid", span->tid < 0 ? NULL : json_integer(span->tid), "wait",
			  wait.length ? json_text(wait) : NULL);

	trace_writer_add_slice(&export->writer, track_of(export, lane_of(export, kind, id)),
			       span_kind_names[span->kind], slice_name(kind, span), span->start_ns,
			       span_end_ns(span), args);
}

static int lane_id(const struct lane_reader *reader)
{
	const struct lane *lane = &reader->lane;

	return lane->kind == LANE_PATH ? reader->stall :
	       lane->kind == LANE_CPU  ? lane->cpu :
					 lane->tid;
}

/* The filters choose stalls, as in report why. A session's lanes serve all of its stalls. */
static bool keeps_lane(const struct trace_export *export)
{
	const struct session *session = export->session;
	const int stall = export->reader.stall;

	for (size_t i = 0; i < session->incident_count; i++)
		if ((stall < 0 || stall == (int)i) &&
		    filter_keeps_incident(export->filter, session, &session->incidents[i]))
			return true;
	return !session->incident_count && filter_keeps_session(export->filter, session);
}

static void add_span(struct trace_export *export, const struct span *span)
{
	const enum lane_kind kind = export->reader.lane.kind;
	const int id = lane_id(&export->reader);
	struct lane_track *lane = lane_of(export, kind, id);

	/* A file may have the same lane twice. */
	if (span->start_ns < lane->end_ns)
		return;
	lane->end_ns = span_end_ns(span);
	add_slice(export, kind, id, span,
		  text_of(kind == LANE_THREAD && span->kind > SPAN_TASK ? span->name : ""));
	if (span->woken_ns >= 0)
		*MEMORY_PUSH(export->woken, export->woken_count, export->woken_capacity) = *span;
}

/* A thread of a run was in that state between those times; row tells the rest. */
static void add_state(struct trace_export *export, struct sample row, enum sample_state state,
		      int64_t from_ns, int64_t to_ns)
{
	static const enum span_kind kinds[] = { [SAMPLE_RUNNING] = SPAN_TASK,
						[SAMPLE_PREEMPTED] = SPAN_WAITING,
						[SAMPLE_BLOCKED] = SPAN_BLOCKED };
	struct span span;

	row.state = state;
	row.time_ns = from_ns;
	if (from_ns < 0 || to_ns <= from_ns || !filter_keeps_sample(export->filter, &row))
		return;
	span = span_between(from_ns, to_ns, kinds[state], TEXT(""));
	span.tid = row.tid;
	span.cpu = state == SAMPLE_RUNNING ? row.cpu : -1;
	add_slice(export, LANE_THREAD, row.tid, &span, TEXT(""));
}

/* Only waits are intervals. Between two of them the thread ran. */
static int add_row(void *state, const struct sample *row, struct error *error)
{
	struct trace_export *export = state;
	struct lane_track *lane;
	int64_t end_ns;

	if (!text_is(row->event, WALL_CLOCK_EVENT) ||
	    text_is(row->frames[0].name, "[" SHORT_WAITS "]"))
		return 0;
	if (enter_session(export, row->session, error) < 0)
		return -1;
	lane = lane_of(export, LANE_THREAD, row->tid);
	lane->cpu = row->cpu;
	text_copy(row->comm, lane->comm, sizeof(lane->comm));
	if (row->state == SAMPLE_RUNNING || row->time_ns < lane->resumed_ns ||
	    __builtin_add_overflow(row->time_ns, row->weight, &end_ns))
		return 0;
	if (lane->resumed_ns)
		add_state(export, *row, SAMPLE_RUNNING, lane->resumed_ns, row->time_ns);
	else
		lane->first_wait_ns = row->time_ns;
	add_state(export, *row, row->state, row->time_ns, end_ns);
	lane->resumed_ns = end_ns;
	return 0;
}

static void end_thread(struct trace_export *export, const struct thread *thread)
{
	struct lane_track *lane = lane_of(export, LANE_THREAD, thread->tid);
	struct sample row = { export->session,
			      .cpu = -1,
			      .pid = thread->pid,
			      .tid = thread->tid,
			      .comm = text_of(lane->comm),
			      .thread = text_of(thread->name) };

	if (lane->resumed_ns)
		add_state(export, row, SAMPLE_RUNNING, thread->start_ns, lane->first_wait_ns);
	row.cpu = lane->comm[0] ? lane->cpu : -1;
	add_state(export, row, SAMPLE_RUNNING, lane->resumed_ns ?: thread->start_ns,
		  thread->end_ns);
	lane->resumed_ns = 0;
	if (lane->track.id)
		name_track(export, LANE_THREAD, thread->tid, thread->name);
}

static int add_message(void *state, const struct session *session, struct text body,
		       struct error *error)
{
	struct trace_export *export = state;
	const struct lane *lane = &export->reader.lane;
	struct thread thread = { 0 };
	struct span span;
	const enum lane_line line = lane_reader_take(&export->reader, session, body, &span);

	if (enter_session(export, session, error) < 0)
		return -1;
	if (line == LANE_LINE_HEADING) {
		export->keeps_lane = keeps_lane(export);
		if (export->keeps_lane)
			name_track(export, lane->kind, lane_id(&export->reader), lane->name);
	} else if (line == LANE_LINE_SPAN && export->keeps_lane) {
		add_span(export, &span);
	} else if (message_read(body, &thread_form, &thread)) {
		end_thread(export, &thread);
		message_clear(&thread_form, &thread);
	}
	return 0;
}

static void mark_stall(struct trace_export *export, const struct session *session,
		       const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	struct buffer headline = { 0 };

	verdict_headline(incident, &headline);
	trace_writer_add_stall(&export->writer, group_of(export, session),
			       json_printf("stall: %s", buffer_string(&headline)), stall->start_ns,
			       stall->end_ns, verdict_json(session, incident));
	export->untraced_stalls += !incident->share_count;
	buffer_free(&headline);
}

static int add_session(void *state, struct session *session, struct error *error)
{
	struct trace_export *export = state;

	(void)error;
	if (export->session == session)
		end_session(export);
	for (size_t i = 0; i < session->incident_count; i++)
		if (session->incidents[i].stall.start_ns >= 0 &&
		    filter_keeps_incident(export->filter, session, &session->incidents[i]))
			mark_stall(export, session, &session->incidents[i]);
	*group_entry(export, session) = 0;
	return 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct trace_export export = { &context->input.filter, .writer.out = context->out,
				       .groups = HASHMAP_OF(int),
				       .tracks = HASHMAP_OF(struct lane_track) };
	const struct sink sink = { add_row, .message = add_message, .state = &export,
				   .session = add_session };
	struct input_spec unfiltered = context->input;
	struct session_list sessions = { 0 };
	int result;

	unfiltered.filter = (struct filter){ 0 };
	unfiltered.event = NULL;
	unfiltered.all_events = true;
	result = diagnose_input(&unfiltered, &sink, &sessions, error);
	if (!result && !export.writer.count)
		result = error_set(error, "there is no stall and no run%s; %s",
				   filter_is_empty(export.filter) ? "" : " that passes the filters",
				   "for samples alone, use report speedscope");
	if (!result)
		trace_writer_finish(&export.writer);
	if (!result && export.untraced_stalls)
		log_info("stalls without a trace have only their marks (%zu); %s",
			 export.untraced_stalls, "record with --history");
	session_list_free(&sessions);
	hashmap_free(&export.groups);
	hashmap_free(&export.tracks);
	free(export.woken);
	return result;
}

#else

static int show(struct view_context *context, struct error *error)
{
	(void)context;
	return json_require("report trace", error);
}

#endif

const struct view view_trace = {
	.name = "trace",
	.summary = "the timelines of stalls and runs as Trace Event JSON, for Perfetto",
	.shows_empty_sessions = true,
	.leaves_only = true,
	.show = show,
};
