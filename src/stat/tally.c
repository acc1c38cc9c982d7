#include "stat/tally.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile/event.h"

#define SOURCES_MAX 500000
#define NAME_BYTES 512

/* The most that rounded percentages of one whole add up to. */
#define WHOLE_PERCENT 100.5

static const char *const hybrid_pmus[] = { "cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv",
					   "apple_" };

struct mean {
	double sum;
	double weight;
};

/* One counter in one row. */
struct cell {
	int parts;
	double sum;
	struct mean by_share; /* the parts' values, weighted by the share counted */
	int shares;
	double least_percent;

	unsigned cores; /* the kinds that have the event */
	struct mean total;
	struct mean total_percent;
};

struct row {
	struct cell *cells;
	size_t cell_count;
	size_t cell_capacity;
	int64_t last_interval;
	struct mean kernel_stats[PRESSURE_MS + 1];
};

/* One place, cgroup and event of perf's output, which has one line in each interval. */
struct source {
	uint32_t row;
	uint32_t counter;
	unsigned core; /* the bit of its kind; 0 unless the CPU is hybrid */
	int64_t intervals;
};

void tally_init(struct tally *tally)
{
	*tally = (struct tally){ .counters = HASHMAP_OF(struct counter),
				 .rows = HASHMAP_OF(struct row),
				 .sources = HASHMAP_OF(struct source) };
}

void tally_free(struct tally *tally)
{
	for (size_t i = 0; i < tally->rows.count; i++)
		free(((struct row *)hashmap_value(&tally->rows, i))->cells);
	hashmap_free(&tally->counters);
	hashmap_free(&tally->rows);
	hashmap_free(&tally->sources);
	hashmap_free(&tally->pmus);
}

static void mean_add(struct mean *mean, double value, double weight)
{
	if (isnan(value))
		return;
	mean->sum += value * weight;
	mean->weight += weight;
}

static double mean_of(struct mean mean)
{
	return mean.weight > 0 ? mean.sum / mean.weight : NAN;
}

static double sum_of(struct mean mean)
{
	return mean.weight > 0 ? mean.sum : NAN;
}

static bool is_hybrid(struct text event)
{
	for (size_t i = 0; i < COUNT_OF(hybrid_pmus); i++)
		if (text_starts_with(event, hybrid_pmus[i]))
			return text_contains(event, "/");
	return false;
}

static unsigned core_bit(struct tally *tally, struct text event)
{
	if (!is_hybrid(event))
		return 0;
	return 1U << hashmap_add(&tally->pmus, text_cut(&event, '/')) %
			     (CHAR_BIT * sizeof(unsigned));
}

/* "cpu_atom/cycles/u" and "cpu_atom/cycles:u/" become "cycles:u"; "cs [software]" becomes "cs". */
static void name_counter(struct text event, struct buffer *name)
{
	if (text_ends_with(event, " [software]") || text_ends_with(event, " [tracepoint]"))
		event = text_word(&event);
	if (is_hybrid(event)) {
		text_cut(&event, '/');
		buffer_append(name, text_cut(&event, '/'));
		if (event.length)
			buffer_append_byte(name, ':');
	}
	buffer_append(name, event);
}

/* Looks past the PMU, as in "uncore_imc_0/data_read/" or "data_read [uncore_imc_0]". */
static enum quantity quantity_of_event(struct text name)
{
	struct text event = text_word(&name);
	enum quantity quantity = quantity_of(text_basename(event_plain_name(event)));

	/* These happen only in the kernel, so the 0 of user mode is no measurement. */
	if ((quantity == SWITCHES || quantity == MIGRATIONS) && text_ends_with(event, ":u"))
		return NO_QUANTITY;
	return quantity;
}

static struct counter *counter_at(const struct tally *tally, size_t id)
{
	return hashmap_value(&tally->counters, id);
}

/* One counter supplies each quantity: plain "cycles", or else the first of "cycles:u", ":k"... */
static void bind_quantity(struct tally *tally, uint32_t id, enum quantity quantity)
{
	bool plain = quantity_of(hashmap_key(&tally->counters, id)) == quantity;

	for (uint32_t other = 0; quantity && !quantity_is_sum(quantity) && other < id; other++) {
		if (counter_at(tally, other)->quantity != quantity)
			continue;
		if (!plain || quantity_of(hashmap_key(&tally->counters, other)))
			return;
		counter_at(tally, other)->quantity = NO_QUANTITY;
	}
	counter_at(tally, id)->quantity = quantity;
}

