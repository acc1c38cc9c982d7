#include "view/picture/changes.h"

#include <endian.h>

#include "sys/clock.h"
#include "ui/table.h"

/* A smaller change, in points, is not worth a colour. */
#define NOTABLE_POINTS 1.0

/* Chance alone stays within two standard deviations 19 times in 20. */
#define NOISE_DEVIATIONS 2

/* Of one name. The weights are the amounts. */
struct sides {
	struct totals of[2];
};

struct tally {
	struct totals totals;
	size_t counted_in; /* the number of the last stack, so that recursion counts once */
};

struct changes {
	const struct flame_stacks *stacks;
	const struct change_plan *plan;
	size_t stack_number;
	struct hashmap by_name; /* a key is the name, a NUL and the side */
	struct spill by_name_spill;

	/* The name whose sides are being joined. */
	struct buffer name;
	struct sides sides;

	/* A key is eight bytes that put the largest change first, the name, a NUL and the sides. */
	struct hashmap ranked;
	struct spill ranked_spill;
	struct buffer key;

	size_t rows_left;
	struct table table;
	FILE *out;
};

static void count(struct changes *changes, struct text name, unsigned side, struct totals totals)
{
	struct tally *tally;

	changes->key.length = 0;
	buffer_append(&changes->key, name);
	buffer_append(&changes->key, (struct text){ (char[]){ '\0', (char)side }, 2 });
	tally = hashmap_entry(&changes->by_name, buffer_text(&changes->key));
	if (tally->counted_in != changes->stack_number)
		totals_add(&tally->totals, totals);
	tally->counted_in = changes->stack_number;
}

static int add_stack(void *state, struct text key, struct totals totals, struct error *error)
{
	struct changes *changes = state;
	unsigned side;
	bool kernel;
	struct text rest = flame_stacks_names(key, &side);
	struct text name = fold_next(&rest, &kernel);

	changes->stack_number++;
	while (changes->plan->grouping != CHANGE_BY_PROCESS && rest.length) {
		name = fold_next(&rest, &kernel);
		if (changes->plan->grouping == CHANGE_BY_CALLER)
			count(changes, name, side, totals);
	}
	count(changes, name, side, totals);
	return spill_if_due(&changes->by_name_spill, &changes->by_name, error);
}

static double percent(const struct changes *changes, const struct sides *sides, enum side side)
{
	return 100 * (double)sides->of[side].weight / (double)changes->stacks->totals[side];
}

static double points(const struct changes *changes, const struct sides *sides)
{
	return percent(changes, sides, SIDE_AFTER) - percent(changes, sides, SIDE_BEFORE);
}

static double size_of(const struct change_plan *plan, const struct sides *sides, enum side side)
{
	return (double)sides->of[side].weight * plan->scales[side].unit;
}

static double growth(const struct change_plan *plan, const struct sides *sides)
{
	return size_of(plan, sides, SIDE_AFTER) - size_of(plan, sides, SIDE_BEFORE);
}

/* The variance of a number of samples is that number. */
static bool is_noise(const struct change_plan *plan, const struct sides *sides)
{
	double variance = 0;

	for (enum side side = SIDE_BEFORE; side <= SIDE_AFTER; side++)
		variance += (double)sides->of[side].samples * plan->scales[side].sample *
			    plan->scales[side].sample;
	return variance > 0 && growth(plan, sides) * growth(plan, sides) <=
				       NOISE_DEVIATIONS * NOISE_DEVIATIONS * variance;
}

static struct label format_size(const struct change_plan *plan, double size)
{
	struct label label;

	if (plan->in_time)
		return clock_duration((int64_t)MIN(size, (double)(INT64_MAX / 2)));
	snprintf(label.string, sizeof(label.string), "%.15g", size);
	return label;
}

static int rank_name(struct changes *changes, struct error *error)
{
	const struct sides sides = changes->sides;
	double size = __builtin_fabs(changes->plan->by_size ? growth(changes->plan, &sides) :
							      points(changes, &sides));
	uint64_t rank;

	/* Doubles without a sign sort as their bits do. */
	memcpy(&rank, &size, sizeof(rank));
	rank = htobe64(~rank);
	changes->key.length = 0;
	buffer_append(&changes->key, BYTES_OF(rank));
	buffer_append(&changes->key, buffer_text(&changes->name));
	buffer_append(&changes->key, BYTES_OF(sides));
	changes->name.length = 0;
	changes->sides = (struct sides){ 0 };
	return spill_add(&changes->ranked_spill, &changes->ranked, buffer_text(&changes->key),
			 (struct totals){ 0 }, error);
}

