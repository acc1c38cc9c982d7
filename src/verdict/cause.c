#include "verdict/cause.h"

#include <stdio.h>

#include "sys/clock.h"

/* Fewer samples show that a task ran, but not that it held the CPU, nor where. */
#define ENOUGH_SAMPLES 3
#define PLENTY_OF_SAMPLES 20

/* /proc/stat counts in ticks of 10 ms. */
#define ENOUGH_ACCOUNTED_NS (30 * MILLISECOND_NS)

/* A task that is runnable at two looks closer than this need not be a hog. */
#define SHORTEST_STAY_NS (500 * MICROSECOND_NS)

/* A normal task is preempted sooner than this, unless the kernel cannot be. */
#define LONGEST_TIME_SLICE_NS (10 * MILLISECOND_NS)

/* By default the kernel gives normal tasks so much at a time, ahead of real-time ones. */
#define NORMAL_SLOT_NS (50 * MILLISECOND_NS)

/* After a fork, the faults of a thread that writes to its memory in every cycle come this soon. */
#define FORK_FAULTS_NS (20 * MILLISECOND_NS)

#define KERNEL_PERCENT 90
#define DOMINANT_PERCENT 50
#define ALONE_PERCENT 90
#define COVERED_PERCENT 25
#define STAYED_PERCENT 10
#define OVERLOAD_RUNNABLE 4

static bool at_least(int64_t part, int64_t whole, int percent)
{
	return whole > 0 && (double)part * 100 >= (double)whole * percent;
}

bool cause_task_is_heavy(const struct suspect *task)
{
	return task->nice < 0 || task->weight > NORMAL_WEIGHT;
}

/* sched_yield is many short calls, however much of the time they take. */
static bool stayed_in_kernel(const struct verdict *verdict)
{
	return verdict->kernel_samples >= ENOUGH_SAMPLES &&
	       at_least(verdict->kernel_samples, verdict->culprit_samples, KERNEL_PERCENT) &&
	       strcmp(verdict->syscall, "sched_yield") != 0;
}

/* The causes compete by the time for which they kept the subject waiting. */
struct contest {
	int64_t late_ns[CAUSE_COUNT];
	const struct share *largest[CAUSE_COUNT];
	int64_t traced_ns;
	int64_t realtime_ns[CAUSE_COUNT]; /* of each cause's time, what real-time tasks brought
					     about */
	int normal_tasks;
};

/* CAUSE_COUNT for time that was nobody's fault, or that was not traced. */
static enum cause cause_of_share(const struct share *share)
{
	static const enum cause causes[SHARE_KIND_COUNT] = {
		[SHARE_IRQ] = CAUSE_INTERRUPTS,	 [SHARE_SOFTIRQ] = CAUSE_INTERRUPTS,
		[SHARE_TIMER] = CAUSE_TIMER,	 [SHARE_STEAL] = CAUSE_STEAL,
		[SHARE_SELF] = CAUSE_SELF,	 [SHARE_THROTTLED] = CAUSE_THROTTLED,
		[SHARE_OWN] = CAUSE_OWN,	 [SHARE_UNACCOUNTED] = CAUSE_UNKNOWN,
		[SHARE_BLOCKED] = CAUSE_BLOCKED,
	};
	static const enum cause by_relation[] = { [RELATION_AWAITED] = CAUSE_BLOCKED,
						  [RELATION_INVERSION] = CAUSE_INVERSION,
						  [RELATION_UNPREEMPTED] = CAUSE_KERNEL };

	if (share->expected || !strcmp(share->holder.name, SHARE_NOT_TRACED))
		return CAUSE_COUNT;
	if (share->kind == SHARE_OWN && share->holder.culprit.tid <= 0)
		return CAUSE_COUNT;
	if (share->kind == SHARE_OWN &&
	    (share->holder.work == WORK_LOCK_SPIN || share->holder.work == WORK_USER_SPIN))
		return CAUSE_BLOCKED;
	if (share->relation)
		return by_relation[share->relation];
	if (share->kind == SHARE_TASK)
		return share->realtime ? CAUSE_REALTIME : CAUSE_TASK;
	return causes[share->kind];
}

