#include "watch/placement.h"

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"

#define LONGEST_RUSH_NS (400 * MILLISECOND_NS)

/* Two perfs starting on one CPU would take twice as long to the first sample. */
static const int nice_values[] = {
	[ROLE_WORKER] = 0,    [ROLE_TRACKER] = -5,   [ROLE_EARLY_TRACKER] = -5,
	[ROLE_SAMPLER] = -20, [ROLE_STARTING] = -20, [ROLE_URGENT] = -20,
};

static bool is_cornered(const struct placement *placement)
{
	cpu_set_t healthy = cpus_without(&placement->allowed, &placement->starved);

	return !CPU_COUNT(&healthy);
}

cpu_set_t placement_cpus(const struct placement *placement, enum role role)
{
	cpu_set_t cpus = cpus_without(&placement->allowed, &placement->watched);

	if (!CPU_COUNT(&cpus) || role == ROLE_EARLY_TRACKER)
		cpus = cpus_without(&placement->allowed, &placement->starved);
	return CPU_COUNT(&cpus) ? cpus : placement->allowed;
}

static void move(const struct placement *placement, pid_t pid, enum role role)
{
	cpu_set_t cpus = placement_cpus(placement, role);

	/* The spare CPUs may all have gone offline. */
	if (sched_setaffinity(pid, sizeof(cpus), &cpus) < 0)
		sched_setaffinity(pid, sizeof(cpus), &placement->allowed);
}

void placement_init(struct placement *placement, const cpu_set_t *watched)
{
	int64_t paranoid;

	*placement = (struct placement){ .watched = *watched, .priority = priority_raise() };
	if (sched_getaffinity(0, sizeof(placement->allowed), &placement->allowed) < 0)
		placement->allowed = *watched;
	placement->perf_needs_no_file_capabilities =
		priority_has_capability(CAP_PERFMON) ||
		(file_read_int("/proc/sys/kernel/perf_event_paranoid", &paranoid) && paranoid <= 0);
	move(placement, 0, ROLE_URGENT);
}

int64_t placement_rush_ns(const struct placement *placement, int64_t threshold_ns)
{
	cpu_set_t spare = cpus_without(&placement->allowed, &placement->watched);

	return CPU_COUNT(&spare) ? LONGEST_RUSH_NS : MIN(LONGEST_RUSH_NS, threshold_ns / 2);
}

/* 0 is normal. A nice value counts only within a cgroup or autogroup, so it is no way to hurry. */
static int realtime_priority(const struct placement *placement, enum role role)
{
	if (role == ROLE_URGENT || (role != ROLE_WORKER && is_cornered(placement)))
		return placement->priority;
	return role == ROLE_STARTING ? MIN(placement->priority, 1) : 0;
}

void placement_apply(const struct placement *placement, pid_t pid, enum role role)
{
	int priority = realtime_priority(placement, role);

	/* Move first: a child that dropped our priority on a starved CPU would never get to. */
	move(placement, pid, role);
	if (!priority || priority_set_realtime(pid, priority) < 0)
		priority_set_normal(pid, nice_values[role]);
}

void placement_settle_perf(const struct placement *placement, enum role role)
{
	placement_apply(placement, 0, role);

	/* Without the filter perf is slow to start, but it does start. */
	priority_forbid_moving(placement->perf_needs_no_file_capabilities);
}
