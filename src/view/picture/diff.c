/*
 * The view "diff": which samples make up each side of a comparison, and then its table or its
 * differential flame graph.
 */
#include <inttypes.h>

#include "input/source.h"
#include "tally/time_scale.h"
#include "ui/log.h"
#include "view/picture/changes.h"
#include "view/view.h"

#define NEITHER_SIDE (-1)

static struct {
	char *before, *after, *by, *sort, *limit, *title;
	int stall, flame, reversed, without_process, by_weight;
} settings;

static const struct poptOption options[] = {
	{ "before", 0, POPT_ARG_STRING, &settings.before, 0, "compare these sessions ...", "LIST" },
	{ "after", 0, POPT_ARG_STRING, &settings.after, 0, "... with these", "LIST" },
	{ "stall", 0, POPT_ARG_NONE, &settings.stall, 0,
	  "compare the time before each stall with the stall", NULL },
	WEIGHT_OPTION(&settings.by_weight),
	{ "by", 0, POPT_ARG_STRING, &settings.by, 0, "what a row of the table is (function)",
	  "function|caller|process" },
	{ "sort", 0, POPT_ARG_STRING, &settings.sort, 0,
	  "put the largest change of share first, or that of time (share)", "share|time" },
	{ "limit", 0, POPT_ARG_STRING, &settings.limit, 0, "show only the first N rows", "N" },
	{ "flame", 0, POPT_ARG_NONE, &settings.flame, 0,
	  "draw a differential flame graph, as SVG, instead of the table", NULL },
	FLAME_OPTIONS(&settings.reversed, &settings.without_process),
	{ "title", 0, POPT_ARG_STRING, &settings.title, 0, "the graph's heading", "TEXT" },
	POPT_TABLEEND,
};

static const char *const grouping_names[] = {
	[CHANGE_BY_FUNCTION] = "function",
	[CHANGE_BY_CALLER] = "caller",
	[CHANGE_BY_PROCESS] = "process",
};

struct side_facts {
	struct time_scale time;
	struct totals all;
	struct totals sampled; /* without waits; its weight is the meter's amount */
	int decimals;	       /* as in a session */
};

struct diff {
	/* Returns an enum side, or NEITHER_SIDE. */
	int (*side_of)(struct diff *diff, const struct sample *sample);
	struct buffer names[2];
	const char *advice; /* for a side without samples */

	struct filter sessions[2];
	enum side file;	  /* the one being read */
	int first_two[2]; /* the numbers of the sessions met so far */
	bool has_third;

	struct change_plan table;
	struct meter meters[2];
	struct side_facts facts[2];
	struct flame_stacks stacks;
};

static int side_by_file(struct diff *diff, const struct sample *sample)
{
	(void)sample;
	return (int)diff->file;
}

static int side_by_list(struct diff *diff, const struct sample *sample)
{
	for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
		if (filter_keeps_sample(&diff->sessions[side], sample))
			return side;
	return NEITHER_SIDE;
}

static int side_by_order(struct diff *diff, const struct sample *sample)
{
	int number = sample->session->number;

	for (int side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
		if (!diff->first_two[side]) {
			diff->first_two[side] = number;
			diff->names[side].length = 0;
			buffer_printf(&diff->names[side], "session %d", number);
		}
		if (diff->first_two[side] == number)
			return side;
	}
	diff->has_third = true;
	return NEITHER_SIDE;
}

/* Compares each stall with the time before it on the same CPU. Other CPUs are left out. */
static int side_by_stall(struct diff *diff, const struct sample *sample)
{
	const struct session *session = sample->session;

	(void)diff;
	if (session_in_stall(session, sample->cpu, sample->time_ns))
		return SIDE_AFTER;
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;

		if (stall->cpu == sample->cpu && sample->time_ns < stall->start_ns)
			return SIDE_BEFORE;
	}
	return NEITHER_SIDE;
}

