#include "trace/lanes.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/sorted.h"
#include "trace/cpu_holder.h"

/* How much is kept before and after a stall. */
#define MARGIN_PART 4
#define LEAST_MARGIN_NS (2 * MILLISECOND_NS)

/* A thread that is not in the chain gets a lane if it had this part of the stall. */
#define NOTABLE_PART 20
#define MOST_VICTIMS 4

struct window {
	int64_t from_ns;
	int64_t to_ns;
	const struct incident *incident;
	struct trace_index *index;
	struct session *session;
};

static struct lane *find_lane(struct session *session, enum lane_kind kind, int cpu, int tid)
{
	struct lane *lane;

	for (size_t i = 0; i < session->lane_count; i++)
		if (session->lanes[i].cpu == cpu && session->lanes[i].tid == tid)
			return &session->lanes[i];
	lane = MEMORY_PUSH(session->lanes, session->lane_count, session->lane_capacity);
	*lane = lane_of_kind(kind);
	lane->cpu = cpu;
	lane->tid = tid;
	return lane;
}

/* Windows come in order of their starts, so the lane lacks only what follows its end. */
static int64_t first_missing_ns(const struct window *window, const struct lane *lane)
{
	return MAX(window->from_ns, lane->count ? span_end_ns(&lane->spans[lane->count - 1]) : 0);
}

static void add_cpu(const struct window *window, int cpu)
{
	struct timeline timeline;
	struct lane *lane;
	int64_t from_ns;

	if (!cpus_has(&window->index->trace->cpus, cpu))
		return;
	timeline = trace_index_of_cpu(window->index, cpu);
	lane = find_lane(window->session, LANE_CPU, cpu, -1);
	from_ns = first_missing_ns(window, lane);
	for (size_t i = timeline_find(timeline, from_ns); from_ns < window->to_ns; i++) {
		struct slice slice = timeline.slices[i];
		struct span span;

		slice.start_ns = from_ns;
		slice.end_ns = from_ns = MIN(slice.end_ns, window->to_ns);
		span = holder_span(window->index->trace, &slice);
		span.cpu = -1;
		lane_add(lane, span);
	}
}

static struct span span_of_state(const struct thread_interval *interval, int64_t from_ns,
				 int64_t to_ns)
{
	struct span span = span_between(from_ns, to_ns, SPAN_TASK, TEXT(""));

	if (interval->state >= THREAD_ASLEEP)
		return span_between(from_ns, to_ns, SPAN_BLOCKED,
				    text_of(wait_names[interval_wait_kind(interval)]));
	if (interval->state == THREAD_IN_SLACK)
		return span_between(from_ns, to_ns, SPAN_TIMER, TEXT(SHARE_TIMER_SLACK));
	if (interval->state != THREAD_RUNNING)
		span.kind = interval->state == THREAD_OVERDUE ? SPAN_TIMER : SPAN_WAITING;
	span.cpu = interval->cpu;
	return span;
}

static void add_untraced(struct lane *lane, int64_t from_ns, int64_t to_ns)
{
	lane_add(lane, span_between(from_ns, to_ns, SPAN_UNACCOUNTED, TEXT(SHARE_NOT_TRACED)));
}

