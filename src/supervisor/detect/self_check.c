#include "supervisor/detect/self_check.h"

#include "sys/clock.h"

/* A hypervisor or firmware takes whole machines away for less than this. */
#define SHORTEST_FREEZE_NS (20 * MILLISECOND_NS)

/* A normal task of ours holds a CPU for a few time slices at most. */
#define LONGEST_OWN_WORK_NS (50 * MILLISECOND_NS)

/* So many may queue up behind a task of ours in that time. */
#define MOST_BYSTANDERS 8

/* Idle time comes in ticks of 10 ms. */
#define SHORTEST_MEASURED_NS (50 * MILLISECOND_NS)

static int64_t searched_ns(const struct stall *stall, const struct absence *absence)
{
	if (absence->search.cpu != stall->cpu)
		return 0;
	return MIN(stall->end_ns, absence->search.end_ns) -
	       MAX(stall->start_ns, absence->search.end_ns - absence->search.ran_ns);
}

bool self_check_was_absent(const struct stall *stall, const struct absence *absence,
			   const struct growth *growth)
{
	int64_t half_ns = (stall->end_ns - stall->start_ns) / 2;

	if (absence->continued_ns >= stall->start_ns + half_ns)
		return true;

	/* Or each search would cause the stall that calls for the next. */
	if (searched_ns(stall, absence) > half_ns)
		return true;

	/* The freezer sends no signal. But unlike a hog, it does not leave us on a run queue. */
	return absence->overslept_ns >= SHORTEST_FREEZE_NS && growth->queued_ns >= 0 &&
	       growth->queued_ns < absence->overslept_ns / 2 && growth->load.steal_ns < half_ns;
}

bool self_check_held_ourselves_up(const struct stall *stall, const struct snapshot *snapshot,
				  const struct growth *growth)
{
	int64_t length_ns = stall->end_ns - stall->start_ns;
	const struct cpu_load *load = &growth->load;

	if (snapshot_has_realtime(snapshot))
		return false;
	if (growth->throttles > 0)
		return true;

	/* The count lags by a quota period. Only a quota keeps a runnable task off an idle CPU. */
	if (snapshot->heartbeat_waiting && length_ns >= SHORTEST_MEASURED_NS &&
	    load->window_ns >= length_ns / 2 && load->window_ns - load->idle_ns < length_ns / 3)
		return true;
	return snapshot->ours_running && !snapshot->runnable && length_ns < LONGEST_OWN_WORK_NS;
}

bool self_check_may_be_ours(const struct snapshot *snapshot)
{
	return snapshot->ours_running && !snapshot_has_realtime(snapshot) &&
	       snapshot->runnable <= MOST_BYSTANDERS;
}

bool self_check_has_lapsed(int64_t late_ns, int64_t threshold_ns)
{
	return late_ns > threshold_ns + LONGEST_OWN_WORK_NS;
}
