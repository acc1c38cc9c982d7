#include "visual/changes.h"

#include <stdlib.h>

#include "sys/grid.h"

/* A smaller change, in points, is not worth a colour. */
#define NOTABLE_POINTS 1.0

struct change {
	struct text name;
	uint64_t amount[2];
	size_t counted_in; /* the last stack, plus one */
	double percent[2];
	double points;
};

static void count(struct table *changes, struct text name, size_t stack, unsigned side,
		  uint64_t amount)
{
	struct change *change = table_entry(changes, name);

	if (change->counted_in != stack + 1)
		change->amount[side] += amount;
	change->counted_in = stack + 1;
}

static void gather(const struct pile *pile, enum change_grouping grouping, struct table *changes)
{
	for (size_t id = 0; id < pile->stacks.table.count; id++) {
		uint64_t amount;
		unsigned side;
		bool kernel;
		struct text rest = pile_stack(pile, id, &side, &amount);
		struct text name = fold_next(&rest, &kernel);

		while (grouping != CHANGE_BY_PROCESS && rest.length) {
			name = fold_next(&rest, &kernel);
			if (grouping == CHANGE_BY_CALLER)
				count(changes, name, id, side, amount);
		}
		count(changes, name, id, side, amount);
	}
}

static int by_size_then_name(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	double size_a = __builtin_fabs(a->points), size_b = __builtin_fabs(b->points);

	return size_a != size_b ? (size_a < size_b ? 1 : -1) : text_compare(a->name, b->name);
}

static void add_row(struct grid *grid, const struct change *change)
{
	grid_printf(grid, "%+.2f", change->points);
	if (__builtin_fabs(change->points) >= NOTABLE_POINTS)
		grid_style(grid, change->points > 0 ? STYLE_RED : STYLE_GREEN);
	grid_printf(grid, "%.2f%%", change->percent[SIDE_BEFORE]);
	grid_printf(grid, "%.2f%%", change->percent[SIDE_AFTER]);
	grid_add(grid, change->name);
}

void changes_print(const struct pile *pile, enum change_grouping grouping, size_t limit, FILE *out)
{
	const struct grid_column columns[] = {
		{ "CHANGE", .right = true },
		{ "BEFORE", .right = true },
		{ "AFTER", .right = true },
		{ grouping == CHANGE_BY_PROCESS ? "PROCESS" : "FUNCTION", .elastic = true },
	};
	struct table table = TABLE_OF(struct change);
	struct change *changes;
	struct grid grid;

	gather(pile, grouping, &table);
	changes = table_value(&table, 0);
	for (size_t id = 0; id < table.count; id++) {
		struct change *change = &changes[id];

		change->name = table_key(&table, id);
		for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
			change->percent[side] =
				100 * (double)change->amount[side] / (double)pile->totals[side];
		change->points = change->percent[SIDE_AFTER] - change->percent[SIDE_BEFORE];
	}
	qsort(changes, table.count, sizeof(*changes), by_size_then_name);

	grid_init(&grid, columns, COUNT_OF(columns));
	for (size_t i = 0; i < table.count && i < limit; i++)
		add_row(&grid, &changes[i]);
	grid_finish(&grid, out);
	table_free(&table);
}
