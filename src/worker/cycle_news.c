#include "worker/cycle_news.h"

#include <inttypes.h>

#include "supervisor/service/cycle_table.h"
#include "ui/log.h"
#include "words/cycles.h"

/* The histogram that is written has 8 bars for each doubling. */
#define BUCKETS_IN_A_BAR ((1 << CYCLE_BUCKET_BITS) / 8)

static int64_t percentile_ns(const struct cycle_row *row, int percent)
{
	int64_t total = 0, below = 0;
	size_t bucket = 0;

	for (size_t i = 0; i < CYCLE_BUCKETS; i++)
		total += row->buckets[i];
	if (!total)
		return -1;
	while ((below += row->buckets[bucket]) * 100 < total * percent)
		bucket++;
	return MIN(cycle_bucket_ns(bucket), row->counts.figures.longest_ns);
}

static void append_item(struct buffer *list, int64_t first, int64_t second, int64_t third)
{
	buffer_printf(list, "%s%" PRId64 ":%" PRId64 ":%" PRId64, list->length ? "," : "", first,
		      second, third);
}

static void list_bars(const struct cycle_row *row, struct buffer *list)
{
	for (size_t first = 0; first < CYCLE_BUCKETS; first += BUCKETS_IN_A_BAR) {
		int64_t cycles = 0;

		for (size_t i = first; i < first + BUCKETS_IN_A_BAR; i++)
			cycles += row->buckets[i];
		if (cycles)
			append_item(list, cycles, cycle_bucket_start_ns(first),
				    cycle_bucket_start_ns(first + BUCKETS_IN_A_BAR));
	}
}

static void list_slots(const struct cycle_row *row, struct buffer *list)
{
	size_t used = CYCLE_SLOTS;

	while (used && !row->slots[used - 1].cycles)
		used--;
	for (const struct cycle_slot *slot = row->slots; slot < row->slots + used; slot++)
		append_item(list, slot->cycles, slot->total_ns / MAX(slot->cycles, 1),
			    slot->longest_ns);
}

static void write_times(const struct cycle_row *row, const char *date, struct buffer *lines)
{
	struct buffer bars = { 0 }, slots = { 0 };

	list_bars(row, &bars);
	list_slots(row, &slots);
	if (bars.length && slots.length)
		message_write(lines, date, &cycle_times_form,
			      &(struct cycle_times){ row->counts.figures.thread.tid, row->slot_ns,
						     (char *)buffer_string(&slots),
						     (char *)buffer_string(&bars) });
	buffer_free(&bars);
	buffer_free(&slots);
}

void cycle_news_write(const struct job *job, struct buffer *lines)
{
	static struct cycle_row row;
	struct cycle_figures *figures = &row.counts.figures;
	struct buffer words = { 0 };

	for (size_t i = 0; cycle_table_read(job->cycles_fd, i, &row, sizeof(row)); i++) {
		if (figures->thread.tid < 0)
			continue;
		figures->median_ns = percentile_ns(&row, 50);
		figures->p99_ns = percentile_ns(&row, 99);
		message_write(lines, clock_date(figures->wall_ns).string, &cycle_figures_form,
			      figures);
		write_times(&row, clock_date(figures->wall_ns).string, lines);
		words.length = 0;
		cycles_words_figures(figures, &words);
		if (job->logs_cycles)
			log_info("%s", buffer_string(&words));
	}
	buffer_free(&words);
}
