/*
 * The view "callers": who calls one function, and what it calls.
 */
#include "profile/fold.h"
#include "view/function_option.h"
#include "view/text/call_trees.h"
#include "view/view.h"

#define DEEPEST 256
#define TREES_MOST_MIB 96

static char *function, *depth_given;
static int by_weight;

static const struct poptOption options[] = {
	FUNCTION_OPTION(&function),
	{ "depth", 0, POPT_ARG_STRING, &depth_given, 0, "levels of each tree (8)", "N" },
	WEIGHT_OPTION(&by_weight),
	POPT_TABLEEND,
};

struct reading {
	struct callers callers;
	struct meter meter;
	struct buffer stack;
	bool has_stacks;
};

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct reading *reading = state;
	uint64_t amount;

	if (meter_add(&reading->meter, sample, &amount, error) < 0)
		return -1;
	reading->has_stacks |= sample->has_stack;
	reading->stack.length = 0;
	fold_sample(&reading->stack, sample, FOLD_LABELS);
	callers_add(&reading->callers, buffer_text(&reading->stack), amount);
	if (callers_bytes(&reading->callers) >> 20 >= TREES_MOST_MIB)
		return error_set(error, "the trees take more than %d MiB; give a lower --depth",
				 TREES_MOST_MIB);
	return 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct reading reading = { .meter = { .by_weight = by_weight, .by_time = !by_weight } };
	int depth = CALL_TREES_DEFAULT_DEPTH, result;

	if (function_option_require(function, error) < 0)
		return -1;
	if (depth_given &&
	    (!text_to_int(text_of(depth_given), &depth) || depth < 1 || depth > DEEPEST))
		return error_usage(error, "--depth: '%s' is not a whole number from 1 to %d",
				   depth_given, DEEPEST);
	callers_init(&reading.callers, function, (size_t)depth);
	result = view_read(context, add_sample, &reading, error);
	if (!result && !reading.has_stacks)
		result = error_set(error, "the samples have no stacks, and so no callers; %s",
				   "record them with -g");
	if (!result)
		result = function_option_check_found(&reading.callers.function, error);
	if (!result)
		call_trees_print(&reading.callers, &reading.meter, 0, context->out);
	callers_free(&reading.callers);
	buffer_free(&reading.stack);
	return result;
}

const struct view view_callers = {
	.name = "callers",
	.summary = "who calls a function and what it calls, with self and total time",
	.options = options,
	.show = show,
};
