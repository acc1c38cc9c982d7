#include "analysis/cause.h"

#include "sys/clock.h"

/* Fewer samples can name a culprit, but cannot tell where it spent its time. */
#define ENOUGH_SAMPLES 3

/* /proc/stat counts in ticks of 10 ms. */
#define ENOUGH_ACCOUNTED_NS (30 * MILLISECOND_NS)

/* Softirq work is charged to the task that raised it, whose own part is seldom under half. */
#define INTERRUPT_PERCENT 30
#define KERNEL_PERCENT 75
#define DOMINANT_PERCENT 50
#define STEAL_PERCENT 50
#define OVERLOAD_RUNNABLE 4

static bool at_least(int64_t part, int64_t whole, int percent)
{
	return whole > 0 && (double)part * 100 >= (double)whole * percent;
}

static void identify_culprit(struct incident *incident)
{
	struct suspect *culprit = &incident->verdict.culprit;
	const struct suspect *realtime = incident_highest_realtime(incident);

	if (culprit->pid < 0 && realtime)
		*culprit = *realtime;
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (incident->suspects[i].tid == culprit->tid)
			*culprit = incident->suspects[i];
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
	    at_least(counts->in_interrupts, incident->verdict.samples, INTERRUPT_PERCENT))
		return true;
	return !__builtin_add_overflow(load->irq_ns, load->softirq_ns, &taken_ns) &&
	       took_share(load, taken_ns, INTERRUPT_PERCENT);
}

static enum cause classify(const struct incident *incident, const struct sample_counts *counts)
{
	const struct verdict *verdict = &incident->verdict;
	bool dominant = at_least(verdict->culprit_samples, verdict->samples, DOMINANT_PERCENT);
	bool realtime = policy_is_realtime(verdict->culprit.policy);

	if (by_interrupts(incident, counts))
		return CAUSE_INTERRUPTS;
	if (dominant && counts->in_kernel >= ENOUGH_SAMPLES &&
	    at_least(counts->in_kernel, verdict->culprit_samples, KERNEL_PERCENT))
		return CAUSE_KERNEL;
	/* Under overload even a light real-time task is the busiest, so it must also dominate. */
	if (realtime && (incident->load.runnable < OVERLOAD_RUNNABLE || !verdict->samples ||
			 at_least(counts->in_realtime, verdict->samples, DOMINANT_PERCENT)))
		return CAUSE_REALTIME;
	if (took_share(&incident->load, incident->load.steal_ns, STEAL_PERCENT))
		return CAUSE_STEAL;

	/* Tasks also queue up behind a hog that exited before the snapshot. That is no overload. */
	if (incident->load.runnable >= OVERLOAD_RUNNABLE &&
	    (!dominant || verdict->culprit.policy != POLICY_UNKNOWN))
		return CAUSE_OVERLOAD;
	return CAUSE_UNKNOWN;
}

void cause_decide(struct incident *incident, const struct sample_counts *counts)
{
	identify_culprit(incident);
	incident->verdict.cause = classify(incident, counts);
	incident->judged = true;
}