static void enter(struct contest *contest, const struct share *share)
{
	enum cause cause = cause_of_share(share);

	if (cause == CAUSE_COUNT || share->late_ns < 0 ||
	    share->late_ns > INT64_MAX - contest->traced_ns)
		return;
	contest->traced_ns += share->late_ns;
	contest->late_ns[cause] += share->late_ns;
	contest->realtime_ns[cause] += share->realtime_ns;
	if (cause == CAUSE_TASK && contest->normal_tasks < OVERLOAD_RUNNABLE)
		contest->normal_tasks += MIN(share->others ?: 1, OVERLOAD_RUNNABLE);
	if (!share->others && (!contest->largest[cause] || share->ns > contest->largest[cause]->ns))
		contest->largest[cause] = share;
}

/* Whether the stacks bear out what the trace suggested of the actor behind that share. */
static bool has_acted(const struct incident *incident, const struct share *actor,
		      const struct verdict *held)
{
	int64_t soon_ns = MAX(FORK_FAULTS_NS, 2 * incident->cycle.period_ns);

	if (actor->holder.act == ACT_IO)
		return held->wait == WAIT_DISK || held->wait == WAIT_MAJOR_FAULT;
	if (actor->holder.act == ACT_FORKED)
		return held->work == WORK_COPY_ON_WRITE ||
		       (held->work == WORK_PAGE_FAULTS &&
			actor->acted.from_ns > incident->stall.start_ns - soon_ns);
	if (actor->holder.act == ACT_RAN)
		return held->work == WORK_INTERRUPTS_OFF;
	return true;
}

/* The actor takes the place of the thread that it held up, and what held that up stays. */
static void blame_actor(struct incident *incident, const struct share *blamed)
{
	const struct verdict held = incident->verdict;
	struct verdict *verdict = &incident->verdict;

	for (const struct share *actor = incident->actors;
	     actor && actor < incident->actors + incident->actor_count; actor++) {
		if (&incident->shares[actor->of_share] != blamed ||
		    !has_acted(incident, actor, &held))
			continue;
		message_clear(&verdict_form, verdict);
		*verdict = verdict_copy(&actor->holder);
		verdict->wait = held.wait;
		verdict->quota_us = held.quota_us;
		verdict->period_us = held.period_us;
		verdict->work = verdict->act == ACT_FORKED ? WORK_COPY_ON_WRITE :
				verdict->act == ACT_SENT   ? verdict->work :
							     held.work;
		memcpy(verdict->name, held.name, sizeof(held.name));
		memcpy(verdict->limited_cgroup, held.limited_cgroup, sizeof(held.limited_cgroup));
		memcpy(verdict->ruled_out, held.ruled_out, sizeof(held.ruled_out));
		return;
	}
}

/* With a fast disk, setting the I/O up can take a thread longer than waiting for it. */
static bool ran_for_its_io(const struct contest *contest)
{
	const struct share *own = contest->largest[CAUSE_OWN],
			   *wait = contest->largest[CAUSE_BLOCKED];

	return own && wait && wait->holder.culprit.tid == own->holder.culprit.tid &&
	       wait->holder.wait >= WAIT_UNINTERRUPTIBLE &&
	       at_least(wait->late_ns, own->late_ns, COVERED_PERCENT) &&
	       (own->holder.culprit_samples < ENOUGH_SAMPLES ||
		at_least(own->holder.kernel_samples, own->holder.culprit_samples,
			 DOMINANT_PERCENT));
}

static enum cause cause_among_normal_tasks(const struct incident *incident,
					   const struct contest *contest)
{
	const struct share *share = contest->largest[CAUSE_TASK];
	bool crowded = incident->load.runnable >= OVERLOAD_RUNNABLE;

	if (share && cause_task_is_heavy(&share->holder.culprit) &&
	    at_least(share->late_ns, contest->late_ns[CAUSE_TASK], COVERED_PERCENT))
		return CAUSE_TASK;
	if (!share || !at_least(share->late_ns, contest->late_ns[CAUSE_TASK], DOMINANT_PERCENT))
		return crowded || contest->normal_tasks >= OVERLOAD_RUNNABLE ? CAUSE_OVERLOAD :
									       CAUSE_TASK;
	if (!share->holder.children && share->late_ns > LONGEST_TIME_SLICE_NS &&
	    at_least(share->late_ns, contest->late_ns[CAUSE_TASK], ALONE_PERCENT) &&
	    stayed_in_kernel(&share->holder))
		return CAUSE_KERNEL;
	return crowded ? CAUSE_OVERLOAD : CAUSE_TASK;
}

