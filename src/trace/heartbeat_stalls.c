#include "trace/heartbeat_stalls.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "tally/ranking.h"
#include "trace/actors.h"
#include "trace/shares.h"

/* A holder is a blocker if it had more than this part of the heartbeat's wait. */
#define BLOCKING_PART 4

/* One holder hands the CPU to the next within this. */
#define HANDOVER_NS (200 * MICROSECOND_NS)

/* The kernel lets normal tasks in for 50 ms, and perf pauses its ring for a few. */
#define LONGEST_PREEMPTION_NS (250 * MILLISECOND_NS)
#define LONGEST_HOLE_NS (20 * MILLISECOND_NS)

/* When a stall began and ended, and its blockers. */
struct extent {
	int64_t start_ns;
	int64_t end_ns;
	bool blocking_classes[CLASS_COUNT];
	int blocking_tid; /* normal threads block only one at a time; 0 if none did */
};

static void find_blockers(const struct walk *walk, struct extent *extent)
{
	int64_t class_ns[CLASS_COUNT] = { 0 };
	struct hashmap threads = { 0 };
	int64_t late_ns = 0;
	uint32_t *ids;

	for (size_t i = walk_find(walk, extent->start_ns);
	     i < walk->count && walk->pieces[i].slice.start_ns < extent->end_ns; i++) {
		const struct piece *piece = &walk->pieces[i];
		const struct slice *slice = &piece->slice;
		int64_t ns =
			MIN(slice->end_ns, extent->end_ns) - MAX(slice->start_ns, extent->start_ns);
		enum holder_class class = walk_class_of(walk, piece);

		if (!piece->late || class == CLASS_HOLE || class == CLASS_EXPECTED)
			continue;
		late_ns += ns;
		if (piece->awaits_interrupt || piece->kind != SHARE_TASK)
			continue;
		class_ns[class] += ns;
		if (class == CLASS_NORMAL)
			ranking_add(&threads, HASHMAP_KEY(slice->tid),
				    (struct totals){ .weight = (uint64_t)ns });
	}
	for (int class = CLASS_REALTIME; class < CLASS_COUNT; class ++)
		extent->blocking_classes[class] = class_ns[class] > late_ns / BLOCKING_PART;
	ids = ranking_sort(&threads, ranking_by_weight, NULL);
	if (threads.count &&
	    (int64_t)ranking_totals(&threads, ids[0])->weight > late_ns / BLOCKING_PART)
		memcpy(&extent->blocking_tid, hashmap_key(&threads, ids[0]).bytes, sizeof(int));
	free(ids);
	hashmap_free(&threads);
}

static bool is_blocker(const struct walk *walk, const struct extent *extent,
		       const struct piece *piece)
{
	enum holder_class class = walk_class_of(walk, piece);

	return class == CLASS_NORMAL ? piece->slice.tid == extent->blocking_tid :
				       extent->blocking_classes[class];
}

/*
 * Goes from the piece at index in one direction, and returns the last blocker's slice that is still
 * part of the stall; or NULL. A gap between two blockers does not end the stall if the first was a
 * real-time task that was only preempted, or if the gap is short and the heartbeat did not run in
 * it.
 */
static const struct slice *follow_blockers(const struct walk *walk, const struct extent *extent,
					   size_t index, int direction, int64_t earliest_ns)
{
	const struct slice *last = NULL;
	bool heartbeat_ran = false;
	int64_t gap_ns = 0;

	for (; index < walk->count && gap_ns <= LONGEST_PREEMPTION_NS; index += (size_t)direction) {
		const struct piece *piece = &walk->pieces[index];
		const struct slice *slice = &piece->slice,
				   *before_gap = direction < 0 ? slice : last;
		enum holder_class class = walk_class_of(walk, piece);

		if (slice->end_ns <= earliest_ns ||
		    (class == CLASS_HOLE && slice_ns(slice) > LONGEST_HOLE_NS))
			break;
		if (is_blocker(walk, extent, piece)) {
			if (!(before_gap && before_gap->preempted) &&
			    (gap_ns > HANDOVER_NS || heartbeat_ran))
				break;
			last = slice;
			gap_ns = 0;
			heartbeat_ran = false;
		} else if (class != CLASS_HOLE && class != CLASS_INTERRUPTS) {
			gap_ns += slice_ns(slice);
			heartbeat_ran |= walk_subject_runs(walk, piece);
		}
	}
	return last;
}

