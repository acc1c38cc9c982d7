/*
 * The view "folded": one line for each distinct stack, as flame graph tools take them.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "profile/bytes.h"
#include "profile/stacks.h"
#include "report/view.h"
#include "sys/display.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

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

ALWAYS_INLINE bytes16 is_not_plain_ascii(bytes16 bytes)
{
	return (bytes < ' ') | (bytes == 0x7f);
}

static void print_stacks(const struct stacks *stacks, FILE *out)
{
	uint32_t *ids = stacks_sorted(stacks);
	struct buffer lines = { 0 };

	for (size_t i = 0; i < stacks->table.count; i++) {
		const struct stack_totals *totals = stacks_totals(stacks, ids[i]);
		struct text stack = table_key(&stacks->table, ids[i]);

		if (bytes_hold(stack, is_not_plain_ascii))
			display_append(&lines, stack);
		else
			buffer_append(&lines, stack);
		buffer_printf(&lines, " %" PRIu64 "\n",
			      by_samples ? totals->samples : totals->weight);
		if (lines.length >= FLUSH_BYTES || i + 1 == stacks->table.count) {
			fwrite(lines.bytes, 1, lines.length, out);
			lines.length = 0;
		}
	}
	buffer_free(&lines);
	free(ids);
}

static int show(const struct report *report, struct error *error)
{
	struct session_list sessions = { 0 };
	struct stacks stacks = { 0 };
	int result = report_read(report, &(struct sink){ .sample = add_sample, .state = &stacks },
				 &sessions, error);

	if (!result)
		print_stacks(&stacks, report->out);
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