static void add_states(const struct window *window, struct lane *lane)
{
	const struct known_task *task = task_tree_find(window->index->trace->tasks, lane->tid);
	int64_t from_ns = MAX(first_missing_ns(window, lane), task->born_ns);
	const struct intervals list = trace_index_of_thread(window->index, lane->tid, from_ns);
	const struct thread_interval *wait = NULL;

	for (size_t i = 0; i < list.count && from_ns < window->to_ns; i++) {
		const struct thread_interval *interval = &list.intervals[i];
		struct span span = span_of_state(interval, MAX(from_ns, interval->start_ns),
						 MIN(window->to_ns, interval->end_ns));

		if (interval->exited)
			return;

		/* A sleep that is not seen to end may have been ended from another CPU. */
		if (span.ns <= 0 || (span.kind == SPAN_BLOCKED && interval->open &&
				     window->index->trace->has_other_cpus))
			break;
		add_untraced(lane, from_ns, span.start_ns);

		/* The wake-up goes on the span after the wait, skipping those of a late timer. */
		if (wait && wait->waker != WAKER_UNKNOWN && span.start_ns == from_ns &&
		    (span.kind == SPAN_WAITING || span.kind == SPAN_TASK)) {
			span.woken_ns = from_ns;
			span.waker_tid = wait->waker;
			span.waker_cpu = wait->state == THREAD_SPINNING ? -1 : wait->waker_cpu;
		}
		if (span.kind != SPAN_TIMER || span.start_ns != from_ns)
			wait = span.kind == SPAN_BLOCKED ? interval : NULL;
		lane_add(lane, span);
		from_ns = span_end_ns(&span);
	}
	add_untraced(lane, from_ns, window->to_ns);
}

static void add_thread(const struct window *window, int tid)
{
	const struct task_tree *tasks = window->index->trace->tasks;
	struct lane *lane;

	if (tid <= 0 || !trace_index_of_thread(window->index, tid, window->from_ns).count)
		return;
	lane = find_lane(window->session, LANE_THREAD, -1, tid);
	lane->pid = task_tree_pid(tasks, tid);
	text_copy(text_of(task_tree_name_at(tasks, tid, stall_middle_ns(&window->incident->stall))),
		  lane->name, sizeof(lane->name));
	add_states(window, lane);
}

static void add_other_threads(const struct window *window)
{
	const struct incident *incident = window->incident;

	for (size_t i = 0; i < incident->link_count; i++)
		add_thread(window, incident->links[i].holder.culprit.tid);
	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].relation == RELATION_AWAITED ||
		    incident->shares[i].ns >= stall_length_ns(&incident->stall) / NOTABLE_PART)
			add_thread(window, incident->shares[i].holder.culprit.tid);
	for (size_t i = 0; i < MIN(incident->suspect_count, MOST_VICTIMS); i++)
		add_thread(window, incident->suspects[i].tid);
}

static void add_window(const struct window *window)
{
	const struct session_trace *trace = window->index->trace;
	const struct incident *incident = window->incident;
	cpu_set_t cpus = trace->cpus;

	if (CPU_COUNT(&cpus) > LANES_MOST_CPUS)
		CPU_ZERO(&cpus);
	for (size_t i = 0; i < incident->span_count; i++)
		if (incident->spans[i].cpu >= 0)
			cpus_add(&cpus, incident->spans[i].cpu);
	FOR_EACH_CPU (cpu, &cpus)
		add_cpu(window, cpu);
	add_thread(window, incident->stall.tid ?:
				   trace_index_heartbeat(window->index, incident->stall.cpu));
	if (trace->has_all_wakings)
		add_other_threads(window);
}

/*
 * Finds the highest limit on spans per lane with which all lanes fit, and merges them down to it.
 */
static void fit_lanes(struct session *session)
{
	size_t most = SPANS_STORED, total;

	do {
		total = 0;
		for (size_t i = 0; i < session->lane_count; i++)
			total += MIN(session->lanes[i].count, most);
	} while (total > SPANS_STORED && (most = most * 15 / 16));
	for (size_t i = 0; i < session->lane_count; i++)
		lane_merge(&session->lanes[i], most);
}

void lanes_add(struct trace_index *index, struct session *session)
{
	struct window *windows = memory_alloc(session->incident_count + 1, sizeof(*windows));
	size_t count = 0;

	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;
		int64_t margin_ns = MAX(stall_length_ns(stall) / MARGIN_PART, LEAST_MARGIN_NS);

		if (session->incidents[i].share_count)
			windows[count++] =
				(struct window){ MAX(stall->start_ns - margin_ns, 0),
						 stall->end_ns + margin_ns, &session->incidents[i],
						 index, session };
	}
	qsort(windows, count, sizeof(*windows), sorted_order);
	for (size_t i = 0; i < count; i++)
		add_window(&windows[i]);
	fit_lanes(session);
	free(windows);
}