static bool may_be_late(const struct piece *piece)
{
	return piece->late || piece->slice.holder == HOLDER_HOLE;
}

/* The detector's start is only an estimate, and lies before the beat was due. */
static size_t first_late(const struct walk *walk, const struct stall *stall)
{
	size_t first = walk_find(walk, stall->start_ns);

	for (size_t i = first; i < walk->count && walk->pieces[i].slice.start_ns < stall->end_ns;
	     i++)
		if (may_be_late(&walk->pieces[i]))
			return i;
	return first;
}

/* The detector's end is when it heard of the end, a moment later. */
static size_t last_held(const struct walk *walk, const struct extent *extent, size_t first)
{
	size_t last = walk_find(walk, extent->end_ns - 1);

	while (last > first && !may_be_late(&walk->pieces[last]) &&
	       !is_blocker(walk, extent, &walk->pieces[last]))
		last--;
	return last;
}

/*
 * Another task may run between the blocker and the heartbeat, so the last piece may be that task's.
 */
static size_t last_blocker(const struct walk *walk, const struct extent *extent, size_t first,
			   size_t last)
{
	for (size_t i = last + 1; i-- > first;)
		if (is_blocker(walk, extent, &walk->pieces[i]))
			return i;
	return last;
}

static struct extent extent_of(const struct walk *walk, const struct stall *stall,
			       int64_t earliest_ns)
{
	size_t first = first_late(walk, stall), last;
	struct extent extent = { .start_ns =
					 MAX(stall->start_ns, walk->pieces[first].slice.start_ns),
				 .end_ns = stall->end_ns };
	const struct slice *edge;

	find_blockers(walk, &extent);
	last = last_held(walk, &extent, first);
	extent.end_ns = MIN(extent.end_ns, walk->pieces[last].slice.end_ns);
	edge = follow_blockers(walk, &extent, first, -1, earliest_ns);
	if (edge)
		extent.start_ns = MIN(extent.start_ns, MAX(edge->start_ns, earliest_ns));
	edge = follow_blockers(walk, &extent, last_blocker(walk, &extent, first, last), 1, 0);
	if (edge)
		extent.end_ns = MAX(extent.end_ns, edge->end_ns);
	return extent;
}

/* The next stall of the CPU's normal heartbeat, from *index on; or NULL. */
static struct incident *next_on(struct session *session, int cpu, size_t *index)
{
	for (; *index < session->incident_count; ++*index) {
		struct incident *incident = &session->incidents[*index];

		if (incident->stall.cpu == cpu && incident->stall.source == SOURCE_HEARTBEAT)
			return incident;
	}
	return NULL;
}

/* The extent of the incident at index. It absorbs the later incidents that it reaches. */
static struct extent merge(const struct walk *walk, struct session *session, size_t index,
			   int64_t earliest_ns)
{
	struct stall *stall = &session->incidents[index].stall;

	for (size_t later = index + 1;; session_remove_incident(session, later)) {
		const struct extent extent =
			extent_of(walk, stall, MAX(earliest_ns, stall->after_ns));
		const struct incident *next = next_on(session, stall->cpu, &later);

		if (!next || next->stall.trigger_ns > extent.end_ns)
			return extent;
		stall->end_ns = MAX(stall->end_ns, next->stall.end_ns);
		stall->ongoing = next->stall.ongoing;
	}
}

