/*
 * The view "flame": all the selected samples as one interactive SVG flame graph.
 */
#include "view/picture/flame_stacks.h"
#include "view/view.h"

static struct {
	char *title;
	int reversed, without_process, by_weight;
} settings;

static const struct poptOption options[] = {
	FLAME_OPTIONS(&settings.reversed, &settings.without_process),
	WEIGHT_OPTION(&settings.by_weight),
	{ "title", 0, POPT_ARG_STRING, &settings.title, 0, "the graph's heading", "TEXT" },
	POPT_TABLEEND,
};

struct flame {
	struct meter meter;
	struct flame_stacks stacks;
};

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct flame *flame = state;
	uint64_t amount;

	if (meter_add(&flame->meter, sample, &amount, error) < 0)
		return -1;
	flame_stacks_add(&flame->stacks, sample, sample->state, amount);
	return spill_if_due(&flame->stacks.spill, &flame->stacks.groups, error);
}

static int draw(const struct flame *flame, const struct view_context *context, struct error *error)
{
	const char *title = settings.reversed ? "Reversed flame graph" : "Flame graph";
	struct buffer subtitle = { 0 };
	int result;

	view_describe_origin(context, &subtitle);
	buffer_append(&subtitle, TEXT("; widths are "));
	meter_describe(&flame->meter, &subtitle);
	result = flame_stacks_write(&flame->stacks,
				    (struct svg_options){ .title = settings.title ?: title,
							  .subtitle = buffer_string(&subtitle),
							  .unit = flame->meter.unit },
				    context->out, error);
	buffer_free(&subtitle);
	return result;
}

static int show(struct view_context *context, struct error *error)
{
	struct flame flame = { .meter.by_weight = settings.by_weight,
			       .stacks = { .reversed = settings.reversed,
					   .labels = true,
					   .without_process = settings.without_process } };
	int result = view_read(context, add_sample, &flame, error);

	if (!result)
		result = draw(&flame, context, error);
	flame_stacks_free(&flame.stacks);
	return result;
}

const struct view view_flame = {
	.name = "flame",
	.summary = "an interactive flame graph, as SVG",
	.options = options,
	.show = show,
};
