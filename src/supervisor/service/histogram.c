#include "supervisor/service/histogram.h"

#include <inttypes.h>
#include <stdio.h>

#include "sys/clock.h"
#include "sys/memory.h"
#include "ui/log.h"

#define BAR "########################################"

int64_t histogram_bound_ns(int bucket)
{
	static const int steps[] = { 1, 2, 5 };
	int64_t bound_ns = 10 * MICROSECOND_NS * steps[bucket % 3];

	for (int decade = bucket / 3; decade; decade--)
		bound_ns *= 10;
	return bucket < HISTOGRAM_BUCKETS - 1 ? bound_ns : NEVER_NS;
}

void histogram_add_microseconds(struct histogram *histogram)
{
	histogram->by_microsecond =
		memory_share(HISTOGRAM_MICROSECONDS, sizeof(*histogram->by_microsecond));
}

void histogram_add(struct histogram *histogram, int64_t late_ns)
{
	int bucket = 0;

	while (late_ns > histogram_bound_ns(bucket))
		bucket++;
	histogram->counts[bucket]++;
	histogram->sum_ns += late_ns;
	if (late_ns > histogram->worst_ns)
		histogram->worst_ns = late_ns;
	if (!histogram->beats || late_ns < histogram->least_ns)
		histogram->least_ns = late_ns;
	if (histogram->by_microsecond && late_ns <= HISTOGRAM_MICROSECONDS * MICROSECOND_NS)
		histogram->by_microsecond[MAX(late_ns - 1, 0) / MICROSECOND_NS]++;
	histogram->beats++;
}

static void print_bucket(const char *relation, const char *bound, int64_t count, int64_t total)
{
	char line[160];

	if (!count)
		return;
	snprintf(line, sizeof(line), "  %5s %7s %10" PRId64 " %.*s", relation, bound, count,
		 1 + (int)(MIN(count, total) * (int64_t)(sizeof(BAR) - 2) / total), BAR);
	log_write(LOG_LEVEL_INFO, text_of(line));
}

/* cyclictest's figures, in its unit. */
static void print_in_microseconds(const struct histogram *histogram, int64_t total)
{
	char words[160];

	snprintf(words, sizeof(words), "  min %.1f us, mean %.1f us, max %.1f us",
		 (double)histogram->least_ns / MICROSECOND_NS,
		 (double)histogram->sum_ns / (double)total / MICROSECOND_NS,
		 (double)histogram->worst_ns / MICROSECOND_NS);
	log_write(LOG_LEVEL_INFO, text_of(words));
	for (int us = 0; us < HISTOGRAM_MICROSECONDS; us++) {
		snprintf(words, sizeof(words), "%d us", us + 1);
		print_bucket("up to", words, histogram->by_microsecond[us], total);
	}
}

void histogram_print(const struct histogram *histogram, int cpu)
{
	int64_t total = histogram->beats;
	int64_t printed_ns =
		histogram->by_microsecond ? HISTOGRAM_MICROSECONDS * MICROSECOND_NS : 0;
	char line[160];

	snprintf(line, sizeof(line), "heartbeat lateness on cpu %d: %" PRId64 " beats%s%s", cpu,
		 total, total ? ", the worst " : "",
		 total ? clock_duration(histogram->worst_ns).string : "");
	log_write(LOG_LEVEL_INFO, text_of(line));
	if (total && printed_ns)
		print_in_microseconds(histogram, total);
	for (int bucket = 0; total && bucket < HISTOGRAM_BUCKETS; bucket++) {
		bool last = bucket == HISTOGRAM_BUCKETS - 1;

		if (histogram_bound_ns(bucket) > printed_ns)
			print_bucket(last ? "over" : "up to",
				     clock_duration(histogram_bound_ns(bucket - last)).string,
				     histogram->counts[bucket], total);
	}
}
