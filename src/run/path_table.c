#include "run/path_table.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "ui/table.h"

#define THREADS_SHOWN 5
#define PLACES_SHOWN 3

/* What has less than this part of the path gets no row of its own. */
#define SMALLEST_PART 100

struct listing {
	const struct hashmap *places;
	uint32_t *order;
	uint64_t wall_ns;
	struct table table;
};

static struct text thread_of(const struct hashmap *places, size_t id)
{
	struct text key = hashmap_key(places, id);

	return text_cut(&key, '\0');
}

static void add_row(struct listing *listing, uint64_t ns, struct text thread, struct text state,
		    struct text function)
{
	table_printf(&listing->table, "%s", clock_duration((int64_t)ns).string);
	table_printf(&listing->table, "%.1f%%", 100 * (double)ns / (double)listing->wall_ns);
	table_add(&listing->table, thread);
	table_add(&listing->table, state);
	table_add(&listing->table, function);
}

static void add_thread(struct listing *listing, struct text thread, uint64_t left_ns)
{
	const struct hashmap *places = listing->places;

	for (size_t i = 0, shown = 0; i < places->count && shown < PLACES_SHOWN; i++) {
		const uint64_t ns = ranking_totals(places, listing->order[i])->weight;
		struct text key = hashmap_key(places, listing->order[i]), state;

		if (!text_equal(text_cut(&key, '\0'), thread) ||
		    ns <= listing->wall_ns / SMALLEST_PART)
			continue;
		state = text_cut(&key, '\0');
		add_row(listing, ns, thread, state, key);
		left_ns -= ns;
		shown++;
	}
	if (left_ns)
		add_row(listing, left_ns, thread, TEXT(""), TEXT("(the rest)"));
}

void path_table_print(const struct critical_path *path, FILE *out)
{
	static const struct table_column columns[] = {
		{ "CRITICAL", .right = true },	 { "SHARE", .right = true },
		{ .heading = "THREAD" },	 { .heading = "STATE" },
		{ "FUNCTION", .elastic = true },
	};
	struct listing listing = { .places = &path->places };
	struct hashmap threads = { 0 };
	uint64_t left_ns;
	uint32_t *order;

	for (size_t id = 0; id < path->places.count; id++)
		listing.wall_ns += ranking_totals(&path->places, id)->weight;
	if (!listing.wall_ns)
		return;
	for (size_t id = 0; id < path->places.count; id++)
		ranking_add(&threads, thread_of(&path->places, id),
			    *ranking_totals(&path->places, id));
	listing.order = ranking_sort(&path->places, ranking_by_weight, NULL);
	order = ranking_sort(&threads, ranking_by_weight, NULL);
	left_ns = listing.wall_ns;
	table_init(&listing.table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(threads.count, THREADS_SHOWN); i++) {
		const uint64_t ns = ranking_totals(&threads, order[i])->weight;

		if (ns <= listing.wall_ns / SMALLEST_PART)
			break;
		add_thread(&listing, hashmap_key(&threads, order[i]), ns);
		left_ns -= ns;
	}
	if (left_ns)
		add_row(&listing, left_ns, TEXT("(others)"), TEXT(""), TEXT(""));
	fputc('\n', out);
	table_finish(&listing.table, out);
	hashmap_free(&threads);
	free(listing.order);
	free(order);
}
