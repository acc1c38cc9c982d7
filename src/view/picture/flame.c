/*
 * The view "flame": all the selected samples as one interactive SVG flame graph.
 */
#include "view/picture/flame_stacks.h"

static struct {
	char *title;
	int reversed, without_process, by_weight;
} settings;

static const struct poptOption options[] = {
	PILE_OPTIONS(&settings.reversed, &settings.without_process),
	WEIGHT_OPTION(&settings.by_weight),
	{ "title", 0, POPT_ARG_STRING, &settings.title, 0, "the graph's heading", "TEXT" },
	POPT_TABLEEND,
};

struct flame {
	struct meter meter;
	struct flame_stacks pile;
};

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct flame *flame = state;
	uint64_t amount;

	if (meter_take(&flame->meter, sample, &amount, error) < 0)
		return -1;
	flame_stacks_add(&flame->pile, sample, sample->state, amount);
	return 0;
}

static void draw(const struct flame *flame, const struct report *report,
		 const struct session_list *sessions)
{
	const char *title = settings.reversed ? "Reversed flame graph" : "Flame graph";
	struct buffer subtitle = { 0 };

	meter_origin(report, sessions, &subtitle);
	buffer_append(&subtitle, TEXT("; widths are "));
	meter_describe(&flame->meter, &subtitle);
	flame_stacks_draw(&flame->pile,
			  (struct svg_options){ .title = settings.title ? settings.title : title,
						.subtitle = buffer_string(&subtitle),
						.unit = flame->meter.unit },
			  report->out);
	buffer_free(&subtitle);
}

static int show(const struct report *report, struct error *error)
{
	struct flame flame = { .meter.by_weight = settings.by_weight,
			       .pile = { .reversed = settings.reversed,
					 .without_process = settings.without_process } };
	struct session_list sessions = { 0 };
	int result = report_read(report, &(struct sink){ .sample = add_sample, .state = &flame },
				 &sessions, error);

	if (!result)
		draw(&flame, report, &sessions);
	flame_stacks_free(&flame.pile);
	session_list_free(&sessions);
	return result;
}

const struct view view_flame = {
	.name = "flame",
	.summary = "an interactive flame graph, as SVG",
	.options = options,
	.show = show,
};
