/*
 * The view "trace": the stored timelines, and the threads of runs, as Trace Event JSON.
 */
#include "ui/log.h"
#include "view/diagnose.h"
#include "view/export/trace_threads.h"
#include "view/lane_reader.h"
#include "view/view.h"

#ifdef HAVE_JANSSON

struct trace_export {
	const struct filter *filter;
	struct disclosure disclosure;
	struct trace_tracks tracks;
	struct trace_threads threads;
	struct lane_reader reader;
	bool keeps_lane;
	size_t untraced_stalls;
};

static void switch_session(struct trace_export *export, const struct session *session)
{
	trace_tracks_switch(&export->tracks, session);
	hashmap_free(&export->threads.by_tid);
}

static int enter_session(struct trace_export *export, const struct session *session,
			 struct error *error)
{
	if (export->tracks.session != session)
		switch_session(export, session);
	return view_check_export(trace_tracks_bytes(&export->tracks) +
					 hashmap_bytes(&export->threads.by_tid),
				 error);
}

static struct lane_key key_of(const struct lane_reader *reader)
{
	const struct lane *lane = &reader->lane;
	const int id = lane->kind == LANE_PATH ? reader->stall :
		       lane->kind == LANE_CPU  ? lane->cpu :
						 lane->tid;

	return (struct lane_key){ lane->kind, id };
}

/* The filters choose stalls, as in report why. A session's lanes serve all of its stalls. */
static bool keeps_lane(const struct trace_export *export)
{
	const struct session *session = export->tracks.session;
	const int stall = export->reader.stall;

	for (size_t i = 0; i < session->incident_count; i++)
		if ((stall < 0 || stall == (int)i) &&
		    filter_keeps_incident(export->filter, session, &session->incidents[i]))
			return true;
	return !session->incident_count && filter_keeps_session(export->filter, session);
}

static int add_row(void *state, const struct sample *row, struct error *error)
{
	struct trace_export *export = state;

	if (disclosure_hides_tasks(&export->disclosure) && filter_keeps_sample(export->filter, row))
		disclosure_add_sample(&export->disclosure, row);
	if (!trace_threads_takes(row))
		return 0;
	if (enter_session(export, row->session, error) < 0)
		return -1;
	trace_threads_add(&export->threads, row);
	return 0;
}

static int add_message(void *state, const struct session *session, struct text body,
		       struct error *error)
{
	struct trace_export *export = state;
	struct thread thread = { 0 };
	struct span span;
	const enum lane_line line = lane_reader_take(&export->reader, session, body, &span);
	const struct lane_key key = key_of(&export->reader);

	if (enter_session(export, session, error) < 0)
		return -1;
	if (line == LANE_LINE_HEADING) {
		export->keeps_lane = keeps_lane(export);
		if (export->keeps_lane)
			trace_tracks_name(&export->tracks, key, export->reader.lane.name);
	} else if (line == LANE_LINE_SPAN) {
		/* A file may have the same lane twice. */
		if (export->keeps_lane &&
		    span.start_ns >= trace_tracks_end_ns(&export->tracks, key))
			trace_tracks_add(&export->tracks, key, &span);
	} else if (message_read(body, &thread_form, &thread)) {
		disclosure_edit_thread(&export->disclosure, session, &thread);
		trace_threads_end(&export->threads, &thread);
		message_clear(&thread_form, &thread);
	}
	return 0;
}

static int add_session(void *state, struct session *session, struct error *error)
{
	struct trace_export *export = state;

	(void)error;
	if (export->tracks.session == session)
		switch_session(export, NULL);
	for (size_t i = 0; i < session->incident_count; i++) {
		struct incident *incident = &session->incidents[i];

		if (incident->stall.start_ns < 0 ||
		    !filter_keeps_incident(export->filter, session, incident))
			continue;
		disclosure_edit_incident(&export->disclosure, incident);
		trace_tracks_mark_stall(&export->tracks, session, incident);
		export->untraced_stalls += !incident->share_count;
	}
	trace_tracks_forget(&export->tracks, session);
	return 0;
}

static int show(struct view_context *context, struct error *error)
{
	const struct filter *filter = &context->input.filter;
	struct trace_export export = { filter, .disclosure.filter = filter,
				       .threads = { &export.tracks, filter },
				       .reader.disclosure = &export.disclosure };
	const struct sink sink = { add_row, .message = add_message, .state = &export,
				   .session = add_session };
	struct input_spec unfiltered = context->input;
	struct session_list sessions = { 0 };
	int result;

	trace_tracks_init(&export.tracks, context->out);
	export.tracks.omits_commands = disclosure_hides_tasks(&export.disclosure);
	unfiltered.filter = (struct filter){ 0 };
	unfiltered.event = NULL;
	unfiltered.all_events = unfiltered.imports_timelines = true;
	result = diagnose_input(&unfiltered, &sink, &sessions, error);
	if (!result && !export.tracks.writer.count) {
		error_set(error, "there is no stall and no run%s; %s",
			  filter_is_empty(filter) ? "" : " that passes the filters",
			  "for samples alone, use report speedscope");
		result = input_mention_blindness(context->input.blindness->total_ns, error);
	}
	if (!result)
		trace_writer_finish(&export.tracks.writer);
	if (!result && export.untraced_stalls)
		log_info("stalls without a trace have only their marks (%zu); %s",
			 export.untraced_stalls, "record with --history");
	session_list_free(&sessions);
	hashmap_free(&export.threads.by_tid);
	disclosure_free(&export.disclosure);
	trace_tracks_free(&export.tracks);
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
	.shows_stalls = true,
	.leaves_only = true,
	.show = show,
};
