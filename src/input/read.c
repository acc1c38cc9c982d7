#include "input/read.h"

#include <inttypes.h>

#include "input/source.h"
#include "input/stall_stacks.h"
#include "input/warnings.h"
#include "profile/event.h"
#include "profile/late_names.h"
#include "profile/thread.h"
#include "ui/log.h"

/* Above this, the builds of the sessions so far are forgotten before the next. */
#define KEPT_BUILDS_BYTES ((size_t)24 << 20)

struct reading {
	const struct input_spec *spec;
	const struct sink *sink;
	struct session_list *sessions;
	struct symbols symbols;
	struct row_parser rows;
	struct late_names late_names;
	struct session_warnings warnings;
	struct stall_stacks stall_stacks; /* until there is a sample */
	bool filters;
	bool picks;
	struct event_picker picker;
	int64_t seen;
	int64_t kept;
	int64_t earlier_blind_ns; /* of inputs that were read before, as the other side of a diff */
};

/* Each of these three takes the oldest sessions of the list. */
static void name_sessions(struct reading *reading, size_t count)
{
	for (size_t i = 0; i < count; i++)
		late_names_add(&reading->late_names, reading->sessions->sessions[i]);
}

static void complete_sessions(struct reading *reading, size_t count)
{
	const bool needs_stacks =
		!reading->seen && reading->sink->sample && !reading->spec->allows_no_samples;

	name_sessions(reading, count);
	for (size_t i = 0; needs_stacks && i < count; i++)
		stall_stacks_add(&reading->stall_stacks, &reading->spec->filter,
				 reading->sessions->sessions[i]);
	for (size_t i = 0; i < count; i++)
		session_warnings_add(&reading->warnings, reading->spec,
				     reading->sessions->sessions[i]);
}

static int deliver_sessions(struct reading *reading, size_t count, struct error *error)
{
	const struct sink *sink = reading->sink;

	for (size_t i = 0; sink->session && i < count; i++)
		if (sink->session(sink->state, reading->sessions->sessions[i], error) < 0)
			return -1;
	return 0;
}

static int drop_old_sessions(struct reading *reading, struct error *error)
{
	size_t surplus = session_list_surplus(reading->sessions);

	complete_sessions(reading, surplus);
	if (deliver_sessions(reading, surplus, error) < 0)
		return -1;
	session_list_drop(reading->sessions, surplus);
	return 0;
}

/* Only while no file is in use, as at the start of a session. */
static void forget_old_builds(struct reading *reading)
{
	if (reading->symbols.memory.bytes < KEPT_BUILDS_BYTES || reading->rows.files.by_path.count)
		return;
	name_sessions(reading, reading->sessions->count);
	late_names_free(&reading->late_names);
	row_parser_forget_builds(&reading->rows);
}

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

	if (sample->session->samples == 1 && drop_old_sessions(reading, error) < 0)
		return -1;
	reading->seen++;
	if (reading->filters && !filter_keeps_sample(&reading->spec->filter, sample))
		return 0;
	if (reading->picks && (sample->event.length || reading->picker.wanted) &&
	    !is_picked(&reading->picker, sample)) {
		reading->sessions->open->unpicked_samples++;
		return 0;
	}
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

	if (drop_old_sessions(state, error) < 0)
		return -1;
	forget_old_builds(state);
	return sink->message ? sink->message(sink->state, session, body, error) : 0;
}

static int explain_no_samples(struct reading *reading, struct error *error)
{
	const struct input_spec *spec = reading->spec;
	struct buffer others = { 0 };

	if (!reading->seen && reading->stall_stacks.has_breakdowns)
		return error_set(error, "no samples, and no stack of a stall passes the filters");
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

int input_mention_blindness(int64_t blind_ns, struct error *error)
{
	if (!blind_ns)
		return -1;
	return error_advise(error, "poor-perf was blind for %s, see report why",
			    clock_duration(blind_ns).string);
}

static int64_t blind_ns(const struct input_spec *spec)
{
	return spec->blindness ? spec->blindness->total_ns : 0;
}

static int finish(struct reading *reading, bool any_profile, struct error *error)
{
	complete_sessions(reading, reading->sessions->count);
	session_warnings_log(&reading->warnings);
	event_picker_warn(&reading->picker);
	symbols_warn(&reading->symbols);
	if (!reading->seen && !reading->spec->event && reading->stall_stacks.stacks.count) {
		log_info(
			"there are no samples; these are the stacks of the stalls, by the time that each cost");
		if (stall_stacks_deliver(&reading->stall_stacks, *reading->sessions->sessions,
					 reading->sink, error) < 0)
			return -1;
	} else if (!reading->kept && !(reading->spec->allows_no_samples && any_profile)) {
		explain_no_samples(reading, error);
		return input_mention_blindness(blind_ns(reading->spec) - reading->earlier_blind_ns,
					       error);
	}
	return deliver_sessions(reading, reading->sessions->count, error);
}

int input_read(const struct input_spec *spec, const struct sink *sink,
	       struct session_list *sessions, struct error *error)
{
	struct reading reading = {
		.spec = spec,
		.sink = sink,
		.sessions = sessions,
		.symbols.places = spec->places,
		.rows = { .files.symbols = &reading.symbols,
			  .leaves_only = spec->leaves_only,
			  .all_builds = spec->all_builds },
		.late_names.symbols = &reading.symbols,
		.filters = !filter_is_empty(&spec->filter),
		.picks = !spec->all_events || spec->event,
		.picker.wanted = spec->event,
		.earlier_blind_ns = blind_ns(spec),
	};
	const struct sink filtering = {
		filter_sample,		 sink->task ? forward_task : NULL, forward_message,
		.state = &reading,	 .blindness = spec->blindness,	   .cycles = spec->cycles,
		.watched = spec->watched
	};
	bool any_profile = false;
	int result = 0;

	for (const char *const *path = spec->paths; *path && result >= 0; path++) {
		int64_t seen_before = reading.seen;

		result = source_read(spec, *path, &reading.rows, sessions, &filtering, error);
		any_profile = any_profile || result > 0;
		if (!result && reading.seen == seen_before && spec->paths[1])
			log_warning("no samples in %s", source_name(*path));
	}
	if (result >= 0)
		result = finish(&reading, any_profile, error);
	hashmap_free(&reading.stall_stacks.stacks);
	row_parser_free(&reading.rows);
	late_names_free(&reading.late_names);
	symbols_free(&reading.symbols);
	session_warnings_free(&reading.warnings);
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
