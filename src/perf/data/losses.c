#include "perf/data/losses.h"

#include <sys/param.h>

/* In the misc of a PERF_RECORD_LOST_SAMPLES. */
#define DROPPED_BY_BPF (1 << 15)

/* So that sums cannot overflow. */
#define MOST (INT64_MAX / 16)

bool losses_told_by(const struct record *record)
{
	return record->header.type == PERF_RECORD_LOST ||
	       (record->header.type == PERF_RECORD_LOST_SAMPLES &&
		!(record->header.misc & DROPPED_BY_BPF));
}

void losses_add(struct losses *losses, uint32_t type, int64_t time_ns, uint64_t count)
{
	int64_t *sum = type == PERF_RECORD_LOST ? &losses->ring :
		       time_ns > 0		? &losses->hardware :
						  &losses->summary;

	*sum += (int64_t)MIN(count, (uint64_t)(MOST - *sum));
}

void losses_add_record(struct losses *losses, const struct record *record)
{
	/* A PERF_RECORD_LOST starts with the id of an event. */
	size_t at = sizeof(record->header) +
		    (record->header.type == PERF_RECORD_LOST ? sizeof(uint64_t) : 0);
	uint64_t count;

	if (!losses_told_by(record) || record->whole.length < at + sizeof(count))
		return;
	memcpy(&count, record->whole.bytes + at, sizeof(count));
	losses_add(losses, record->header.type, record->time_ns, count);
}

int64_t losses_total(const struct losses *losses)
{
	return losses->hardware + MAX(losses->ring, losses->summary);
}