static uint32_t find_counter(struct tally *tally, const struct stat_line *line, bool metric)
{
	size_t known = tally->counters.count;
	struct buffer name = { 0 };
	enum quantity quantity;
	uint32_t id;

	name_counter(line->event, &name);
	id = hashmap_add(&tally->counters, buffer_text(&name));
	if (id == known) {
		struct counter *counter = counter_at(tally, id);

		quantity = quantity_of_event(buffer_text(&name));
		counter->metric = metric;
		counter->scale = quantity_scale(quantity, line->unit);
		text_copy(line->unit, counter->unit, sizeof(counter->unit));
		bind_quantity(tally, id, isnan(counter->scale) ? NO_QUANTITY : quantity);
	}
	buffer_free(&name);
	return id;
}

/* The key is "PLACE\nCGROUP\nEVENT", as no field has a newline. The first two are the row's key. */
static struct source *find_source(struct tally *tally, const struct stat_line *line, bool metric,
				  struct error *error)
{
	size_t row_length = line->place.length + 1 + line->cgroup.length;
	size_t known = tally->sources.count;
	char key[4 * NAME_BYTES];
	struct source *source;

	if (row_length + 1 + line->event.length >= sizeof(key)) {
		error_set(error, "its names are longer than %zu bytes", sizeof(key));
		return NULL;
	}
	snprintf(key, sizeof(key), "%.*s\n%.*s\n%.*s", TEXT_ARGS(line->place),
		 TEXT_ARGS(line->cgroup), TEXT_ARGS(line->event));
	source = hashmap_entry(&tally->sources, text_of(key));
	if (tally->sources.count == known)
		return source;
	source->row = hashmap_add(&tally->rows, (struct text){ key, row_length });
	source->counter = find_counter(tally, line, metric);
	source->core = core_bit(tally, line->event);
	if (tally->counters.count <= TALLY_COUNTERS_MAX && tally->rows.count <= TALLY_ROWS_MAX &&
	    tally->sources.count <= SOURCES_MAX)
		return source;
	error_set(error, "there are more than %d events, %d rows or %d counts in an interval; %s",
		  TALLY_COUNTERS_MAX, TALLY_ROWS_MAX, SOURCES_MAX, "count fewer at a time");
	return NULL;
}

static void cell_add(struct cell *cell, const struct stat_line *line)
{
	double percent = line->counted_percent;

	/* Without a value, 100% means that the event was never enabled; 0%, that it never ran. */
	if (!isnan(percent) && (!isnan(line->value) || percent == 0)) {
		if (!cell->shares++ || percent < cell->least_percent)
			cell->least_percent = percent;
		mean_add(&cell->by_share, line->value, percent);
	}
	if (!isnan(line->value)) {
		cell->parts++;
		cell->sum += line->value;
	}
}

static int add_count(struct tally *tally, const struct stat_line *line, bool metric,
		     struct error *error)
{
	struct source *source = find_source(tally, line, metric, error);
	struct row *row;

	if (!source)
		return -1;
	/* An event in two groups is printed twice. A metric may repeat, for each kind of core. */
	if (source->intervals > tally->interval && !metric) {
		tally->repeats++;
		return 0;
	}
	source->intervals = tally->interval + 1;
	row = hashmap_value(&tally->rows, source->row);
	row->last_interval = tally->interval;
	while (row->cell_count <= source->counter)
		(void)MEMORY_PUSH(row->cells, row->cell_count, row->cell_capacity);
	counter_at(tally, source->counter)->supported |= !line->unsupported;
	if (!line->unsupported)
		row->cells[source->counter].cores |= source->core;
	cell_add(&row->cells[source->counter], line);
	return 0;
}

/* "%  tma_retiring" and "percent of slots  retiring" are percentages; a bare name may not be. */
static int add_metric(struct tally *tally, const struct stat_line *line, struct error *error)
{
	struct stat_line metric = *line;
	struct text rest = line->metric;
	enum quantity quantity;

	while (rest.length)
		metric.event = text_word(&rest);
	quantity = quantity_of(metric.event);
	if (!quantity_is_topdown(quantity) || metric.event.length == line->metric.length)
		return 0;
	metric.unit = TEXT("%");
	metric.value = line->metric_value;
	metric.counted_percent = NAN;
	return add_count(tally, &metric, true, error);
}

int tally_add(struct tally *tally, const struct stat_line *line, struct error *error)
{
	/* By default perf counts cpu-clock for CPUs, and task-clock for threads. */
	tally->watches_cpus |= text_is(line->event, "cpu-clock");
	if (line->event.length && add_count(tally, line, false, error) < 0)
		return -1;
	return line->metric.length ? add_metric(tally, line, error) : 0;
}

