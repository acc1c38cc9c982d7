#include "trace/attribution.h"

#include "sys/clock.h"
#include "trace/shares.h"

/* An idle CPU takes less than this to get round to a thread that it may run. */
#define LONGEST_IDLE_EXIT_NS MILLISECOND_NS

/* /proc/stat counts in ticks of this length, and was read soon after the trigger. */
#define STEAL_TICK_NS (10 * MILLISECOND_NS)
#define STEAL_READ_WITHIN_NS (50 * MILLISECOND_NS)

struct attribution {
	const struct cpu_trace *trace;
	const struct extent *extent;
	struct incident *incident;
	struct share_totals accounts;
	int64_t steal_left_ns;
};

/* Only the kernel's own account can say that time without any event was stolen. */
static bool take_steal(struct attribution *attribution, const struct slice *slice)
{
	int64_t ns = slice_ns(slice);

	if (ns < STEAL_TICK_NS || ns > attribution->steal_left_ns + STEAL_TICK_NS ||
	    attribution->steal_left_ns <= 0 ||
	    slice->end_ns > attribution->incident->stall.trigger_ns + STEAL_READ_WITHIN_NS)
		return false;
	attribution->steal_left_ns -= ns;
	return true;
}

static enum share_kind idle_kind(const struct slice *slice)
{
	if (slice->tid || !slice_is_late(slice))
		return SHARE_OWN;
	if (slice->subject == SUBJECT_RUNNABLE && !slice->silent &&
	    slice->start_ns - slice->woken_ns > LONGEST_IDLE_EXIT_NS)
		return SHARE_THROTTLED;
	return SHARE_TIMER;
}

static struct owner owner_of(struct attribution *attribution, const struct slice *slice)
{
	enum holder_class class = holder_class_of(attribution->trace, slice);
	bool eventless = slice->silent || slice->subject == SUBJECT_OVERDUE;

	if (class == CLASS_HOLE)
		return (struct owner){ .kind = SHARE_UNACCOUNTED, .id = NOT_TRACED };
	if (eventless && take_steal(attribution, slice))
		return (struct owner){ .kind = SHARE_STEAL };
	if (class == CLASS_INTERRUPTS)
		return shares_holder(&attribution->accounts, attribution->trace, slice);
	if (class == CLASS_NONE || slice->subject == SUBJECT_OVERDUE)
		return (struct owner){ .kind = class ? SHARE_TIMER : idle_kind(slice) };
	if (slice->silent)
		return (struct owner){ .kind = SHARE_UNACCOUNTED, .id = NO_INTERRUPTS };

	/* While the subject slept by choice, a normal task was in nobody's way. */
	if (!slice_is_late(slice) && slice->prio >= PRIO_FIRST_NORMAL &&
	    !extent_is_blocked_by(attribution->extent, class, slice))
		return (struct owner){ .kind = SHARE_OWN };
	return shares_holder(&attribution->accounts, attribution->trace, slice);
}

/* Calls visit for each slice between the two times, cut to fit. */
static void for_each_slice(struct attribution *attribution, int64_t from_ns, int64_t to_ns,
			   void (*visit)(struct attribution *, const struct slice *))
{
	const struct timeline *timeline = attribution->trace->timeline;

	for (size_t i = timeline_find(timeline, from_ns);
	     from_ns < to_ns && i < timeline->count && timeline->slices[i].start_ns < to_ns; i++) {
		struct slice slice = timeline->slices[i];

		slice.start_ns = MAX(slice.start_ns, from_ns);
		slice.end_ns = MIN(slice.end_ns, to_ns);
		visit(attribution, &slice);
	}
}

static void note_task(struct attribution *attribution, const struct slice *slice)
{
	shares_note_task(&attribution->accounts, attribution->trace, slice);
}

static void charge(struct attribution *attribution, const struct slice *slice)
{
	const struct owner owner = owner_of(attribution, slice);

	/* What we do about a stall can lengthen it, and is never its cause. */
	shares_charge(&attribution->accounts, attribution->trace, slice, owner,
		      slice_is_late(slice) &&
			      (owner.kind != SHARE_SELF ||
			       slice->start_ns < attribution->incident->stall.trigger_ns));
}

void attribute(const struct cpu_trace *trace, const struct extent *extent,
	       struct incident *incident)
{
	int64_t start_ns = extent->start_ns, end_ns = extent->end_ns;
	struct attribution attribution = { trace, extent, incident,
					   .steal_left_ns = incident->load.steal_ns };

	shares_init(&attribution.accounts, trace->tasks, incident, start_ns);
	for_each_slice(&attribution, start_ns, end_ns, note_task);
	for_each_slice(&attribution, start_ns, end_ns, charge);
	shares_finish(&attribution.accounts, start_ns, end_ns);
}
