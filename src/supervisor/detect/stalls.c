#include "supervisor/detect/stalls.h"

#include "supervisor/detect/self_check.h"

#define LONGEST_POLL_NS (25 * MILLISECOND_NS)

/* Each look that blocks leaves a reader of /proc behind, and there are few of those. */
#define MOST_BLOCKED_LOOKS 3

struct open_stall {
	struct stall stall; /* not ongoing if there is none */
	bool left_out;
	int hog_pid; /* until it is first seen not to be runnable; or 0 */
	int hog_tid;
	int blocked_looks; /* since the last one that saw the hog */
};

void stalls_init(struct stalls *stalls, struct metrics *metrics, struct link *link,
		 int64_t threshold_ns)
{
	*stalls = (struct stalls){ metrics, link, .threshold_ns = threshold_ns, .counts = true };
	stalls->open = memory_alloc(metrics->cpu_count, sizeof(*stalls->open));
}

static struct open_stall *open_stall_of(const struct stalls *stalls, int cpu)
{
	return &stalls->open[metrics_of_cpu(stalls->metrics, cpu) - stalls->metrics->cpus];
}

static void update(struct stalls *stalls, struct open_stall *open, const struct stall *stall)
{
	struct cpu_metrics *metrics = metrics_of_cpu(stalls->metrics, stall->cpu);

	if (stalls->counts) {
		metrics->starved_ns += stall->starved_ns - open->stall.starved_ns;
		metrics->starved = stall->ongoing;
	}
	open->stall.end_ns = stall->end_ns;
	open->stall.starved_ns = stall->starved_ns;
	open->stall.ongoing = stall->ongoing;
	if (stall->ongoing) {
		cpus_add(&stalls->starved, stall->cpu);
	} else {
		CPU_CLR((size_t)stall->cpu, &stalls->starved);
		CPU_CLR((size_t)stall->cpu, &stalls->taken);
	}
}

/* That a hog stays is told often, and can wait. It must leave room for the rest. */
static void tell_monitor(const struct stalls *stalls, const struct open_stall *open,
			 enum observation_kind kind, int64_t seen_ns)
{
	const struct observation seen = { kind, (size_t)(open - stalls->open),
					  open->stall.trigger_ns, seen_ns };
	struct queue *observations = &stalls->link->observations;

	if (kind != OBSERVED_HOG_STAYS || queue_room(observations) > stalls->metrics->cpu_count)
		queue_push(observations, &seen);
	if (kind != OBSERVED_HOG_STAYS)
		link_wake_realtime_loop();
}

/* Not an observation, since it must hold for the late beats that the monitor has yet to read. */
static void publish_following(const struct stalls *stalls, const struct open_stall *open)
{
	stalls->link->followed_ns[open - stalls->open] = open->hog_pid ? open->stall.trigger_ns : 0;
}

void stalls_begin(struct stalls *stalls, struct incident *incident, bool may_be_ours)
{
	const struct suspect *hog = incident_highest_realtime(incident);
	struct stall *stall = &incident->stall;
	struct open_stall *open = open_stall_of(stalls, stall->cpu);

	stall->after_ns = open->stall.end_ns ?: -1;
	*open = (struct open_stall){ *stall, .hog_pid = hog ? hog->pid : 0,
				     .hog_tid = hog ? hog->tid : 0 };
	open->stall.starved_ns = 0;
	open->stall.hog_seen_ns = hog ? stall->trigger_ns : -1;
	if (incident->verdict.cause == CAUSE_SELF) {
		tell_monitor(stalls, open, OBSERVED_OWN_DELAY, clock_now_ns());
		return;
	}
	publish_following(stalls, open);
	update(stalls, open, stall);
	if (!may_be_ours)
		cpus_add(&stalls->taken, stall->cpu);
}

void stalls_leave_out(struct stalls *stalls, int cpu)
{
	open_stall_of(stalls, cpu)->left_out = true;
}

const struct stall *stalls_follow(struct stalls *stalls, const struct notice *notice)
{
	const struct stall *stall = &notice->stall;
	struct open_stall *open = open_stall_of(stalls, stall->cpu);

	/* A delay of our own was never begun, though the monitor reports it until it is told. */
	if (!open->stall.ongoing)
		return NULL;
	update(stalls, open, stall);
	if (stall->ongoing && self_check_has_lapsed(notice->late_ns, stalls->threshold_ns))
		cpus_add(&stalls->taken, stall->cpu);
	return open->left_out ? NULL : &open->stall;
}

static void look_at_hog(const struct stalls *stalls, struct open_stall *open)
{
	int64_t now_ns = clock_now_ns();
	enum hog_state state = snapshot_hog_state(open->hog_pid, open->hog_tid, open->stall.cpu);

	if (state == HOG_UNSEEN && ++open->blocked_looks < MOST_BLOCKED_LOOKS)
		return;
	open->blocked_looks = 0;
	if (state == HOG_RUNNABLE)
		open->stall.hog_seen_ns = now_ns;
	else
		open->hog_pid = 0;
	publish_following(stalls, open);
	if (state == HOG_RUNNABLE || state == HOG_GONE)
		tell_monitor(stalls, open,
			     state == HOG_GONE ? OBSERVED_HOG_GONE : OBSERVED_HOG_STAYS, now_ns);
}

void stalls_poll(struct stalls *stalls, struct wakeups *wakeups)
{
	for (size_t i = 0; i < stalls->metrics->cpu_count; i++) {
		struct open_stall *open = &stalls->open[i];

		if (!open->stall.ongoing)
			continue;
		if (open->hog_pid)
			look_at_hog(stalls, open);

		/* As often as the detector looks. */
		wakeups_at(wakeups,
			   clock_now_ns() + MIN(open->stall.starved_ns / 4, LONGEST_POLL_NS));
	}
}
