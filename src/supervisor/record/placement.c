#include "supervisor/record/placement.h"

#include <dirent.h>

#include "profile/incident.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"

#define LONGEST_BOOST_NS (400 * MILLISECOND_NS)
#define LOWEST_NICE (-20)

/* A normal task keeps its CPU until the next tick, at HZ=100. */
#define SLICE_NS (10 * MILLISECOND_NS)

/* Above a starting sampler and our readers of /proc, and below nearly any real-time work. */
#define SESSION_LOOP_PRIORITY 3

static bool has_spare_cpu(const struct placement *placement)
{
	cpu_set_t spare = cpus_without(&placement->allowed, &placement->watched);

	return CPU_COUNT(&spare);
}

static bool has_no_free_cpu(const struct placement *placement)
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
	move(placement, 0, ROLE_WORKER);
}

void placement_move_threads(const struct placement *placement)
{
	DIR *threads = opendir("/proc/self/task");
	int tid;

	if (!threads)
		return;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		char name[32];

		if (text_to_int(text_of(entry->d_name), &tid) &&
		    !text_starts_with(file_peek(name, sizeof(name), "/proc/self/task/%d/comm", tid),
				      HEARTBEAT_NAME))
			move(placement, tid, ROLE_WORKER);
	}
	closedir(threads);
}

int64_t placement_boost_until_ns(const struct placement *placement, int64_t now_ns,
				 int64_t last_until_ns)
{
	int64_t boost_ns = MIN(LONGEST_BOOST_NS, placement->threshold_ns / 2 - SLICE_NS);

	if (has_spare_cpu(placement))
		return now_ns + LONGEST_BOOST_NS;

	/* One boost straight after another would keep a heartbeat waiting through both. */
	return now_ns < last_until_ns + boost_ns ? last_until_ns : now_ns + boost_ns;
}

int placement_loop_priority(const struct placement *placement)
{
	return has_no_free_cpu(placement) ? placement->priority :
					    MIN(placement->priority, SESSION_LOOP_PRIORITY);
}

/* A nice value counts only within a cgroup or autogroup, so it cannot stand in for this. */
int placement_realtime_priority(const struct placement *placement, enum role role)
{
	if (role != ROLE_WORKER && has_no_free_cpu(placement))
		return placement->priority;
	if (role == ROLE_ENABLING)
		return priority_own();
	return role == ROLE_STARTING ? MIN(placement->priority, 1) : 0;
}

/* A task keeps a heartbeat waiting for a slice, and for a quarter longer with each step of nice. */
static int lowest_nice(const struct placement *placement)
{
	int64_t wait_ns = SLICE_NS;
	int nice = 0;

	if (placement->watches_threads)
		return 0;
	if (has_spare_cpu(placement) || has_no_free_cpu(placement))
		return LOWEST_NICE;
	while (nice > LOWEST_NICE && (wait_ns += wait_ns / 4) <= placement->threshold_ns / 4)
		nice--;
	return nice;
}

int placement_nice(const struct placement *placement, enum role role)
{
	if (role == ROLE_WORKER)
		return 0;

	/* Two perfs starting as equals on one CPU would take twice as long to the first sample. */
	if (role == ROLE_TRACKER || role == ROLE_EARLY_TRACKER)
		return lowest_nice(placement) / 2 + 5;
	return lowest_nice(placement);
}

void placement_apply(const struct placement *placement, pid_t pid, enum role role)
{
	int priority = placement_realtime_priority(placement, role);

	/* Move first: a child that dropped our priority on a starved CPU would never get to. */
	move(placement, pid, role);
	if (!priority || priority_set_realtime(pid, priority) < 0)
		priority_set_normal(pid, placement_nice(placement, role));
}

void placement_enter(const struct placement *placement, enum role role)
{
	int priority = priority_own() - !has_no_free_cpu(placement);

	/* We may not be allowed to lower a perf that has gained file capabilities. */
	if (priority <= 0 || !placement->perf_needs_no_file_capabilities) {
		placement_apply(placement, 0, role);
		return;
	}
	move(placement, 0, role);
	priority_set_realtime(0, priority);
}

void placement_pin_perf(const struct placement *placement)
{
	/* Without the filter perf is slow to start, but it does start. */
	priority_forbid_moving(placement->perf_needs_no_file_capabilities);
}
