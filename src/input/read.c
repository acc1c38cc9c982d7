/*
 * From the inputs of a report to its sink: the filter, the choice of one event, and the warnings
 * about what is missing from the result.
 */
#include <inttypes.h>

#include "input/source.h"
#include "profile/event.h"
#include "profile/thread.h"
#include "ui/log.h"

struct stat_line {
	const struct report *report;
	const struct sink *sink;
	bool filters;
	bool picks;
	struct event_picker picker;
	int64_t offered;
	int64_t kept;
};

static bool is_picked(struct event_picker *picker, const struct sample *sample)
{
	/* A run's first event is the wall clock, though a further one may occur sooner. */
	if (!picker->name.length && !picker->wanted && sample->session &&
	    text_is(text_of(sample->session->event), WALL_CLOCK_EVENT))
		event_picker_keeps(picker, TEXT(WALL_CLOCK_EVENT));
	return event_picker_keeps(picker, sample->event);
}

static int take_sample(void *state, const struct sample *sample, struct error *error)
{
	struct stat_line *reading = state;
	const struct sink *sink = reading->sink;

	reading->offered++;
	if ((reading->filters && !filter_keeps_sample(&reading->report->filter, sample)) ||
	    (reading->picks && (sample->event.length || reading->picker.wanted) &&
	     !is_picked(&reading->picker, sample)))
		return 0;
	reading->kept++;
	return sink->sample ? sink->sample(sink->state, sample, error) : 0;
}

static int take_task(void *state, const struct task_event *event, struct error *error)
{
	const struct sink *sink = ((struct stat_line *)state)->sink;

	return sink->task(sink->state, event, error);
}

static int take_message(void *state, const struct session *session, struct text body,
			struct error *error)
{
	const struct sink *sink = ((struct stat_line *)state)->sink;

	return sink->message(sink->state, session, body, error);
}

/* Some of the sessions: how many, and the first. */
struct tally {
	size_t count;
	const struct session *first;
};

static void tally_add(struct tally *tally, const struct session *session, bool counts)
{
	if (counts && !tally->count++)
		tally->first = session;
}

static void tally_warn(const struct tally *tally, const char *what, const char *why)
{
	char more[64] = "";

	if (!tally->count)
		return;
	if (tally->count > 1)
		snprintf(more, sizeof(more), " (and %zu more)", tally->count - 1);
	log_warning("%s: session %d%s %s%s", tally->first->input, tally->first->number, more, what,
		    why);
}

static void warn_of_gaps(const struct report *report, const struct session_list *sessions,
			 size_t from)
{
	struct tally cut = { 0 }, failed = { 0 }, lossy = { 0 };
	double lost = 0;
	char loss[64];

	for (size_t i = from; i < sessions->count; i++) {
		const struct session *session = sessions->sessions[i];

		if (!session->number || !filter_keeps_session(&report->filter, session))
			continue;
		tally_add(&cut, session, session->cut_short);
		tally_add(&failed, session, session->failure && !report->allows_no_samples);
		tally_add(&lossy, session, session->lost_samples > 0);
		lost += session->lost_samples > 0 ? (double)session->lost_samples : 0;
	}
	snprintf(loss, sizeof(loss), "lost %.0f sample%s", lost, lost == 1 ? "" : "s");
	tally_warn(&cut, "was cut short: ", "it has no \"done\"");
	tally_warn(&failed, "failed: ", failed.count ? failed.first->failure : "");
	tally_warn(&lossy, loss, "; a lower frequency loses fewer");
}

static int explain_nothing(struct stat_line *reading, struct error *error)
{
	const struct report *report = reading->report;
	struct buffer others = { 0 };

	if (!reading->offered)
		return error_set(error, "no samples in %s",
				 report->inputs[1] ? "any input" : source_name(report->inputs[0]));
	if (!reading->picker.others.count)
		return error_set(
			error, "no samples pass the filters, of %" PRId64 " that were read%s",
			reading->offered,
			report->event ? "; --event needs input that names its events" : "");
	event_picker_list_others(&reading->picker, &others);
	error_set(error, "no samples of the event '%s'; the input has %s",
		  report->event ?: buffer_string(&reading->picker.name), buffer_string(&others));
	buffer_free(&others);
	return -1;
}

int report_read(const struct report *report, const struct sink *sink, struct session_list *sessions,
		struct error *error)
{
	struct stat_line reading = { .report = report,
				     .sink = sink,
				     .filters = !filter_is_empty(&report->filter),
				     .picks = !report->all_events || report->event,
				     .picker.wanted = report->event };
	const struct sink filtering = { take_sample, sink->task ? take_task : NULL,
					sink->message ? take_message : NULL, &reading };
	struct symbols symbols = { .sysroot = report->sysroot };
	struct row_parser rows = { .symbols = &symbols, .leaves_only = report->leaves_only };
	size_t first_session = sessions->count;
	bool any_profile = false;
	int result = 0;

	for (const char *const *path = report->inputs; *path && result >= 0; path++) {
		int64_t offered_before = reading.offered;

		result = source_read(report, *path, &rows, sessions, &filtering, error);
		any_profile = any_profile || result > 0;
		if (!result && reading.offered == offered_before && report->inputs[1])
			log_warning("no samples in %s", source_name(*path));
	}
	if (result >= 0) {
		warn_of_gaps(report, sessions, first_session);
		event_picker_warn(&reading.picker);
		symbols_warn(&symbols);
		if (!reading.kept && !(report->allows_no_samples && any_profile))
			result = explain_nothing(&reading, error);
	}
	row_parser_free(&rows);
	symbols_free(&symbols);
	event_picker_free(&reading.picker);
	return result < 0 ? -1 : 0;
}

int report_dry_run(const struct report *report, struct error *error)
{
	for (const char *const *path = report->inputs; *path; path++)
		if (source_dry_run(report, *path, error) < 0)
			return -1;
	return 0;
}