static void add_facts(struct side_facts *facts, const struct sample *sample, uint64_t amount)
{
	time_scale_add(&facts->time, sample);
	totals_add(&facts->all, totals_of(sample));
	if (sample->state == SAMPLE_RUNNING)
		totals_add(&facts->sampled, (struct totals){ sample_count(sample), amount });
	facts->decimals = sample->session->decimals;
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct diff *diff = state;
	int side = diff->side_of(diff, sample);
	uint64_t amount;

	if (side == NEITHER_SIDE)
		return 0;
	if (meter_add(&diff->meters[side], sample, &amount, error) < 0)
		return -1;
	add_facts(&diff->facts[side], sample, amount);
	flame_stacks_add(&diff->stacks, sample, (unsigned)side, amount);
	return spill_if_due(&diff->stacks.spill, &diff->stacks.groups, error);
}

static void name_sides(struct diff *diff, const char *prefix, const char *before, const char *after)
{
	buffer_printf(&diff->names[SIDE_BEFORE], "%s%s", prefix, before);
	buffer_printf(&diff->names[SIDE_AFTER], "%s%s", prefix, after);
}

static int choose_lists(struct diff *diff, struct error *error)
{
	if (!settings.before || !settings.after || settings.stall)
		return error_usage(error, "--before and --after go together, and without --stall");
	if (ranges_parse(settings.before, &diff->sessions[SIDE_BEFORE].sessions, error) < 0)
		return error_prefix(error, "--before");
	if (ranges_parse(settings.after, &diff->sessions[SIDE_AFTER].sessions, error) < 0)
		return error_prefix(error, "--after");
	diff->side_of = side_by_list;
	diff->advice = "report sessions lists them, and none can be on both sides";
	name_sides(diff, "session ", settings.before, settings.after);
	return 0;
}

static int choose_sides(struct diff *diff, const char *const *inputs, struct error *error)
{
	if (settings.before || settings.after)
		return choose_lists(diff, error);
	if (settings.stall) {
		diff->side_of = side_by_stall;
		diff->advice = "this takes a session that the watchdog recorded with --history";
		name_sides(diff, "", "the time before the stall", "the stall");
	} else if (!inputs[1]) {
		diff->side_of = side_by_order;
		diff->advice = "give two files, or one with two sessions, or --stall";
		name_sides(diff, "a ", "first session", "second session");
	} else if (!inputs[2]) {
		diff->side_of = side_by_file;
		diff->advice = "their counts are all 0";
		name_sides(diff, "", source_name(inputs[0]), source_name(inputs[1]));
	} else {
		return error_usage(error, "diff takes two files; with more, %s",
				   "choose sessions with --before and --after");
	}
	return 0;
}

static int read_settings(struct diff *diff, struct error *error)
{
	if (settings.flame ? settings.by || settings.sort || settings.limit :
			     settings.reversed || settings.without_process || settings.title)
		return error_usage(error, "--by, --sort and --limit are for the table; %s",
				   "--reverse, --merge-processes and --title need --flame");
	while (settings.by && strcmp(settings.by, grouping_names[diff->table.grouping]) != 0)
		if (++diff->table.grouping == COUNT_OF(grouping_names))
			return error_usage(error, "--by: cannot group by '%s'; %s", settings.by,
					   "use function, caller or process");
	diff->table.by_size = text_is(text_of(settings.sort), "time");
	if (settings.sort && !diff->table.by_size && strcmp(settings.sort, "share") != 0)
		return error_usage(error, "--sort: '%s' is no order; use share or time",
				   settings.sort);
	return view_parse_limit(settings.limit, &diff->table.limit, error);
}

/* Two files are read apart, and numbered apart, so that --session 1 applies to each. */
static int read_sides(struct diff *diff, struct view_context *context, struct error *error)
{
	int result = 0;

	if (diff->side_of != side_by_file)
		return view_read(context, add_sample, diff, error);
	for (diff->file = SIDE_BEFORE; !result && diff->file <= SIDE_AFTER; diff->file++) {
		const char *const paths[] = { context->input.paths[diff->file], NULL };
		struct view_context one = { .input = context->input };

		one.input.paths = paths;
		result = view_read(&one, add_sample, diff, error);
	}
	return result;
}

