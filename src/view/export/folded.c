/*
 * The view "folded": one line for each distinct stack, as flame graph tools take them.
 */
#include "analysis/stacks.h"
#include "view/view.h"

static int fold_options, by_samples;

static const struct poptOption options[] = {
	{ "show-pid", 0, POPT_BIT_SET, &fold_options, FOLD_PID, "name processes COMM-PID", NULL },
	{ "show-tid", 0, POPT_BIT_SET, &fold_options, FOLD_TID, "name threads COMM-PID/TID", NULL },
	{ "mark-kernel", 0, POPT_BIT_SET, &fold_options, FOLD_MARK_KERNEL,
	  "add " KERNEL_MARK " to kernel frames", NULL },
	{ "mark-jit", 0, POPT_BIT_SET, &fold_options, FOLD_MARK_JIT,
	  "add " JIT_MARK " to frames that a runtime compiled", NULL },
	{ "samples", 0, POPT_ARG_NONE, &by_samples, 0, "count samples, not their weight", NULL },
	POPT_TABLEEND,
};

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct stacks *stacks = state;

	(void)error;
	/* Stacks that come folded keep the marks that they have. */
	stacks->options = (unsigned)fold_options | (sample->folded ? FOLD_MARK_KERNEL : 0);
	stacks_add(stacks, sample);
	return 0;
}

static int show(const struct report *report, struct error *error)
{
	struct session_list sessions = { 0 };
	struct stacks stacks = { 0 };
	int result = report_read(report, &(struct sink){ .sample = add_sample, .state = &stacks },
				 &sessions, error);

	if (!result)
		stacks_print(&stacks, by_samples, report->out);
	stacks_free(&stacks);
	session_list_free(&sessions);
	return result;
}

const struct view view_folded = {
	.name = "folded",
	.summary = "folded stacks, for flame graph tools",
	.options = options,
	.show = show,
};
