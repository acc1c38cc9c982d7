#include "view/export/folded.h"

#include <inttypes.h>

#include "profile/bytes.h"
#include "tally/stacks.h"
#include "ui/display.h"
#include "view/spill.h"
#include "view/view.h"

/* It has one map, where other views have two. */
#define STACKS_BYTES (2 * SPILL_BYTES)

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

struct printer {
	bool by_samples;
	FILE *out;
	struct buffer lines;
};

static void flush(struct printer *printer)
{
	if (printer->lines.length)
		fwrite(printer->lines.bytes, 1, printer->lines.length, printer->out);
	printer->lines.length = 0;
}

static int print_stack(void *context, struct text stack, struct totals totals, struct error *error)
{
	struct printer *printer = context;

	(void)error;
	if (bytes_hold(stack, is_not_plain_ascii))
		display_append(&printer->lines, stack);
	else
		buffer_append(&printer->lines, stack);
	buffer_printf(&printer->lines, " %" PRIu64 "\n",
		      printer->by_samples ? totals.samples : totals.weight);
	if (printer->lines.length >= FLUSH_BYTES)
		flush(printer);
	return 0;
}

static int print_stacks(const struct spill *spill, const struct hashmap *stacks, bool by_samples,
			FILE *out, struct error *error)
{
	struct printer printer = { by_samples, .out = out };
	int result = spill_visit(spill, stacks, print_stack, &printer, error);

	flush(&printer);
	buffer_free(&printer.lines);
	return result;
}

void folded_print(const struct hashmap *stacks, bool by_samples, FILE *out)
{
	/* Only a spill's files can fail. */
	print_stacks(&(struct spill){ 0 }, stacks, by_samples, out, NULL);
}

struct folded {
	struct stacks stacks;
	struct spill spill;
};

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct folded *folded = state;

	/* Input that is already folded keeps its kernel marks, and its roots. */
	folded->stacks.options =
		(unsigned)fold_options | (sample->folded ? FOLD_MARK_KERNEL | FOLD_AS_READ : 0);
	stacks_add(&folded->stacks, sample);
	return spill_if_due(&folded->spill, &folded->stacks.groups, error);
}

static int show(struct view_context *context, struct error *error)
{
	struct folded folded = { .spill.most_bytes = STACKS_BYTES };
	int result = view_read(context, add_sample, &folded, error);

	if (!result)
		result = print_stacks(&folded.spill, &folded.stacks.groups, count_samples,
				      context->out, error);
	stacks_free(&folded.stacks);
	spill_free(&folded.spill);
	return result;
}

const struct view view_folded = {
	.name = "folded",
	.summary = "folded stacks, for flame graph tools",
	.options = options,
	.show = show,
};
