#include "top/snapshot_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ui/display.h"
#include "ui/table.h"
#include "view/text/call_trees.h"

const char *const top_order_names[ORDER_COUNT] = { "self", "total", "function", "process" };

static const struct function_amounts *amounts_of(const struct hashmap *functions, uint32_t id)
{
	return hashmap_value(functions, id);
}

static struct text function_of(const struct hashmap *functions, uint32_t id)
{
	struct text key = hashmap_key(functions, id);

	text_cut(&key, '\0');
	return text_cut(&key, '\0');
}

struct text snapshot_text_function(const struct top_snapshot *snapshot, uint32_t id)
{
	return function_of(&snapshot->functions, id);
}

static int by_total(const struct hashmap *functions, uint32_t a, uint32_t b)
{
	uint64_t of_a = amounts_of(functions, a)->total, of_b = amounts_of(functions, b)->total;

	return (of_a < of_b) - (of_a > of_b);
}

static int by_self(const struct hashmap *functions, uint32_t a, uint32_t b)
{
	uint64_t of_a = amounts_of(functions, a)->self, of_b = amounts_of(functions, b)->self;

	return (of_a < of_b) - (of_a > of_b) ?: by_total(functions, a, b);
}

static int by_function(const struct hashmap *functions, uint32_t a, uint32_t b)
{
	return text_compare(function_of(functions, a), function_of(functions, b));
}

static int by_process(const struct hashmap *functions, uint32_t a, uint32_t b)
{
	return strcmp(hashmap_key(functions, a).bytes, hashmap_key(functions, b).bytes) ?:
		       by_self(functions, a, b);
}

static bool passes(struct text key, const char *filter)
{
	/* Each of its parts ends with a NUL. */
	while (filter && key.length)
		if (strcasestr(text_cut(&key, '\0').bytes, filter))
			return true;
	return !filter;
}

uint32_t *snapshot_text_choose(const struct top_snapshot *snapshot, const struct top_choice *choice,
			       size_t *count)
{
	static ranking_order *const orders[ORDER_COUNT] = { by_self, by_total, by_function,
							    by_process };
	const struct hashmap *functions = &snapshot->functions;
	uint32_t *ids = ranking_sort(functions, orders[choice->order], ranking_by_key);

	*count = 0;
	for (size_t i = 0; i < functions->count; i++)
		if (passes(hashmap_key(functions, ids[i]), choice->filter))
			ids[(*count)++] = ids[i];
	return ids;
}

void snapshot_text_print_heading(const struct top_snapshot *snapshot, const char *event, FILE *out)
{
	char safe[128];

	display_copy(text_of(event), safe, sizeof(safe));
	fprintf(out, "%s: %" PRIu64 " samples of %s in %s", clock_date(snapshot->wall_ns).string,
		snapshot->samples, safe, clock_duration(snapshot->length_ns).string);
	if (snapshot->lost_samples > 0)
		fprintf(out, ", and %" PRId64 " lost", snapshot->lost_samples);
	fputc('\n', out);
}

static void print_callers(const struct top_snapshot *snapshot, const char *function, size_t fits_in,
			  FILE *out)
{
	struct callers callers;

	callers_init(&callers, function, CALL_TREES_DEFAULT_DEPTH);
	for (size_t id = 0; id < snapshot->stacks.count; id++)
		callers_add(&callers, hashmap_key(&snapshot->stacks, id),
			    ranking_totals(&snapshot->stacks, id)->weight);
	call_trees_print(&callers, &snapshot->meter, fits_in, out);
	callers_free(&callers);
}

void snapshot_text_print(const struct top_snapshot *snapshot, const struct top_choice *choice,
			 size_t limit, size_t fits_in, FILE *out)
{
	const struct meter *meter = &snapshot->meter;
	const struct table_column columns[] = {
		{ "SELF", .right = true },
		{ "TOTAL", .right = true },
		{ meter_is_time(meter) ? "TIME" : "SAMPLES", .right = true },
		{ .heading = "PROCESS" },
		{ "FUNCTION", .elastic = true },
		{ "FILE", .elastic = true },
	};
	struct table table;
	uint32_t *ids;
	size_t count;

	if (choice->function) {
		print_callers(snapshot, choice->function, fits_in, out);
		return;
	}
	ids = snapshot_text_choose(snapshot, choice, &count);
	table_init(&table, columns, COUNT_OF(columns));
	table.fits_in = fits_in;
	for (size_t i = 0; i < MIN(count, limit); i++) {
		const struct function_amounts *amounts = amounts_of(&snapshot->functions, ids[i]);
		struct text key = hashmap_key(&snapshot->functions, ids[i]);

		table_printf(&table, "%.1f%%", 100 * (double)amounts->self / (double)meter->total);
		table_printf(&table, "%.1f%%", 100 * (double)amounts->total / (double)meter->total);
		table_printf(&table, "%s",
			     amounts->self ? meter_format(meter, amounts->self).string : "");
		for (int part = 0; part < 3; part++)
			table_add(&table, text_cut(&key, '\0'));
	}
	table_finish(&table, out);
	free(ids);
}
