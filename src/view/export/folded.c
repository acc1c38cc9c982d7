#include "view/export/folded.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/stacks.h"
#include "profile/bytes.h"
#include "ui/display.h"
#include "view/view.h"

#define FLUSH_BYTES ((size_t)64 * 1024)

static int fold_options, count_samples;

static const struct poptOption options[] = {
	{ "show-pid", 0, POPT_BIT_SET, &fold_options, FOLD_PID, "name processes COMM-PID", NULL },
	{ "show-tid", 0, POPT_BIT_SET, &fold_options, FOLD_TID, "name threads COMM-PID/TID", NULL },
	{ "mark-kernel", 0, POPT_BIT_SET, &fold_options, FOLD_MARK_KERNEL,
	  "add " KERNEL_MARK " to kernel frames", NULL },
	{ "mark-jit", 0, POPT_BIT_SET, &fold_options, FOLD_MARK_JIT,
	  "add " JIT_MARK " to frames that a runtime compiled", NULL },
	{ "samples", 0, POPT_ARG_NONE, &count_samples, 0, "count samples, not their weight", NULL },
	POPT_TABLEEND,
};

ALWAYS_INLINE bytes16 is_not_plain_ascii(bytes16 bytes)
{
	return (bytes < ' ') | (bytes == 0x7f);
}

void folded_print(const struct hashmap *stacks, bool by_samples, FILE *out)
{
	uint32_t *ids = ranking_sort(stacks, ranking_by_key, NULL);
	struct buffer lines = { 0 };

	for (size_t i = 0; i < stacks->count; i++) {
		const struct totals *totals = ranking_totals(stacks, ids[i]);
		struct text stack = hashmap_key(stacks, ids[i]);

		if (bytes_hold(stack, is_not_plain_ascii))
			display_append(&lines, stack);
		else
			buffer_append(&lines, stack);
		buffer_printf(&lines, " %" PRIu64 "\n",
			      by_samples ? totals->samples : totals->weight);
		if (lines.length >= FLUSH_BYTES || i + 1 == stacks->count) {
			fwrite(lines.bytes, 1, lines.length, out);
			lines.length = 0;
		}
	}
	buffer_free(&lines);
	free(ids);
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct stacks *stacks = state;

	(void)error;
	/* Input that is already folded keeps its kernel marks. */
	stacks->options = (unsigned)fold_options | (sample->folded ? FOLD_MARK_KERNEL : 0);
	stacks_add(stacks, sample);
	return 0;
}

static int show(struct view_context *context, struct error *error)
{
	struct stacks stacks = { 0 };
	int result = view_read(context, add_sample, &stacks, error);

	if (!result)
		folded_print(&stacks.groups, count_samples, context->out);
	stacks_free(&stacks);
	return result;
}

const struct view view_folded = {
	.name = "folded",
	.summary = "folded stacks, for flame graph tools",
	.options = options,
	.show = show,
};
