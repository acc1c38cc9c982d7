#include "trace/extent.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "tally/ranking.h"

/* A holder blocks if it had this part of the subject's wait. */
#define BLOCKING_PART 4

/* One holder hands the CPU to the next within this. */
#define HANDOVER_NS (200 * MICROSECOND_NS)

/* The kernel lets normal tasks in for 50 ms, and perf pauses its ring for a few. */
#define LONGEST_PREEMPTION_NS (250 * MILLISECOND_NS)
#define LONGEST_HOLE_NS (20 * MILLISECOND_NS)

static int64_t overlap_ns(const struct slice *slice, int64_t from_ns, int64_t to_ns)
{
	return MIN(slice->end_ns, to_ns) - MAX(slice->start_ns, from_ns);
}

static void find_blockers(const struct cpu_trace *trace, struct extent *extent)
{
	const struct timeline *timeline = trace->timeline;
	int64_t class_ns[CLASS_COUNT] = { 0 };
	struct hashmap threads = { 0 };
	int64_t late_ns = 0;
	uint32_t *ids;

	for (size_t i = timeline_find(timeline, extent->start_ns);
	     i < timeline->count && timeline->slices[i].start_ns < extent->end_ns; i++) {
		const struct slice *slice = &timeline->slices[i];
		int64_t ns = overlap_ns(slice, extent->start_ns, extent->end_ns);
		enum holder_class class = holder_class_of(trace, slice);

		if (!slice_is_late(slice) || class == CLASS_HOLE || class == CLASS_EXPECTED)
			continue;
		late_ns += ns;
		if (slice->subject == SUBJECT_OVERDUE ||
		    (slice->silent && class != CLASS_INTERRUPTS))
			continue;
		class_ns[class] += ns;
		if (class == CLASS_NORMAL)
			ranking_add(&threads, HASHMAP_KEY(slice->tid),
				    (struct totals){ .weight = (uint64_t)ns });
	}
	for (enum holder_class class = CLASS_REALTIME; class < CLASS_COUNT; class ++)
		extent->blocking_classes[class] = class_ns[class] * BLOCKING_PART > late_ns;
	ids = ranking_sort(&threads, ranking_by_weight, NULL);
	if (threads.count &&
	    (int64_t)ranking_totals(&threads, ids[0])->weight * BLOCKING_PART > late_ns)
		memcpy(&extent->blocking_tid, hashmap_key(&threads, ids[0]).bytes, sizeof(int));
	free(ids);
	hashmap_free(&threads);
}

bool extent_is_blocked_by(const struct extent *extent, enum holder_class class,
			  const struct slice *slice)
{
	return class == CLASS_NORMAL ? slice->tid == extent->blocking_tid :
				       extent->blocking_classes[class];
}

/* The time between two slices of blockers. */
struct gap {
	int64_t ns;
	bool subject_ran;
};

/* It is no break if the subject had no chance in it, or if a real-time task was only preempted. */
static bool is_bridged(struct gap gap, const struct slice *before)
{
	if (before && before->preempted)
		return true;
	return gap.ns <= HANDOVER_NS && !gap.subject_ran;
}

/* Walks from the slice at index, by step, and returns the last slice that is the stall's; or NULL.
 */
static const struct slice *walk(const struct cpu_trace *trace, const struct extent *extent,
				size_t index, int step, int64_t earliest_ns)
{
	const struct timeline *timeline = trace->timeline;
	const struct slice *last = NULL;
	struct gap gap = { 0 };

	for (; index < timeline->count && gap.ns <= LONGEST_PREEMPTION_NS; index += (size_t)step) {
		const struct slice *slice = &timeline->slices[index];
		enum holder_class class = holder_class_of(trace, slice);

		if (slice->end_ns <= earliest_ns ||
		    (class == CLASS_HOLE && slice_ns(slice) > LONGEST_HOLE_NS))
			break;
		if (extent_is_blocked_by(extent, class, slice)) {
			if (!is_bridged(gap, step < 0 ? slice : last))
				break;
			last = slice;
			gap = (struct gap){ 0 };
		} else if (class != CLASS_HOLE && class != CLASS_INTERRUPTS) {
			gap.ns += slice_ns(slice);
			gap.subject_ran |= slice->subject == SUBJECT_RUNNING;
		}
	}
	return last;
}

