#include "view/text/call_trees.h"

#include <stdlib.h>

#include "ui/table.h"

/* Branches with less than this part of the function's total share one row. */
#define SMALLEST_PART 200

struct printer {
	struct callers *callers;
	struct calltree *tree;
	const struct meter *meter;
	struct call *calls;
	struct table table;
};

static void add_row(struct printer *printer, uint64_t total, uint64_t self, uint32_t depth,
		    struct text name, bool is_thread)
{
	struct buffer cell = { 0 };

	table_printf(&printer->table, "%s", meter_format(printer->meter, total).string);
	table_printf(&printer->table, "%.1f%%",
		     100 * (double)total / (double)MAX(printer->callers->all, 1));
	table_printf(&printer->table, "%s", self ? meter_format(printer->meter, self).string : "");
	buffer_printf(&cell, "%*s%s", 2 * (int)depth, "", is_thread ? "thread " : "");
	buffer_append(&cell, name);
	table_add(&printer->table, buffer_text(&cell));
	if (!depth || is_thread)
		table_style(&printer->table, depth ? STYLE_DIM : STYLE_BOLD);
	buffer_free(&cell);
}

static uint64_t self_of(const struct printer *printer, const struct call *call)
{
	if (printer->tree == &printer->callers->up)
		return call->total[CALLERS_SELF];
	return calltree_self(printer->tree, call->node)[CALLERS_SELF];
}

/* The calls are in the order of their names, which so breaks a tie. */
static int largest_first(const void *left, const void *right, void *calls)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	uint64_t of_a = call_amount((struct call *)calls + a),
		 of_b = call_amount((struct call *)calls + b);

	return of_a != of_b ? (of_a < of_b) - (of_a > of_b) : (a > b) - (a < b);
}

/* NOLINTNEXTLINE(misc-no-recursion): to the trees' depth */
static void add_branches(struct printer *printer, uint32_t parent)
{
	const struct call *calls = printer->calls;
	size_t count = 0, capacity = 0, small = 0;
	uint64_t small_total = 0, small_self = 0;
	uint32_t *children = NULL;
	char words[40];

	for (uint32_t child = parent + 1; child < calls[parent].end; child = calls[child].end) {
		if (call_amount(&calls[child]) >= call_amount(calls) / SMALLEST_PART) {
			*MEMORY_PUSH(children, count, capacity) = child;
			continue;
		}
		small++;
		small_total += call_amount(&calls[child]);
		small_self += self_of(printer, &calls[child]);
	}
	if (count)
		qsort_r(children, count, sizeof(*children), largest_first, printer->calls);
	for (size_t i = 0; i < count; i++) {
		const struct call *call = &calls[children[i]];
		const struct call_label label = calltree_label(printer->tree, call->label);

		add_row(printer, call_amount(call), self_of(printer, call), call->depth, label.name,
			label.kind == LABEL_PROCESS);
		add_branches(printer, children[i]);
	}
	snprintf(words, sizeof(words), "(%zu smaller)", small);
	if (small)
		add_row(printer, small_total, small_self, calls[parent].depth + 1, text_of(words),
			false);
	free(children);
}

void call_trees_print(struct callers *callers, const struct meter *meter, size_t fits_in, FILE *out)
{
	struct calltree *const trees[] = { &callers->up, &callers->down };

	for (size_t i = 0; i < COUNT_OF(trees); i++) {
		const struct table_column columns[] = {
			{ "TOTAL", .right = true },
			{ "SHARE", .right = true },
			{ "SELF", .right = true },
			{ i ? "CALLS" : "CALLED BY", .elastic = true },
		};
		struct printer printer = { callers, trees[i], meter,
					   .calls = calltree_flatten(trees[i]) };

		table_init(&printer.table, columns, COUNT_OF(columns));
		printer.table.fits_in = fits_in;
		add_row(&printer, call_amount(printer.calls), self_of(&printer, printer.calls), 0,
			text_of(callers->function.given), false);
		add_branches(&printer, 0);
		fputs(i ? "\n" : "", out);
		table_finish(&printer.table, out);
		free(printer.calls);
	}
}