bool cause_decide_by_breakdown(struct incident *incident)
{
	struct verdict *verdict = &incident->verdict;
	enum cause winner = CAUSE_UNKNOWN;
	struct contest contest = { 0 };
	int least_percent = incident->stall.source ? DOMINANT_PERCENT : COVERED_PERCENT;
	const struct share *blamed;

	for (size_t i = 0; i < incident->share_count; i++)
		enter(&contest, &incident->shares[i]);
	if (contest.traced_ns <= 0 ||
	    (!incident->exact &&
	     !at_least(contest.traced_ns, stall_length_ns(&incident->stall), least_percent)))
		return false;
	for (enum cause cause = CAUSE_UNKNOWN; cause < CAUSE_COUNT; cause++)
		if (contest.late_ns[cause] > contest.late_ns[winner])
			winner = cause;

	if (winner == CAUSE_OWN && ran_for_its_io(&contest))
		winner = CAUSE_BLOCKED;

	if ((winner == CAUSE_TASK || winner == CAUSE_INTERRUPTS) &&
	    contest.late_ns[CAUSE_REALTIME] + contest.realtime_ns[winner] > contest.late_ns[winner])
		winner = CAUSE_REALTIME;

	blamed = contest.largest[winner];
	if (blamed && (share_has_holder(blamed) || winner == CAUSE_TIMER))
		*verdict = verdict_copy(&blamed->holder);
	if (blamed && winner == CAUSE_INTERRUPTS)
		snprintf(verdict->name, sizeof(verdict->name), "%.7s %.48s",
			 share_kind_names[blamed->kind], blamed->holder.name);
	blame_actor(incident, blamed);
	verdict->cause =
		winner == CAUSE_TASK ? cause_among_normal_tasks(incident, &contest) : winner;
	incident->judged = true;
	return true;
}

/* Whether taken_ns is at least that share of the CPU's busy time before the trigger. */
static bool took_share(const struct cpu_load *load, int64_t taken_ns, int percent)
{
	return taken_ns >= ENOUGH_ACCOUNTED_NS && load->idle_ns >= 0 && load->window_ns >= 0 &&
	       at_least(taken_ns, load->window_ns - load->idle_ns, percent);
}

static bool by_interrupts(const struct incident *incident, const struct sample_counts *counts)
{
	const struct cpu_load *load = &incident->load;
	int64_t taken_ns;

	if (counts->in_interrupts >= ENOUGH_SAMPLES &&
	    at_least(counts->in_interrupts, incident->verdict.samples, DOMINANT_PERCENT))
		return true;
	return !__builtin_add_overflow(load->irq_ns, load->softirq_ns, &taken_ns) &&
	       took_share(load, taken_ns, DOMINANT_PERCENT);
}

/*
 * False if the kernel's account has the CPU idle or stolen for much of the time until the trigger.
 */
static bool may_have_been_held(const struct incident *incident)
{
	const struct cpu_load *load = &incident->load;
	double waited_ns = (double)incident->stall.trigger_ns - (double)incident->stall.start_ns;

	return waited_ns < ENOUGH_ACCOUNTED_NS || load->idle_ns < 0 ||
	       (double)load->window_ns < waited_ns / 2 ||
	       (double)load->window_ns - (double)load->idle_ns - (double)MAX(load->steal_ns, 0) >=
		       waited_ns / 2;
}

/* Whether the snapshot's real-time task was still there at later looks, and not just passing. */
static bool hog_stayed(const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	int64_t stayed_ns;

	if (stall->hog_seen_ns <= 0 || stall->trigger_ns < 0 || stall->end_ns < 0)
		return false;
	stayed_ns = stall->hog_seen_ns - stall->trigger_ns;
	if (stayed_ns < SHORTEST_STAY_NS || stayed_ns < (stall->end_ns - stall->trigger_ns) / 4)
		return false;
	return at_least(stayed_ns, stall_length_ns(stall), STAYED_PERCENT) ||
	       (stall_length_ns(stall) >= ENOUGH_ACCOUNTED_NS && may_have_been_held(incident));
}

