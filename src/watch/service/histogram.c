#include "watch/service/histogram.h"

#include <inttypes.h>
#include <stdio.h>

#include "sys/clock.h"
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

void histogram_add(struct histogram *histogram, int64_t late_ns)
{
	int bucket = 0;

	while (late_ns > histogram_bound_ns(bucket))
		bucket++;
	histogram->counts[bucket]++;
	histogram->sum_ns += late_ns;
	if (late_ns > histogram->worst_ns)
		histogram->worst_ns = late_ns;
}

void histogram_print(const struct histogram *histogram, int cpu)
{
	int64_t counts[HISTOGRAM_BUCKETS];
	int64_t total = 0;
	char line[160];

	for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
		total += counts[bucket] = histogram->counts[bucket];
	snprintf(line, sizeof(line), "heartbeat lateness on cpu %d: %" PRId64 " beats%s%s", cpu,
		 total, total ? ", the worst " : "",
		 total ? clock_duration(histogram->worst_ns).string : "");
	log_write(LOG_LEVEL_INFO, text_of(line));

	for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
		bool last = bucket == HISTOGRAM_BUCKETS - 1;

		if (!counts[bucket])
			continue;
		snprintf(line, sizeof(line), "  %5s %7s %10" PRId64 " %.*s",
			 last ? "over" : "up to",
			 clock_duration(histogram_bound_ns(bucket - last)).string, counts[bucket],
			 1 + (int)(counts[bucket] * (int64_t)(sizeof(BAR) - 2) / total), BAR);
		log_write(LOG_LEVEL_INFO, text_of(line));
	}
}
