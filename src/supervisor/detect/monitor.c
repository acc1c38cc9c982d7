#include "supervisor/detect/monitor.h"

#include "sys/priority.h"

#define ABSENT_POLL_NS (250 * MILLISECOND_NS)
#define QUEUE_FULL_RETRY_NS (50 * MILLISECOND_NS)

/* A beat can end one stall and begin the next; a look can also report the stall, or the CPU. */
#define MOST_NOTICES_AT_ONCE 4

struct watched_cpu {
	struct heartbeat heartbeat;
	struct detector detector;
	int64_t due_ns; /* as read at the start of this poll */
	bool absent;
};

/* The part of each period in which the kernel lets no real-time task run. */
static int64_t throttling_gap_ns(const cpu_set_t *cpus)
{
	int64_t longest_ns = 0;

	FOR_EACH_CPU (cpu, cpus) {
		const struct normal_share share = priority_normal_share(cpu);

		longest_ns = MAX(longest_ns, share.runtime_ns);
	}
	return longest_ns;
}

int monitor_start(struct monitor *monitor, struct link *link, const struct settings *settings,
		  struct metrics *metrics, struct error *error)
{
	monitor->link = link;
	monitor->timing = timing_for(settings->threshold_ns, settings->period_ns,
				     throttling_gap_ns(&settings->cpus));
	monitor->cpu_count = settings->priority ? 0 : metrics->heartbeat_count;
	monitor->cpus = memory_alloc(monitor->cpu_count, sizeof(*monitor->cpus));
	for (size_t i = 0; i < monitor->cpu_count; i++) {
		struct watched_cpu *cpu = &monitor->cpus[i];

		cpu->heartbeat = (struct heartbeat){ .cpu = metrics->cpus[i].cpu,
						     .timing = &monitor->timing,
						     .link = link,
						     .lateness = &metrics->cpus[i].lateness };
		detector_init(&cpu->detector, &monitor->timing, cpu->heartbeat.cpu);
		if (heartbeat_start(&cpu->heartbeat, error) < 0)
			return -1;
	}
	return 0;
}

/* While there is none, late beats wait in their own queues, and nothing is lost. */
static bool has_room(const struct monitor *monitor)
{
	return queue_room(&monitor->link->notices) >= MOST_NOTICES_AT_ONCE;
}

static void give_notice(struct monitor *monitor, struct notice notice)
{
	queue_push(&monitor->link->notices, &notice);
	monitor->urgent |= notice.kind != NOTICE_STALL;
}

static void step(struct monitor *monitor, struct watched_cpu *cpu, struct beat beat, int64_t now_ns)
{
	struct detector *detector = &cpu->detector;

	for (enum finding finding; (finding = detector_step(detector, &beat, now_ns));) {
		struct notice notice = { NOTICE_STALL, .stall = detector->stall };

		if (finding == FOUND_BEGINNING) {
			notice.kind = NOTICE_TRIGGER;
			notice.trigger = detector_trigger(detector, cpu->heartbeat.tid);
			notice.overslept_ns = monitor->overslept_ns;
		}
		give_notice(monitor, notice);
	}
}

static void observe(struct watched_cpu *cpu, const struct observation *seen)
{
	struct detector *detector = &cpu->detector;

	if (seen->trigger_ns != detector->stall.trigger_ns || !detector->stall.ongoing)
		return;
	if (seen->kind == OBSERVED_OWN_DELAY)
		detector_excuse(detector, seen->seen_ns);
	else if (seen->kind == OBSERVED_HOG_STAYS)
		detector_hog_stays(detector, seen->seen_ns);
	else
		detector_hog_left(detector, cpu->due_ns, seen->seen_ns);
}

/* Returns when to look at the CPU again. */
static int64_t look_at(struct monitor *monitor, struct watched_cpu *cpu, int64_t now_ns)
{
	const struct stall *stall = &cpu->detector.stall;

	step(monitor, cpu, (struct beat){ cpu->due_ns, now_ns, false }, now_ns);
	if (stall->ongoing)
		give_notice(monitor, (struct notice){ NOTICE_STALL, .stall = *stall,
						      .late_ns = now_ns - cpu->due_ns });
	if (cpu->absent != (cpu->due_ns == NEVER_NS)) {
		cpu->absent = !cpu->absent;
		give_notice(monitor,
			    (struct notice){ cpu->absent ? NOTICE_CPU_GONE : NOTICE_CPU_BACK,
					     .cpu = stall->cpu });
	}
	return cpu->absent ? now_ns + ABSENT_POLL_NS :
			     detector_deadline(&cpu->detector, cpu->due_ns, now_ns);
}

int64_t monitor_poll(struct monitor *monitor, int64_t now_ns)
{
	struct watched_cpu *end = monitor->cpus + monitor->cpu_count;
	int64_t next_ns = NEVER_NS;
	struct observation seen;
	struct beat beat;

	/*
	 * In this order, a beat still due is truly late, and all earlier beats are known by then.
	 */
	for (struct watched_cpu *cpu = monitor->cpus; cpu < end; cpu++) {
		cpu->detector.followed_ns = monitor->link->followed_ns[cpu - monitor->cpus];
		cpu->due_ns = cpu->heartbeat.due_ns;
		while (has_room(monitor) && queue_pop(&cpu->heartbeat.late_beats, &beat))
			step(monitor, cpu, beat, MAX(now_ns, beat.seen_ns));
		if (!has_room(monitor))
			return now_ns + QUEUE_FULL_RETRY_NS;
	}
	while (queue_pop(&monitor->link->observations, &seen))
		observe(&monitor->cpus[seen.cpu_index], &seen);
	for (struct watched_cpu *cpu = monitor->cpus; cpu < end; cpu++) {
		int64_t look_ns = has_room(monitor) ? look_at(monitor, cpu, now_ns) :
						      now_ns + QUEUE_FULL_RETRY_NS;

		next_ns = MIN(next_ns, look_ns);
	}
	return next_ns;
}

bool monitor_all_stalled(const struct monitor *monitor, const cpu_set_t *cpus)
{
	int stalled = 0;

	for (size_t i = 0; i < monitor->cpu_count; i++) {
		const struct stall *stall = &monitor->cpus[i].detector.stall;

		stalled += stall->ongoing && cpus_has(cpus, stall->cpu);
	}
	return stalled == CPU_COUNT(cpus);
}
