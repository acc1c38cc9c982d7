#include "supervisor/record/placement.h"

#include <dirent.h>

#include "profile/incident.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/memory.h"
#include "sys/priority.h"

#define LONGEST_BOOST_NS (400 * MILLISECOND_NS)
#define LOWEST_NICE (-20)

/* A ring holds some seconds. */
#define LONGEST_LAG_NS (150 * MILLISECOND_NS)
#define HURRY_NS (2 * SECOND_NS)

/* A normal task keeps its CPU until the next tick, at HZ=100. */
#define SLICE_NS (10 * MILLISECOND_NS)

/* Above a starting sampler and our readers of /proc, and below nearly any real-time work. */
#define SESSION_LOOP_PRIORITY 3

bool placement_has_spare_cpu(const struct placement *placement)
{
	cpu_set_t spare = cpus_without(&placement->allowed, &placement->watched);

	return CPU_COUNT(&spare);
}

static bool has_no_free_cpu(const struct placement *placement)
{
	cpu_set_t usable = cpus_without(&placement->allowed, &placement->taken);

	return !CPU_COUNT(&usable);
}

bool placement_has_idle_time(const struct placement *placement)
{
	cpu_set_t others = cpus_without(&placement->allowed, &placement->polled);

	return CPU_COUNT(&others);
}

bool placement_follow_lag(int64_t *until_ns, int64_t lag_ns, int64_t now_ns)
{
	bool was_hurried = *until_ns;

	if (lag_ns > LONGEST_LAG_NS)
		*until_ns = now_ns + HURRY_NS;
	else if (now_ns >= *until_ns)
		*until_ns = 0;
	return was_hurried != (*until_ns != 0);
}

cpu_set_t placement_cpus(const struct placement *placement, enum role role)
{
	const cpu_set_t *const unwanted[][2] = {
		{ &placement->watched, &placement->watched },
		{ &placement->starved, &placement->reserved },
		{ &placement->starved, &placement->polled },
		{ &placement->starved, &placement->taken },
		{ &placement->taken, &placement->taken },
	};

	for (size_t i = role == ROLE_EARLY_TRACKER || role == ROLE_LAGGING; i < COUNT_OF(unwanted);
	     i++) {
		cpu_set_t cpus = cpus_without(&placement->allowed, unwanted[i][0]);

		cpus = cpus_without(&cpus, unwanted[i][1]);
		if (CPU_COUNT(&cpus))
			return cpus;
	}
	return placement->allowed;
}

static void move(const struct placement *placement, pid_t pid, enum role role)
{
	cpu_set_t cpus = placement_cpus(placement, role);

	/* The spare CPUs may all have gone offline. */
	if (sched_setaffinity(pid, sizeof(cpus), &cpus) < 0)
		sched_setaffinity(pid, sizeof(cpus), &placement->allowed);
}

/*
 * Where threads are watched, a real-time one may start on our spare CPU at any time. The kernel
 * leaves a real-time thread of ours where it is until then, and can move it before we know.
 */
static void move_thread(const struct placement *placement, pid_t tid)
{
	move(placement, tid, ROLE_WORKER);
	if (placement->watches_threads && priority_is_realtime(tid))
		move(placement, tid, ROLE_LAGGING);
}

bool placement_follow(struct placement *placement, const cpu_set_t *heartbeats,
		      const struct thread_places *threads)
{
	const struct placement before = *placement;

	CPU_OR(&placement->watched, heartbeats, &threads->pinned);
	CPU_OR(&placement->watched, &placement->watched, &threads->reserved);
	placement->reserved = threads->reserved;
	placement->polled = threads->polled;
	return !CPU_EQUAL(&before.watched, &placement->watched) ||
	       !CPU_EQUAL(&before.reserved, &placement->reserved) ||
	       !CPU_EQUAL(&before.polled, &placement->polled);
}

void placement_init(struct placement *placement, const struct settings *settings,
		    const struct thread_places *threads)
{
	int64_t paranoid;

	*placement = (struct placement){ .threshold_ns = settings->threshold_ns,
					 .watches_threads = settings->threads,
					 .priority = priority_raise(),
					 .can_leave_idle = priority_has_capability(CAP_SYS_NICE) };
	placement_follow(placement, &settings->cpus, threads);
	if (sched_getaffinity(0, sizeof(placement->allowed), &placement->allowed) < 0)
		placement->allowed = placement->watched;
	placement->perf_needs_no_file_capabilities =
		priority_has_capability(CAP_PERFMON) ||
		(file_read_int("/proc/sys/kernel/perf_event_paranoid", &paranoid) && paranoid <= 0);
	move_thread(placement, 0);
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
			move_thread(placement, tid);
	}
	closedir(threads);
}

int64_t placement_boost_until_ns(const struct placement *placement, int64_t now_ns,
				 int64_t last_until_ns)
{
	int64_t boost_ns = MIN(LONGEST_BOOST_NS, placement->threshold_ns / 2 - SLICE_NS);

	if (placement_has_spare_cpu(placement))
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
	if (role != ROLE_WORKER && role != ROLE_HURRIED && has_no_free_cpu(placement))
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
	if (placement_has_spare_cpu(placement) || has_no_free_cpu(placement))
		return LOWEST_NICE;
	while (nice > LOWEST_NICE && (wait_ns += wait_ns / 4) <= placement->threshold_ns / 4)
		nice--;
	return nice;
}

int placement_nice(const struct placement *placement, enum role role)
{
	if (role == ROLE_WORKER || role == ROLE_HURRIED || role == ROLE_WAITING ||
	    role == ROLE_LAGGING)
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
	if (priority && priority_set_realtime(pid, priority) == 0)
		return;
	if (placement->can_leave_idle && (role == ROLE_WORKER || role == ROLE_WAITING))
		priority_set_idle(pid);
	else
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

void placement_enter_worker(const void *placement)
{
	placement_enter(placement, ROLE_HURRIED);
}

void placement_pin_perf(const struct placement *placement)
{
	/* Without the filter perf is slow to start, but it does start. */
	priority_forbid_moving(placement->perf_needs_no_file_capabilities);
}