static void identify_culprit(struct incident *incident)
{
	struct verdict *verdict = &incident->verdict;
	const struct suspect *realtime = incident_highest_realtime(incident);
	const struct suspect *known = incident_suspect(incident, verdict->culprit.tid);

	if (realtime && known != realtime &&
	    (verdict->culprit.pid < 0 ||
	     (verdict->samples < ENOUGH_SAMPLES && hog_stayed(incident)))) {
		int64_t samples = verdict->samples;

		message_clear(&verdict_form, verdict);
		verdict->samples = samples;
		known = realtime;
	}
	if (known)
		verdict->culprit = *known;
}

/* Whether that number of samples is a large enough part of those taken, and of those due. */
static bool fill_stall(const struct incident *incident, const struct sample_counts *counts,
		       int64_t samples)
{
	return samples >= ENOUGH_SAMPLES &&
	       at_least(samples, incident->verdict.samples + counts->idle, DOMINANT_PERCENT) &&
	       (!counts->due || at_least(samples, counts->due, COVERED_PERCENT));
}

/*
 * A task that has ended has no known policy. But only a real-time one can keep a real-time thread
 * waiting while it runs its own code, unless the kernel is letting normal tasks in.
 */
static bool outranked_subject(const struct incident *incident, const struct sample_counts *counts)
{
	const struct verdict *verdict = &incident->verdict;
	int64_t length_ns = stall_length_ns(&incident->stall);

	return incident->stall.source && suspect_is_realtime(&incident->subject) &&
	       verdict->culprit.policy == POLICY_UNKNOWN &&
	       fill_stall(incident, counts, verdict->culprit_samples - verdict->kernel_samples) &&
	       (length_ns < NORMAL_SLOT_NS * 4 / 5 || length_ns > NORMAL_SLOT_NS * 6 / 5);
}

/* A light real-time loop is often the only task to be seen, so being seen is not enough. */
static bool by_realtime(const struct incident *incident, const struct sample_counts *counts)
{
	const struct verdict *verdict = &incident->verdict;
	bool was_looked_at = incident->stall.hog_seen_ns > 0;

	if (!suspect_is_realtime(&verdict->culprit))
		return false;
	if (fill_stall(incident, counts, counts->in_realtime))
		return counts->due || counts->in_realtime >= PLENTY_OF_SAMPLES || !was_looked_at ||
		       hog_stayed(incident);
	if (was_looked_at)
		return hog_stayed(incident) &&
		       (verdict->samples < ENOUGH_SAMPLES ||
			at_least(counts->in_realtime, verdict->samples, DOMINANT_PERCENT));
	return !verdict->samples && !counts->idle && may_have_been_held(incident);
}

/*
 * Many runnable tasks alone prove no overload: they also queue up behind a hog that the snapshot
 * missed, or of which it saw only one child.
 */
static bool by_overload(const struct incident *incident, const struct sample_counts *counts)
{
	const struct verdict *verdict = &incident->verdict;
	bool all_listed = incident->load.runnable <= (int)incident->suspect_count;

	if (incident->load.runnable < OVERLOAD_RUNNABLE)
		return false;
	if (all_listed && (verdict->samples || incident_highest_realtime(incident)))
		return at_least(counts->in_normal, verdict->samples, DOMINANT_PERCENT);
	return !at_least(verdict->culprit_samples, verdict->samples, DOMINANT_PERCENT) ||
	       (verdict->culprit.policy != POLICY_UNKNOWN &&
		!suspect_is_realtime(&verdict->culprit));
}

static enum cause classify(const struct incident *incident, const struct sample_counts *counts)
{
	const struct verdict *verdict = &incident->verdict;
	bool held = !suspect_is_realtime(&verdict->culprit) &&
		    fill_stall(incident, counts, verdict->culprit_samples);

	if (by_interrupts(incident, counts))
		return CAUSE_INTERRUPTS;
	if (by_realtime(incident, counts) || outranked_subject(incident, counts))
		return CAUSE_REALTIME;
	if (held && cause_task_is_heavy(&verdict->culprit))
		return CAUSE_TASK;
	if (held && stayed_in_kernel(verdict))
		return CAUSE_KERNEL;
	if (took_share(&incident->load, incident->load.steal_ns, DOMINANT_PERCENT))
		return CAUSE_STEAL;
	return by_overload(incident, counts) ? CAUSE_OVERLOAD : CAUSE_UNKNOWN;
}

void cause_decide(struct incident *incident, const struct sample_counts *counts)
{
	identify_culprit(incident);
	incident->verdict.cause = classify(incident, counts);
	incident->judged = true;
}
