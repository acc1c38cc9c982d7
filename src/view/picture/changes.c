#include "view/picture/changes.h"

#include <stdlib.h>

#include "analysis/ranking.h"
#include "ui/table.h"

/* A smaller change, in points, is not worth a colour. */
#define NOTABLE_POINTS 1.0

struct change {
	uint64_t amount[2];
	size_t counted_in; /* the id of the last stack, plus one, so that recursion counts once */
	double percent[2];
	double points;
};

static void count(struct hashmap *changes, struct text name, size_t stack, unsigned side,
		  uint64_t amount)
{
	struct change *change = hashmap_entry(changes, name);

	if (change->counted_in != stack + 1)
		change->amount[side] += amount;
	change->counted_in = stack + 1;
}

static void gather(const struct flame_stacks *stacks, enum change_grouping grouping,
		   struct hashmap *changes)
{
	for (size_t id = 0; id < stacks->groups.count; id++) {
		uint64_t amount;
		unsigned side;
		bool kernel;
		struct text rest = flame_stacks_get(stacks, id, &side, &amount);
		struct text name = fold_next(&rest, &kernel);

		while (grouping != CHANGE_BY_PROCESS && rest.length) {
			name = fold_next(&rest, &kernel);
			if (grouping == CHANGE_BY_CALLER)
				count(changes, name, id, side, amount);
		}
		count(changes, name, id, side, amount);
	}
}

static int by_size(const struct hashmap *changes, uint32_t left, uint32_t right)
{
	const struct change *a = hashmap_value(changes, left), *b = hashmap_value(changes, right);
	double size_a = __builtin_fabs(a->points), size_b = __builtin_fabs(b->points);

	return (size_a < size_b) - (size_a > size_b);
}

static void add_row(struct table *table, struct text name, const struct change *change)
{
	table_printf(table, "%+.2f", change->points);
	if (__builtin_fabs(change->points) >= NOTABLE_POINTS)
		table_style(table, change->points > 0 ? STYLE_RED : STYLE_GREEN);
	table_printf(table, "%.2f%%", change->percent[SIDE_BEFORE]);
	table_printf(table, "%.2f%%", change->percent[SIDE_AFTER]);
	table_add(table, name);
}

void changes_print(const struct flame_stacks *stacks, enum change_grouping grouping, size_t limit,
		   FILE *out)
{
	const struct table_column columns[] = {
		{ "CHANGE", .right = true },
		{ "BEFORE", .right = true },
		{ "AFTER", .right = true },
		{ grouping == CHANGE_BY_PROCESS ? "PROCESS" : "FUNCTION", .elastic = true },
	};
	struct hashmap groups = HASHMAP_OF(struct change);
	struct table table;
	uint32_t *ids;

	gather(stacks, grouping, &groups);
	for (size_t id = 0; id < groups.count; id++) {
		struct change *change = hashmap_value(&groups, id);

		for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
			change->percent[side] =
				100 * (double)change->amount[side] / (double)stacks->totals[side];
		change->points = change->percent[SIDE_AFTER] - change->percent[SIDE_BEFORE];
	}
	ids = ranking_sort(&groups, by_size, ranking_by_key);

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < groups.count && i < limit; i++)
		add_row(&table, hashmap_key(&groups, ids[i]), hashmap_value(&groups, ids[i]));
	table_finish(&table, out);
	free(ids);
	hashmap_free(&groups);
}
