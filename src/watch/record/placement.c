#include "watch/record/placement.h"

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"

#define LONGEST_RUSH_NS (400 * MILLISECOND_NS)
#define BOLDEST_NICE (-20)

/* A normal task keeps its CPU until the next tick, at HZ=100. */
#define SLICE_NS (10 * MILLISECOND_NS)

static bool has_spare_cpu(const struct placement *placement)
{
	cpu_set_t spare = cpus_without(&placement->allowed, &placement->watched);

	return CPU_COUNT(&spare);
}

static bool is_cornered(const struct placement *placement)
{
	cpu_set_t usable = cpus_without(&placement->allowed, &placement->taken);

	return !CPU_COUNT(&usable);
}

cpu_set_t placement_cpus(const struct placement *placement, enum role role)
{
	cpu_set_t cpus = cpus_without(&placement->allowed, &placement->watched);

	if (!CPU_COUNT(&cpus) || role == ROLE_EARLY_TRACKER)
		cpus = cpus_without(&placement->allowed, &placement->starved);
	if (!CPU_COUNT(&cpus))
		cpus = cpus_without(&placement->allowed, &placement->taken);
	return CPU_COUNT(&cpus) ? cpus : placement->allowed;
}

static void move(const struct placement *placement, pid_t pid, enum role role)
{
	cpu_set_t cpus = placement_cpus(placement, role);

	/* The spare CPUs may all have gone offline. */
	if (sched_setaffinity(pid, sizeof(cpus), &cpus) < 0)
		sched_setaffinity(pid, sizeof(cpus), &placement->allowed);
}

void placement_init(struct placement *placement, const cpu_set_t *watched, int64_t threshold_ns)
{
	int64_t paranoid;

	*placement = (struct placement){ .watched = *watched,
					 .threshold_ns = threshold_ns,
					 .priority = priority_raise() };
	if (sched_getaffinity(0, sizeof(placement->allowed), &placement->allowed) < 0)
		placement->allowed = *watched;
	placement->perf_needs_no_file_capabilities =
		priority_has_capability(CAP_PERFMON) ||
		(file_read_int("/proc/sys/kernel/perf_event_paranoid", &paranoid) && paranoid <= 0);
	move(placement, 0, ROLE_URGENT);
}

int64_t placement_rush_until_ns(const struct placement *placement, int64_t now_ns,
				int64_t last_until_ns)
{
	int64_t rush_ns = MIN(LONGEST_RUSH_NS, placement->threshold_ns / 2 - SLICE_NS);

	if (has_spare_cpu(placement))
		return now_ns + LONGEST_RUSH_NS;

	/* One rush on the heels of another would keep a heartbeat waiting through both. */
	return now_ns < last_until_ns + rush_ns ? last_until_ns : now_ns + rush_ns;
}

/* A nice value counts only within a cgroup or autogroup, so it is no way to hurry. */
int placement_realtime_priority(const struct placement *placement, enum role role)
{
	if (role == ROLE_URGENT || (role != ROLE_WORKER && is_cornered(placement)))
		return placement->priority;
	return role == ROLE_STARTING ? MIN(placement->priority, 1) : 0;
}

/* A task keeps a heartbeat waiting for a slice, and for a quarter longer with each step of nice. */
static int boldest_nice(const struct placement *placement)
{
	int64_t wait_ns = SLICE_NS;
	int nice = 0;

	if (has_spare_cpu(placement) || is_cornered(placement))
		return BOLDEST_NICE;
	while (nice > BOLDEST_NICE && (wait_ns += wait_ns / 4) <= placement->threshold_ns / 4)
		nice--;
	return nice;
}

int placement_nice(const struct placement *placement, enum role role)
{
	if (role == ROLE_WORKER)
		return 0;

	/* Two perfs starting as equals on one CPU would take twice as long to the first sample. */
	if (role == ROLE_TRACKER || role == ROLE_EARLY_TRACKER)
		return boldest_nice(placement) / 2 + 5;
	return boldest_nice(placement);
}

void placement_apply(const struct placement *placement, pid_t pid, enum role role)
{
	int priority = placement_realtime_priority(placement, role);

	/* Move first: a child that dropped our priority on a starved CPU would never get to. */
	move(placement, pid, role);
	if (!priority || priority_set_realtime(pid, priority) < 0)
		priority_set_normal(pid, placement_nice(placement, role));
}

void placement_settle_perf(const struct placement *placement, enum role role)
{
	placement_apply(placement, 0, role);

	/* Without the filter perf is slow to start, but it does start. */
	priority_forbid_moving(placement->perf_needs_no_file_capabilities);
}