/* The piece at that time; or the last before it that shows who had the CPU. */
static size_t find_traced(const struct walk *walk, int64_t time_ns)
{
	size_t i = walk_find(walk, time_ns);

	while (i && (i == walk->count || walk->pieces[i].slice.tid < 0))
		i--;
	return i;
}

/*
 * Only a switch shows a priority. A thread may be real-time just between two switches, or be on the
 * CPU until the trace ends or has a hole; the snapshot may then have seen its priority.
 */
static void fill_in_prios(const struct incident *incident, struct walk *walk)
{
	struct piece *pieces = walk->pieces;

	for (size_t i = find_traced(walk, incident->stall.trigger_ns), next;
	     i < walk->count && pieces[i].slice.start_ns < incident->stall.end_ns; i = next) {
		int tid = pieces[i].slice.tid;
		const struct suspect *suspect = incident_suspect(incident, tid);
		size_t first = i;

		for (next = i; next < walk->count && pieces[next].slice.tid == tid;)
			next++;
		while (first && pieces[first - 1].slice.tid == tid)
			first--;
		for (; suspect && first < next; first++)
			if (pieces[first].slice.prio >= (policy_is_realtime(suspect->policy) ?
								 PRIO_FIRST_NORMAL :
								 PRIO_UNKNOWN))
				pieces[first].slice.prio = suspect_prio(suspect);
	}
}

/* Gives the incident the shares of those pieces that lie in its extent. */
static void add_shares(const struct walk *whole, const struct extent *extent,
		       struct incident *incident)
{
	struct walk walk = *whole;

	walk.pieces = NULL;
	walk.count = walk.capacity = 0;
	for (size_t i = walk_find(whole, extent->start_ns);
	     i < whole->count && whole->pieces[i].slice.start_ns < extent->end_ns; i++) {
		struct piece piece = whole->pieces[i];
		enum holder_class class = walk_class_of(whole, &piece);

		piece.slice.start_ns = MAX(piece.slice.start_ns, extent->start_ns);
		piece.slice.end_ns = MIN(piece.slice.end_ns, extent->end_ns);

		/*
		 * Until the heartbeat was due, a normal task that is no blocker was in nobody's
		 * way.
		 */
		if (piece.kind == SHARE_TASK && !piece.late && class != CLASS_INTERRUPTS &&
		    piece.slice.prio >= PRIO_FIRST_NORMAL && !is_blocker(whole, extent, &piece))
			piece.kind = SHARE_OWN;

		/* What poor-perf does about a stall can lengthen it, and is never its cause. */
		if (piece.kind == SHARE_TASK && class == CLASS_SELF &&
		    piece.slice.start_ns >= incident->stall.trigger_ns)
			piece.late = false;
		if (slice_ns(&piece.slice) > 0)
			*MEMORY_PUSH(walk.pieces, walk.count, walk.capacity) = piece;
	}
	if (walk.count) {
		shares_add(&walk, incident);
		actors_add(&walk, incident);
	}
	free(walk.pieces);
}

/*
 * How much a piece adds to the heartbeat's wait under --expect. An expected task takes a little
 * off.
 */
static int64_t intruded_ns(const struct walk *walk, const struct piece *piece)
{
	enum holder_class class = walk_class_of(walk, piece);

	if (class == CLASS_HOLE)
		return 0;
	if (class == CLASS_EXPECTED && !piece->awaits_interrupt)
		return -slice_ns(&piece->slice) / BACKGROUND_PART;
	return slice_ns(&piece->slice);
}