/* Until the first beat was due, a detector's start is only an estimate. */
static size_t first_late(const struct timeline *timeline, int64_t from_ns, int64_t to_ns)
{
	size_t first = timeline_find(timeline, from_ns);

	for (size_t i = first; i < timeline->count && timeline->slices[i].start_ns < to_ns; i++)
		if (timeline->slices[i].holder == HOLDER_HOLE ||
		    slice_is_late(&timeline->slices[i]))
			return i;
	return first;
}

/* A detector's end is when it heard of the end, a moment later. */
static size_t last_held(const struct cpu_trace *trace, const struct extent *extent, size_t first)
{
	size_t last = timeline_find(trace->timeline, extent->end_ns - 1);

	for (; last > first; last--) {
		const struct slice *slice = &trace->timeline->slices[last];
		enum holder_class class = holder_class_of(trace, slice);

		if (class == CLASS_HOLE || slice_is_late(slice) ||
		    extent_is_blocked_by(extent, class, slice))
			break;
	}
	return last;
}

/* The slice before the subject's last wait ended may be a bystander's; the blocker's is wanted. */
static size_t last_blocker(const struct cpu_trace *trace, const struct extent *extent, size_t first,
			   size_t last)
{
	for (size_t i = last + 1; i-- > first;) {
		const struct slice *slice = &trace->timeline->slices[i];

		if (extent_is_blocked_by(extent, holder_class_of(trace, slice), slice))
			return i;
	}
	return last;
}

struct extent extent_of(const struct cpu_trace *trace, int64_t from_ns, int64_t to_ns,
			int64_t earliest_ns)
{
	const struct timeline *timeline = trace->timeline;
	const struct slice *slices = timeline->slices;
	size_t first = first_late(timeline, from_ns, to_ns);
	struct extent extent = { .start_ns = MAX(from_ns, slices[first].start_ns),
				 .end_ns = to_ns };
	const struct slice *edge;
	size_t last;

	find_blockers(trace, &extent);
	last = last_held(trace, &extent, first);
	extent.end_ns = MIN(to_ns, slices[last].end_ns);
	edge = walk(trace, &extent, first, -1, earliest_ns);
	if (edge)
		extent.start_ns = MIN(extent.start_ns, MAX(edge->start_ns, earliest_ns));
	edge = walk(trace, &extent, last_blocker(trace, &extent, first, last), 1, 0);
	if (edge)
		extent.end_ns = MAX(extent.end_ns, edge->end_ns);
	extent.ongoing = slices[timeline->count - 1].start_ns - extent.end_ns <= HANDOVER_NS;
	return extent;
}

/* How much a slice adds to an intrusion. The expected load's time takes a little away. */
static int64_t intruded_ns(const struct cpu_trace *trace, const struct slice *slice)
{
	enum holder_class class = holder_class_of(trace, slice);

	if (class == CLASS_HOLE)
		return 0;
	if (class == CLASS_EXPECTED && slice->subject != SUBJECT_OVERDUE)
		return -slice_ns(slice) / BACKGROUND_PART;
	return slice_ns(slice);
}

bool extent_next_intrusion(const struct cpu_trace *trace, int64_t threshold_ns, size_t *slice,
			   struct intrusion *intrusion)
{
	const struct timeline *timeline = trace->timeline;
	int64_t level_ns = 0, peak_ns = 0;

	for (*intrusion = (struct intrusion){ 0 }; *slice < timeline->count; ++*slice) {
		const struct slice *next = &timeline->slices[*slice];

		if (intrusion->trigger_ns &&
		    (!slice_is_late(next) || level_ns <= 0 ||
		     next->start_ns - intrusion->to_ns > LONGEST_PREEMPTION_NS))
			return true;
		if (level_ns <= 0 || !slice_is_late(next)) {
			level_ns = peak_ns = 0;
			intrusion->from_ns = next->start_ns;
		}
		level_ns += slice_is_late(next) ? intruded_ns(trace, next) : 0;
		if (level_ns > threshold_ns && !intrusion->trigger_ns)
			intrusion->trigger_ns = next->end_ns - (level_ns - threshold_ns);
		if (level_ns > peak_ns) {
			peak_ns = level_ns;
			intrusion->to_ns = next->end_ns;
		}
	}
	return intrusion->trigger_ns;
}
