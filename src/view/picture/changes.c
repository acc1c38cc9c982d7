#include "view/picture/changes.h"

#include <endian.h>

#include "ui/table.h"

/* A smaller change, in points, is not worth a colour. */
#define NOTABLE_POINTS 1.0

/* In the totals of a name, samples is its amount before, and weight that after. */
struct change {
	struct totals sides;
	size_t counted_in; /* the number of the last stack, so that recursion counts once */
};

struct changes {
	const struct flame_stacks *stacks;
	enum change_grouping grouping;
	size_t stack_number;
	struct hashmap by_name;
	struct spill by_name_spill;

	/* Here each name follows eight bytes that put the largest change first. */
	struct hashmap ranked;
	struct spill ranked_spill;
	struct buffer key;

	size_t rows_left;
	struct table table;
	FILE *out;
};

static void count(struct changes *changes, struct text name, unsigned side, uint64_t amount)
{
	struct change *change = hashmap_entry(&changes->by_name, name);

	if (change->counted_in != changes->stack_number)
		*(side == SIDE_BEFORE ? &change->sides.samples : &change->sides.weight) += amount;
	change->counted_in = changes->stack_number;
}

static int add_stack(void *state, struct text key, struct totals totals, struct error *error)
{
	struct changes *changes = state;
	unsigned side;
	bool kernel;
	struct text rest = flame_stacks_names(key, &side);
	struct text name = fold_next(&rest, &kernel);

	changes->stack_number++;
	while (changes->grouping != CHANGE_BY_PROCESS && rest.length) {
		name = fold_next(&rest, &kernel);
		if (changes->grouping == CHANGE_BY_CALLER)
			count(changes, name, side, totals.weight);
	}
	count(changes, name, side, totals.weight);
	return spill_if_due(&changes->by_name_spill, &changes->by_name, error);
}

static double percent(const struct changes *changes, struct totals sides, enum side side)
{
	return 100 * (double)(side == SIDE_BEFORE ? sides.samples : sides.weight) /
	       (double)changes->stacks->totals[side];
}

static double points(const struct changes *changes, struct totals sides)
{
	return percent(changes, sides, SIDE_AFTER) - percent(changes, sides, SIDE_BEFORE);
}

static int rank_name(void *state, struct text name, struct totals sides, struct error *error)
{
	struct changes *changes = state;
	double size = __builtin_fabs(points(changes, sides));
	uint64_t rank;

	/* Doubles without a sign sort as their bits do. */
	memcpy(&rank, &size, sizeof(rank));
	rank = htobe64(~rank);
	changes->key.length = 0;
	buffer_append(&changes->key, BYTES_OF(rank));
	buffer_append(&changes->key, name);
	return spill_add(&changes->ranked_spill, &changes->ranked, buffer_text(&changes->key),
			 sides, error);
}

static int add_row(void *state, struct text key, struct totals sides, struct error *error)
{
	struct changes *changes = state;
	struct table *table = &changes->table;
	double change = points(changes, sides);

	(void)error;
	table_printf(table, "%+.2f", change);
	if (__builtin_fabs(change) >= NOTABLE_POINTS)
		table_style(table, change > 0 ? STYLE_RED : STYLE_GREEN);
	table_printf(table, "%.2f%%", percent(changes, sides, SIDE_BEFORE));
	table_printf(table, "%.2f%%", percent(changes, sides, SIDE_AFTER));
	table_add(table, text_from(key, sizeof(uint64_t)));
	table_print_if_long(table, changes->out);
	return !--changes->rows_left;
}

int changes_print(const struct flame_stacks *stacks, enum change_grouping grouping, size_t limit,
		  FILE *out, struct error *error)
{
	const struct table_column columns[] = {
		{ "CHANGE", .right = true },
		{ "BEFORE", .right = true },
		{ "AFTER", .right = true },
		{ grouping == CHANGE_BY_PROCESS ? "PROCESS" : "FUNCTION", .elastic = true },
	};
	struct changes changes = { stacks, grouping, .by_name = HASHMAP_OF(struct change),
				   .rows_left = limit, .out = out };
	int result = spill_visit(&stacks->spill, &stacks->groups, add_stack, &changes, error);

	if (!result)
		result = spill_visit(&changes.by_name_spill, &changes.by_name, rank_name, &changes,
				     error);
	hashmap_free(&changes.by_name);
	spill_free(&changes.by_name_spill);
	if (!result) {
		table_init(&changes.table, columns, COUNT_OF(columns));
		result = spill_visit(&changes.ranked_spill, &changes.ranked, add_row, &changes,
				     error);
		table_finish(&changes.table, out);
	}
	hashmap_free(&changes.ranked);
	spill_free(&changes.ranked_spill);
	buffer_free(&changes.key);
	return result;
}