/* The two sides of a name come one after the other. */
static int join_sides(void *state, struct text key, struct totals totals, struct error *error)
{
	struct changes *changes = state;
	const unsigned char side = (unsigned char)key.bytes[--key.length];

	if (changes->name.length && !text_equal(key, buffer_text(&changes->name)) &&
	    rank_name(changes, error) < 0)
		return -1;
	changes->name.length = 0;
	buffer_append(&changes->name, key);
	changes->sides.of[side] = totals;
	return 0;
}

static int add_row(void *state, struct text key, struct totals unused, struct error *error)
{
	struct changes *changes = state;
	const struct change_plan *plan = changes->plan;
	struct table *table = &changes->table;
	struct sides sides;
	double grown;

	(void)unused, (void)error;
	memcpy(&sides, text_end(key) - sizeof(sides), sizeof(sides));
	key.length -= sizeof(sides) + 1;
	grown = growth(plan, &sides);
	table_printf(table, "%+.2f", points(changes, &sides));
	if (__builtin_fabs(points(changes, &sides)) >= NOTABLE_POINTS)
		table_style(table, points(changes, &sides) > 0 ? STYLE_RED : STYLE_GREEN);
	table_printf(table, "%.2f%%", percent(changes, &sides, SIDE_BEFORE));
	table_printf(table, "%.2f%%", percent(changes, &sides, SIDE_AFTER));
	table_add(table, text_from(key, sizeof(uint64_t)));
	table_printf(table, "%s", format_size(plan, size_of(plan, &sides, SIDE_BEFORE)).string);
	table_printf(table, "%s", format_size(plan, size_of(plan, &sides, SIDE_AFTER)).string);
	table_printf(table, "%c%s", grown < 0 ? '-' : '+',
		     format_size(plan, __builtin_fabs(grown)).string);
	table_style(table, is_noise(plan, &sides) ? STYLE_DIM :
			   grown > 0		  ? STYLE_RED :
						    STYLE_GREEN);
	table_printf(table, "%s", is_noise(plan, &sides) ? "noise" : "");
	table_print_if_long(table, changes->out);
	return !--changes->rows_left;
}

void changes_describe_total(const struct flame_stacks *stacks, const struct change_plan *plan,
			    const uint64_t samples[2], struct buffer *out)
{
	const struct sides all = { { { samples[SIDE_BEFORE], stacks->totals[SIDE_BEFORE] },
				     { samples[SIDE_AFTER], stacks->totals[SIDE_AFTER] } } };

	buffer_printf(out, "%s to %s, %+.1f%%%s",
		      format_size(plan, size_of(plan, &all, SIDE_BEFORE)).string,
		      format_size(plan, size_of(plan, &all, SIDE_AFTER)).string,
		      100 * growth(plan, &all) / size_of(plan, &all, SIDE_BEFORE),
		      is_noise(plan, &all) ? ", which is within sampling noise" : "");
}

int changes_print(const struct flame_stacks *stacks, const struct change_plan *plan, FILE *out,
		  struct error *error)
{
	const struct table_column columns[] = {
		{ "CHANGE", .right = true },
		{ "BEFORE", .right = true },
		{ "AFTER", .right = true },
		{ plan->grouping == CHANGE_BY_PROCESS ? "PROCESS" : "FUNCTION", .elastic = true },
		{ "WAS", .right = true },
		{ "NOW", .right = true },
		{ "GROWTH", .right = true },
		{ .heading = "NOTE" },
	};
	struct changes changes = { stacks, plan, .by_name = HASHMAP_OF(struct tally),
				   .rows_left = plan->limit, .out = out };
	int result = spill_visit(&stacks->spill, &stacks->groups, add_stack, &changes, error);

	if (!result)
		result = spill_visit(&changes.by_name_spill, &changes.by_name, join_sides, &changes,
				     error);
	if (!result && changes.name.length)
		result = rank_name(&changes, error);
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
	buffer_free(&changes.name);
	buffer_free(&changes.key);
	return result;
}