/* Adds a stall for each time in which others than the expected tasks passed the threshold. */
static void add_intrusions(const struct walk *walk, struct session *session)
{
	int64_t threshold_ns = walk->index->trace->threshold_ns, level_ns = 0, peak_ns = 0;
	struct stall stall = { walk->stall.cpu, .after_ns = -1, .hog_seen_ns = -1 };

	for (const struct piece *piece = walk->pieces; piece < walk->pieces + walk->count;
	     piece++) {
		if (stall.trigger_ns &&
		    (!piece->late || level_ns <= 0 ||
		     piece->slice.start_ns - stall.end_ns > LONGEST_PREEMPTION_NS)) {
			session_add_incident(session, &stall);
			stall.trigger_ns = level_ns = 0;
		}
		if (level_ns <= 0 || !piece->late) {
			level_ns = peak_ns = 0;
			stall.start_ns = piece->slice.start_ns;
		}
		level_ns += piece->late ? intruded_ns(walk, piece) : 0;
		if (level_ns > threshold_ns && !stall.trigger_ns)
			stall.trigger_ns = piece->slice.end_ns - (level_ns - threshold_ns);
		if (level_ns > peak_ns) {
			peak_ns = level_ns;
			stall.end_ns = piece->slice.end_ns;
		}
	}
	if (stall.trigger_ns)
		session_add_incident(session, &stall);
}

static bool is_sought(const struct session_trace *trace, const struct stall *stall)
{
	return stall->trigger_ns >= trace->search_from_ns &&
	       stall->trigger_ns < trace->search_until_ns;
}

/* No later window finds a stall that is still going on, and it may yet be the longest. */
static int64_t rank_ns(const struct incident *incident)
{
	return incident->stall.ongoing ? NEVER_NS : stall_length_ns(&incident->stall);
}

/* Of the session's first count stalls, leaves the shortest out and only counts it. */
static void omit_shortest(struct session *session, size_t count)
{
	const struct incident *incidents = session->incidents;
	size_t shortest = 0;

	for (size_t i = 1; i < count; i++)
		if (rank_ns(&incidents[i]) <= rank_ns(&incidents[shortest]))
			shortest = i;
	session->omitted_stalls = MAX(session->omitted_stalls, 0) + 1;
	session->omitted_longest_ns =
		MAX(session->omitted_longest_ns, stall_length_ns(&incidents[shortest].stall));
	session_remove_incident(session, shortest);
}

static bool reaches_end_of_trace(const struct walk *walk, const struct extent *extent)
{
	const struct timeline timeline = trace_index_of_cpu(walk->index, walk->stall.cpu);

	return timeline.slices[timeline.count - 1].start_ns - extent->end_ns <= HANDOVER_NS;
}

void heartbeat_stalls_account(struct trace_index *index, struct session *session, int cpu)
{
	bool searches = index->trace->expected && index->trace->search_until_ns;
	struct walk walk = { index,
			     session,
			     { cpu, .end_ns = NEVER_NS, .source = SOURCE_HEARTBEAT },
			     .subject_prio = PRIO_NICE_0 };
	struct incident *incident;
	int64_t earliest_ns = 0;

	if (!searches && !next_on(session, cpu, &(size_t){ 0 }))
		return;
	walk.stall.tid = trace_index_heartbeat(index, cpu);
	walk_stall(&walk);
	if (searches)
		add_intrusions(&walk, session);
	for (size_t i = 0; (incident = next_on(session, cpu, &i));) {
		struct extent extent;

		fill_in_prios(incident, &walk);
		incident->stall.start_ns = MAX(incident->stall.start_ns, earliest_ns);
		extent = merge(&walk, session, i, earliest_ns);
		earliest_ns = extent.end_ns;
		if (searches && !is_sought(index->trace, &incident->stall)) {
			session_remove_incident(session, i);
			continue;
		}
		if (searches)
			incident->stall.ongoing = reaches_end_of_trace(&walk, &extent);
		add_shares(&walk, &extent, incident);

		/*
		 * Those before it are finished: they are of earlier CPUs, or earlier on this one.
		 */
		if (searches && i >= index->trace->most_incidents)
			omit_shortest(session, i + 1);
		else
			i++;
	}
	walk_free(&walk);
}