static int check_sides(struct diff *diff, struct error *error)
{
	const struct meter *before = &diff->meters[SIDE_BEFORE], *after = &diff->meters[SIDE_AFTER];

	if (diff->has_third)
		return error_usage(error, "there are more than two sessions; %s",
				   "choose with --before and --after");
	for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
		if (!diff->meters[side].total)
			return error_set(error, "no samples from %s; %s",
					 buffer_string(&diff->names[side]), diff->advice);
	if (strcmp(before->unit, after->unit) != 0)
		return error_set(error, "cannot compare %s with %s; choose one event with --event",
				 before->unit, after->unit);
	if (before->event[0] && after->event[0] && strcmp(before->event, after->event) != 0)
		log_warning("comparing samples of %s with samples of %s", before->event,
			    after->event);
	return 0;
}

/* Spans that are only counted tell no time, and weights that were asked for stay what they are. */
static bool tells_time(const struct meter *meter, const struct time_scale *time)
{
	return meter_is_time(meter) || (!time->unknown && !time->of_spans && !meter->uses_weight);
}

static struct change_scale scale_of(const struct meter *meter, const struct side_facts *facts,
				    bool in_time)
{
	struct change_scale scale = { .unit = 1 };

	if (in_time && !meter_is_time(meter))
		scale.unit = (double)time_scale_ns(&facts->time, facts->all) / (double)meter->total;
	for (int i = 0; i < facts->decimals; i++)
		scale.unit /= 10;
	if (facts->sampled.samples && !facts->decimals)
		scale.sample =
			scale.unit * (double)facts->sampled.weight / (double)facts->sampled.samples;
	return scale;
}

static int print_table(struct diff *diff, FILE *out, struct error *error)
{
	struct change_plan *table = &diff->table;
	struct buffer total = { 0 };
	uint64_t samples[2];

	table->in_time = tells_time(&diff->meters[SIDE_BEFORE], &diff->facts[SIDE_BEFORE].time) &&
			 tells_time(&diff->meters[SIDE_AFTER], &diff->facts[SIDE_AFTER].time);
	for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++) {
		table->scales[side] =
			scale_of(&diff->meters[side], &diff->facts[side], table->in_time);
		samples[side] = diff->facts[side].sampled.samples;
	}
	changes_describe_total(&diff->stacks, table, samples, &total);
	log_info("in all: %s", buffer_string(&total));
	buffer_free(&total);
	return changes_print(&diff->stacks, table, out, error);
}

static int print(struct diff *diff, FILE *out, struct error *error)
{
	struct buffer caption = { 0 };
	int result;

	for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
		buffer_printf(&caption, "%s: %s, %" PRIu64 " %s", side ? "; after" : "before",
			      buffer_string(&diff->names[side]), diff->meters[side].total,
			      diff->meters[side].unit);
	if (settings.flame) {
		result = flame_stacks_write(
			&diff->stacks,
			(struct svg_options){ .title = settings.title ?: "Differential flame graph",
					      .subtitle = buffer_string(&caption),
					      .unit = diff->meters[SIDE_AFTER].unit,
					      .differential = true },
			out, error);
	} else {
		log_info("%s", buffer_string(&caption));
		result = print_table(diff, out, error);
	}
	buffer_free(&caption);
	return result;
}

static int show(struct view_context *context, struct error *error)
{
	struct diff diff = {
		.meters = { { .by_weight = settings.by_weight },
			    { .by_weight = settings.by_weight } },
		.stacks = { .reversed = settings.reversed,
			    .without_process = settings.without_process },
	};
	bool failed = read_settings(&diff, error) < 0 ||
		      choose_sides(&diff, context->input.paths, error) < 0 ||
		      read_sides(&diff, context, error) < 0 || check_sides(&diff, error) < 0 ||
		      print(&diff, context->out, error) < 0;

	buffer_free(&diff.names[SIDE_BEFORE]);
	buffer_free(&diff.names[SIDE_AFTER]);
	flame_stacks_free(&diff.stacks);
	return failed ? -1 : 0;
}

const struct view view_diff = {
	.name = "diff",
	.summary = "what grew and shrank between two files, two sessions, or into a stall",
	.options = options,
	.show = show,
};