/*
 * A thread runs on one kind of core at a time, and perf scales each kind's count up to the thread's
 * whole time. Their sum would count that time twice.
 */
static struct count cell_count(const struct tally *tally, const struct cell *cell, bool metric)
{
	struct count count = { cell->parts ? cell->sum : NAN,
			       cell->shares ? cell->least_percent : NAN, cell->cores };

	if (metric && cell->parts)
		count.value /= cell->parts;
	else if (cell->shares > 1 && !tally->watches_cpus && cell->by_share.weight > 0 &&
		 cell->by_share.weight <= WHOLE_PERCENT)
		count = (struct count){ mean_of(cell->by_share),
					cell->by_share.weight < 100 ? cell->by_share.weight : 100,
					cell->cores };
	return count;
}

static void begin_result(const struct tally *tally, size_t row, double seconds,
			 struct result *result)
{
	result->cgroup = hashmap_key(&tally->rows, row);
	result->place = text_cut(&result->cgroup, '\n');
	result->counted_percent = NAN;
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		result->values[i] = NAN;
	result->values[SECONDS] = seconds;
	for (size_t i = 0; i < tally->counters.count; i++)
		result->counts[i] = (struct count){ NAN, NAN, 0 };
}

static void finish_result(const struct tally *tally, struct result *result)
{
	unsigned cores[QUANTITY_COUNT] = { 0 };

	for (size_t i = 0; i < tally->counters.count; i++) {
		const struct counter *counter = counter_at(tally, i);
		const struct count *count = &result->counts[i];
		double *value = &result->values[counter->quantity];

		if (isnan(result->counted_percent) ||
		    count->counted_percent < result->counted_percent)
			result->counted_percent = count->counted_percent;
		if (counter->quantity && !isnan(count->value))
			*value = (isnan(*value) ? 0 : *value) + count->value * counter->scale;
		cores[counter->quantity] |= count->cores;
	}
	quantity_derive(result->values, cores);
}

static void close_row(struct tally *tally, struct row *row, struct result *result)
{
	double weight = result->values[SECONDS] > 0 ? result->values[SECONDS] : 1;

	for (size_t i = 0; i < row->cell_count; i++) {
		struct cell *cell = &row->cells[i];
		bool metric = counter_at(tally, i)->metric;

		result->counts[i] = cell_count(tally, cell, metric);
		mean_add(&cell->total, result->counts[i].value, metric ? weight : 1);
		mean_add(&cell->total_percent, result->counts[i].counted_percent, weight);
		*cell = (struct cell){ .cores = cell->cores,
				       .total = cell->total,
				       .total_percent = cell->total_percent };
	}
	for (int i = BUSY_MS; i <= PRESSURE_MS; i++)
		mean_add(&row->kernel_stats[i], result->values[i], 1);
	finish_result(tally, result);
}

void tally_close(struct tally *tally, double seconds, const struct tally_listener *listener)
{
	struct result result;

	for (size_t i = 0; i < tally->rows.count; i++) {
		struct row *row = hashmap_value(&tally->rows, i);

		if (row->last_interval != tally->interval)
			continue;
		begin_result(tally, i, seconds, &result);
		if (listener->complete)
			listener->complete(listener->state, &result);
		close_row(tally, row, &result);
		if (listener->show)
			listener->show(listener->state, &result);
	}
	tally->total_seconds += seconds;
	tally->interval++;
}

void tally_total(const struct tally *tally, size_t id, struct result *result)
{
	const struct row *row = hashmap_value(&tally->rows, id);

	begin_result(tally, id, tally->total_seconds, result);
	for (size_t i = 0; i < row->cell_count; i++) {
		const struct cell *cell = &row->cells[i];

		result->counts[i].value =
			counter_at(tally, i)->metric ? mean_of(cell->total) : sum_of(cell->total);
		result->counts[i].counted_percent = mean_of(cell->total_percent);
		result->counts[i].cores = cell->cores;
	}
	for (int i = BUSY_MS; i <= PRESSURE_MS; i++)
		result->values[i] = sum_of(row->kernel_stats[i]);
	finish_result(tally, result);
}

void tally_possible(const struct tally *tally, double values[QUANTITY_COUNT])
{
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		values[i] = NAN;
	values[SECONDS] = 1;
	for (size_t i = 0; i < tally->counters.count; i++)
		if (counter_at(tally, i)->quantity && counter_at(tally, i)->supported)
			values[counter_at(tally, i)->quantity] = 1;
	quantity_derive(values, (unsigned[QUANTITY_COUNT]){ 0 });
}
