#include "input/read.h"

#include <inttypes.h>
#include <stdio.h>

#include "input/source.h"
#include "profile/event.h"
#include "profile/late_names.h"
#include "profile/thread.h"
#include "ui/log.h"

struct reading {
	const struct input_spec *spec;
	const struct sink *sink;
	bool filters;
	bool picks;
	struct event_picker picker;
	int64_t seen;
	int64_t kept;
};

static bool is_picked(struct event_picker *picker, const struct sample *sample)
{
	/* A run's default event is the wall clock, even if a sample of another comes first. */
	if (!picker->name.length && !picker->wanted && sample->session &&
	    text_is(text_of(sample->session->event), WALL_CLOCK_EVENT))
		event_picker_keeps(picker, TEXT(WALL_CLOCK_EVENT));
	return event_picker_keeps(picker, sample->event);
}

static int filter_sample(void *state, const struct sample *sample, struct error *error)
{
	struct reading *reading = state;
	const struct sink *sink = reading->sink;

	reading->seen++;
	if ((reading->filters && !filter_keeps_sample(&reading->spec->filter, sample)) ||
	    (reading->picks && (sample->event.length || reading->picker.wanted) &&
	     !is_picked(&reading->picker, sample)))
		return 0;
	reading->kept++;
	return sink->sample ? sink->sample(sink->state, sample, error) : 0;
}

static int forward_task(void *state, const struct task_event *event, struct error *error)
{
	const struct sink *sink = ((struct reading *)state)->sink;

	return sink->task(sink->state, event, error);
}

static int forward_message(void *state, const struct session *session, struct text body,
			   struct error *error)
{
	const struct sink *sink = ((struct reading *)state)->sink;

	return sink->message(sink->state, session, body, error);
}

/* The sessions that one warning is about. */
struct affected {
	size_t count;
	const struct session *first;
};

static void affected_add(struct affected *affected, const struct session *session, bool applies)
{
	if (applies && !affected->count++)
		affected->first = session;
}

static void affected_warn(const struct affected *affected, const char *what, const char *why)
{
	char more[64] = "";

	if (!affected->count)
		return;
	if (affected->count > 1)
		snprintf(more, sizeof(more), " (and %zu more)", affected->count - 1);
	log_warning("%s: session %d%s %s%s", affected->first->input, affected->first->number, more,
		    what, why);
}

static void warn_of_incomplete(const struct input_spec *spec, const struct session_list *sessions,
			       size_t from)
{
	struct affected cut = { 0 }, failed = { 0 }, lossy = { 0 };
	double lost = 0;
	char loss[64];

	for (size_t i = from; i < sessions->count; i++) {
		const struct session *session = sessions->sessions[i];

		if (!session->number || !filter_keeps_session(&spec->filter, session))
			continue;
		affected_add(&cut, session, session->cut_short);
		affected_add(&failed, session, session->failure && !spec->allows_no_samples);
		affected_add(&lossy, session, session->lost_samples > 0);
		lost += session->lost_samples > 0 ? (double)session->lost_samples : 0;
	}
	snprintf(loss, sizeof(loss), "lost %.0f sample%s", lost, lost == 1 ? "" : "s");
	affected_warn(&cut, "was cut short: ", "it has no \"done\"");
	affected_warn(&failed, "failed: ", failed.count ? failed.first->failure : "");
	affected_warn(&lossy, loss, "; a lower frequency loses fewer");
}

/* Of the first session that has such a warning. */
static void warn_of_recordings(const struct input_spec *spec, const struct session_list *sessions,
			       size_t from)
{
	struct buffer limit = { 0 }, stacks = { 0 };

	for (size_t i = from; i < sessions->count; i++) {
		const struct session *session = sessions->sessions[i];

		if (!filter_keeps_session(&spec->filter, session))
			continue;
		if (!limit.length)
			session_describe_size_limit(session, &limit);
		if (!stacks.length && !spec->leaves_only)
			stack_faults_describe(&session->stack_faults, &stacks);
	}
	log_warnings(buffer_text(&limit));
	log_warnings(buffer_text(&stacks));
	buffer_free(&limit);
	buffer_free(&stacks);
}

static int explain_no_samples(struct reading *reading, struct error *error)
{
	const struct input_spec *spec = reading->spec;
	struct buffer others = { 0 };

	if (!reading->seen)
		return error_set(error, "no samples in %s",
				 spec->paths[1] ? "any input" : source_name(spec->paths[0]));
	if (!reading->picker.others.count)
		return error_set(error,
				 "no samples pass the filters, of %" PRId64 " that were read%s",
				 reading->seen,
				 spec->event ? "; --event needs input that names its events" : "");
	event_picker_list_others(&reading->picker, &others);
	error_set(error, "no samples of the event '%s'; the input has %s",
		  spec->event ?: buffer_string(&reading->picker.name), buffer_string(&others));
	buffer_free(&others);
	return -1;
}

int input_read(const struct input_spec *spec, const struct sink *sink,
	       struct session_list *sessions, struct error *error)
{
	struct reading reading = { .spec = spec,
				   .sink = sink,
				   .filters = !filter_is_empty(&spec->filter),
				   .picks = !spec->all_events || spec->event,
				   .picker.wanted = spec->event };
	const struct sink filtering = { filter_sample, sink->task ? forward_task : NULL,
					sink->message ? forward_message : NULL, &reading };
	struct symbols symbols = { .places = spec->places };
	struct row_parser rows = { .files.symbols = &symbols, .leaves_only = spec->leaves_only };
	size_t first_session = sessions->count;
	bool any_profile = false;
	int result = 0;

	for (const char *const *path = spec->paths; *path && result >= 0; path++) {
		int64_t seen_before = reading.seen;

		result = source_read(spec, *path, &rows, sessions, &filtering, error);
		any_profile = any_profile || result > 0;
		if (!result && reading.seen == seen_before && spec->paths[1])
			log_warning("no samples in %s", source_name(*path));
	}
	if (result >= 0) {
		warn_of_incomplete(spec, sessions, first_session);
		event_picker_warn(&reading.picker);
		for (size_t i = first_session; i < sessions->count; i++)
			late_names_add(sessions->sessions[i], &symbols);
		warn_of_recordings(spec, sessions, first_session);
		symbols_warn(&symbols);
		if (!reading.kept && !(spec->allows_no_samples && any_profile))
			result = explain_no_samples(&reading, error);
	}
	row_parser_free(&rows);
	symbols_free(&symbols);
	event_picker_free(&reading.picker);
	return result < 0 ? -1 : 0;
}

int input_dry_run(const struct input_spec *spec, struct error *error)
{
	for (const char *const *path = spec->paths; *path; path++)
		if (source_dry_run(spec, *path, error) < 0)
			return -1;
	return 0;
}
