#include "trace/quotas.h"

#include "sys/cgroup.h"
#include "sys/clock.h"

#define MOST_NESTED_LIMITS 16

static struct spending spending_in(const struct trace_index *index, const struct time_limit *limit,
				   struct time_range time, int periods)
{
	const struct session_trace *trace = index->trace;
	struct spending spending = { limit, .time = time };
	int64_t total_ns = 0, longest_ns = 0;

	for (size_t number = 0; number < index->threads.count; number++) {
		int tid = trace_index_tid(index, number);
		int64_t ns = trace_index_ran_ns(index, tid, time, -1);

		if (!ns || !cgroup_is_within(text_of(trace->cgroup_of(trace->context, tid)),
					     text_of(limit->cgroup)))
			continue;
		total_ns += ns;
		if (ns > longest_ns) {
			longest_ns = ns;
			spending.spender = tid;
		}
	}
	spending.part = (double)total_ns / ((double)limit->quota_us * MICROSECOND_NS * periods);
	return spending;
}

/* What a cgroup runs over its quota is taken from its next periods, so those count together. */
static struct spending spending_of(const struct trace_index *index, const struct time_limit *limit,
				   int64_t from_ns, int64_t renewed_ns)
{
	int64_t period_ns = limit->period_us * MICROSECOND_NS;
	int64_t start_ns = (renewed_ns - from_ns > period_ns ? from_ns : renewed_ns) - period_ns;
	struct spending one =
		spending_in(index, limit, (struct time_range){ start_ns, renewed_ns }, 1);
	struct spending two = spending_in(
		index, limit, (struct time_range){ start_ns - period_ns, renewed_ns }, 2);

	return two.part > one.part ? two : one;
}

struct spending quotas_find_spending(const struct trace_index *index, int tid, int64_t from_ns,
				     int64_t renewed_ns)
{
	const struct session_trace *trace = index->trace;
	struct text cgroup = text_of(trace->cgroup_of(trace->context, tid));
	struct spending most = { 0 };

	for (int nested = 0; nested < MOST_NESTED_LIMITS && cgroup.length > 1; nested++) {
		const struct time_limit *limit = trace->quota_of(trace->context, cgroup);
		struct spending spending;

		if (!limit || limit->quota_us <= 0 || limit->period_us <= 0)
			break;
		spending = spending_of(index, limit, from_ns, renewed_ns);
		if (!most.limit || spending.part > most.part)
			most = spending;
		cgroup = cgroup_parent(text_of(limit->cgroup));
	}
	return most;
}
