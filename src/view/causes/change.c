#include "view/causes/change.h"

#include <stdlib.h>

#include "tally/chance.h"

/* On each side. */
#define CHANCE 0.025

/*
 * If nothing has changed, each burst is the later watch's by that watch's part of the seen time.
 * Bursts of unequal cost count as fewer of equal cost.
 */
static bool is_within_chance(const struct cause_row *before, const struct cause_row *now,
			     double part_now)
{
	double total_ns = (double)before->total_ns + (double)now->total_ns;
	double squares = before->burst_squares + now->burst_squares;
	double bursts = squares > 0 ? total_ns * total_ns / squares : before->bursts + now->bursts;

	return chance_of_hits(squares > 0 ? bursts * (double)now->total_ns / total_ns : now->bursts,
			      bursts, part_now) >= CHANCE;
}

static struct cause_change compare(const struct watch_causes *before,
				   const struct watch_causes *now, struct text key)
{
	static const struct cause_row none;
	const uint32_t old_id = hashmap_find(&before->rows.rows, key);
	const uint32_t new_id = hashmap_find(&now->rows.rows, key);
	const double old_ns = (double)before->seen_ns, new_ns = (double)now->seen_ns;
	struct cause_change change = {
		.before = old_id == HASHMAP_ABSENT ? NULL : cause_row_at(&before->rows, old_id),
		.now = new_id == HASHMAP_ABSENT ? NULL : cause_row_at(&now->rows, new_id),
	};
	const struct cause_row *old_row = change.before ?: &none, *new_row = change.now ?: &none;

	change.difference = (double)new_row->total_ns / new_ns - (double)old_row->total_ns / old_ns;
	change.within_chance = is_within_chance(old_row, new_row, new_ns / (old_ns + new_ns));
	change.name = !change.now	    ? "gone" :
		      !change.before	    ? "new" :
		      change.difference < 0 ? "better" :
		      change.difference > 0 ? "worse" :
					      "same";
	return change;
}

static int greatest_first(const void *left, const void *right)
{
	const struct cause_change *a = left, *b = right;
	double a_size = MAX(a->difference, -a->difference),
	       b_size = MAX(b->difference, -b->difference);

	if (a->within_chance != b->within_chance)
		return a->within_chance - b->within_chance;
	return (a_size < b_size) - (a_size > b_size);
}

struct cause_change *cause_changes(const struct watch_causes *before,
				   const struct watch_causes *now, size_t *count)
{
	const struct hashmap *old_rows = &before->rows.rows, *new_rows = &now->rows.rows;
	struct cause_change *changes =
		memory_alloc(old_rows->count + new_rows->count + 1, sizeof(*changes));

	*count = 0;
	for (size_t id = 0; id < new_rows->count; id++)
		changes[(*count)++] = compare(before, now, hashmap_key(new_rows, id));
	for (size_t id = 0; id < old_rows->count; id++)
		if (hashmap_find(new_rows, hashmap_key(old_rows, id)) == HASHMAP_ABSENT)
			changes[(*count)++] = compare(before, now, hashmap_key(old_rows, id));
	qsort(changes, *count, sizeof(*changes), greatest_first);
	return changes;
}
