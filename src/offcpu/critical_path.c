#include "offcpu/critical_path.h"

#include <stdlib.h>

#include "offcpu/wakers.h"
#include "profile/columns.h"
#include "sys/clock.h"
#include "sys/sorted.h"

#define DEEPEST_CHAIN 16

/* The threads of a process that exits all end within this time. */
#define EXIT_TOGETHER_NS (20 * MILLISECOND_NS)

struct path_wait {
	int64_t start_ns;
	int64_t end_ns;
	int64_t waited_ns; /* by its thread in all, up to its end */
	int64_t woken_ns;
	int waker_tid; /* 0 if unknown */
	uint32_t place;
	uint32_t group;
	enum span_kind kind;
};

/* A running row is no interval: it has the thread's running time since the row before. */
struct path_row {
	int64_t ran_ns; /* by its thread in all, up to its end */
	uint32_t place;
};

struct path_thread {
	struct thread facts; /* without created_by; zeroed until it ends */
	uint32_t earlier;    /* the index, plus one, of the thread that had its tid before */
	struct path_wait *waits;
	size_t wait_count, wait_capacity;
	struct path_row *rows;
	size_t row_count, row_capacity;
};

static struct path_thread *open_thread(struct critical_path *path, int tid)
{
	uint32_t *latest;

	path->latest.value_size = sizeof(*latest);
	latest = hashmap_entry(&path->latest, HASHMAP_KEY(tid));
	if (!*latest || path->threads[*latest - 1].facts.tid) {
		MEMORY_PUSH(path->threads, path->count, path->capacity)->earlier = *latest;
		*latest = (uint32_t)path->count;
	}
	return &path->threads[*latest - 1];
}

/* The thread that had the tid at that time, or most recently before it; or NULL. */
static const struct path_thread *thread_at(const struct critical_path *path, int tid,
					   int64_t time_ns)
{
	const uint32_t id = hashmap_find(&path->latest, HASHMAP_KEY(tid));
	uint32_t number = id == HASHMAP_ABSENT ? 0 : *(uint32_t *)hashmap_value(&path->latest, id);

	for (; number; number = path->threads[number - 1].earlier)
		if (path->threads[number - 1].facts.tid &&
		    path->threads[number - 1].facts.start_ns < time_ns)
			return &path->threads[number - 1];
	return NULL;
}

static uint32_t place_of(struct critical_path *path, struct text thread, const char *state,
			 struct text function)
{
	path->key.length = 0;
	buffer_printf(&path->key, "%.*s%c%s%c", TEXT_ARGS(thread), '\0', state, '\0');
	buffer_append(&path->key, function);
	return ranking_add(&path->places, buffer_text(&path->key), (struct totals){ 0 });
}

static bool has_room(struct critical_path *path)
{
	path->too_long |= ++path->span_count > CRITICAL_PATH_MOST_SPANS;
	return !path->too_long;
}

void critical_path_add_running(struct critical_path *path, const struct sample *row,
			       struct text function)
{
	struct path_thread *thread = open_thread(path, row->tid);
	int64_t ran_ns = thread->row_count ? thread->rows[thread->row_count - 1].ran_ns : 0;

	if (has_room(path))
		*MEMORY_PUSH(thread->rows, thread->row_count, thread->row_capacity) =
			(struct path_row){ ran_ns + (int64_t)row->weight,
					   place_of(path, row->thread, state_names[row->state],
						    function) };
}

void critical_path_add_wait(struct critical_path *path, const struct sample *wait,
			    struct text function, uint32_t group)
{
	struct path_thread *thread = open_thread(path, wait->tid);
	int64_t waited_ns =
		thread->wait_count ? thread->waits[thread->wait_count - 1].waited_ns : 0;

	if (has_room(path))
		*MEMORY_PUSH(thread->waits, thread->wait_count, thread->wait_capacity) =
			(struct path_wait){
				wait->time_ns,
				wait->time_ns + (int64_t)wait->weight,
				waited_ns + (int64_t)wait->weight,
				wait->waker ? MAX(wait->waker->time_ns, wait->time_ns) : 0,
				wait->waker ? wait->waker->tid : 0,
				place_of(path, wait->thread, state_names[wait->state], function),
				group,
				wait->state == SAMPLE_BLOCKED ? SPAN_BLOCKED : SPAN_WAITING,
			};
}

void critical_path_end_thread(struct critical_path *path, const struct thread *thread)
{
	struct thread *facts = &open_thread(path, thread->tid)->facts;

	*facts = *thread;
	facts->created_by = NULL;
}

/* The number of the thread's waits that began before then. */
static size_t waits_before(const struct path_thread *thread, int64_t time_ns)
{
	if (time_ns <= 0)
		return 0;
	return sorted_count_up_to(thread->waits, thread->wait_count, sizeof(*thread->waits),
				  (uint64_t)time_ns - 1);
}

static void add_time(struct critical_path *path, uint32_t place, int64_t ns)
{
	ranking_totals(&path->places, place)->weight += (uint64_t)ns;
}

static void add_own(struct critical_path *path, const struct path_thread *thread,
		    enum sample_state state, const char *what, int64_t ns)
{
	if (ns > 0)
		add_time(path,
			 place_of(path, text_of(thread->facts.name), state_names[state],
				  text_of(what)),
			 ns);
}

/* from_ns and to_ns count the thread's running time, and are not times on the clock. */
static void add_running(struct critical_path *path, const struct path_thread *thread,
			int64_t from_ns, int64_t to_ns)
{
	size_t low = sorted_count_up_to(thread->rows, thread->row_count, sizeof(*thread->rows),
					(uint64_t)from_ns);

	for (; low < thread->row_count && from_ns < to_ns; low++) {
		int64_t until_ns = MIN(thread->rows[low].ran_ns, to_ns);

		add_time(path, thread->rows[low].place, until_ns - from_ns);
		from_ns = until_ns;
	}
	add_own(path, thread, SAMPLE_RUNNING, "[unsampled]", to_ns - from_ns);
}

static void add_span(struct critical_path *path, const struct path_thread *thread,
		     enum span_kind kind, int64_t from_ns, int64_t to_ns)
{
	struct span span = span_between(from_ns, to_ns, kind, text_of(thread->facts.name));

	span.tid = thread->facts.tid;
	lane_add(&path->lane, span);
}

/* Records other, unless it is NULL, as the waker of the thread's earliest span. Returns other. */
static const struct path_thread *hand_over(struct critical_path *path,
					   const struct path_thread *thread,
					   const struct path_thread *other)
{
	struct span *span = path->lane.count ? &path->lane.spans[path->lane.count - 1] : NULL;

	if (other && span && span->tid == thread->facts.tid) {
		span->woken_ns = span->start_ns;
		span->waker_tid = other->facts.tid;
	}
	return other;
}

static const struct path_thread *waker_of(const struct critical_path *path,
					  const struct path_wait *wait)
{
	return wait->waker_tid ? thread_at(path, wait->waker_tid, wait->woken_ns) : NULL;
}

/* Moves *time_ns back past the thread's previous wait, or to its start. Returns the next thread. */
static const struct path_thread *step_back(struct critical_path *path,
					   const struct path_thread *thread, int64_t *time_ns)
{
	const struct thread *facts = &thread->facts;
	const int64_t until_ns = MIN(*time_ns, facts->end_ns);
	const size_t count = waits_before(thread, until_ns);
	const struct path_wait *wait = count ? &thread->waits[count - 1] : NULL;
	const int64_t resumed_ns = wait ? MIN(wait->end_ns, until_ns) : facts->start_ns;
	const int64_t not_run_ns = facts->start_ns + (wait ? wait->waited_ns : 0);
	const struct path_thread *waker = wait ? waker_of(path, wait) : NULL;

	add_own(path, thread, SAMPLE_RUNNING, WAKER_EXITING, *time_ns - until_ns);
	add_running(path, thread, resumed_ns - not_run_ns, until_ns - not_run_ns);
	add_span(path, thread, SPAN_TASK, resumed_ns, *time_ns);
	*time_ns = resumed_ns;
	if (!wait)
		return hand_over(path, thread, thread_at(path, facts->parent_tid, facts->start_ns));

	/* Time must go back with each change of threads, or two could hand over for ever. */
	if (waker && (wait->woken_ns < resumed_ns || waker->facts.end_ns < resumed_ns)) {
		*time_ns = MIN(wait->woken_ns, resumed_ns);
		add_own(path, thread, SAMPLE_PREEMPTED, "[woken]", resumed_ns - *time_ns);
		add_span(path, thread, SPAN_WAITING, *time_ns, resumed_ns);
		return hand_over(path, thread, waker);
	}
	add_time(path, wait->place, resumed_ns - wait->start_ns);
	add_span(path, thread, wait->kind, wait->start_ns, resumed_ns);
	*time_ns = wait->start_ns;
	return thread;
}

/* The process's main thread; or, if the main thread exited early, the thread that exited last. */
static const struct path_thread *last_of_process(const struct critical_path *path, int pid)
{
	const struct path_thread *leader = thread_at(path, pid, NEVER_NS), *last = leader;

	for (size_t i = 0; leader && i < path->count; i++)
		if (path->threads[i].facts.pid == pid &&
		    path->threads[i].facts.end_ns > last->facts.end_ns)
			last = &path->threads[i];
	if (path->too_long || !leader)
		return NULL;
	return last->facts.end_ns - leader->facts.end_ns > EXIT_TOGETHER_NS ? last : leader;
}

void critical_path_find(struct critical_path *path, int pid, int64_t begin_ns, int64_t end_ns)
{
	const struct path_thread *thread = last_of_process(path, pid);
	int64_t time_ns = end_ns;

	if (!thread || end_ns <= begin_ns)
		return;
	path->lane = lane_of_kind(LANE_PATH);
	while (thread && time_ns > begin_ns)
		thread = step_back(path, thread, &time_ns);

	/* The record of a fork was lost. */
	if (time_ns > begin_ns)
		add_time(path, place_of(path, TEXT(""), "", TEXT("[unaccounted]")),
			 time_ns - begin_ns);
	lane_add(&path->lane, span_between(begin_ns, time_ns, SPAN_UNACCOUNTED, TEXT("")));
	qsort(path->lane.spans, path->lane.count, sizeof(*path->lane.spans), sorted_order);
	lane_merge(&path->lane, SPANS_STORED);
}

/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_CHAIN */
static void follow_chain(const struct critical_path *path, const struct path_thread *thread,
			 int64_t from_ns, int64_t to_ns, int depth, int64_t *group_ns)
{
	for (size_t i = waits_before(thread, to_ns); i-- && thread->waits[i].end_ns > from_ns;) {
		const struct path_wait *wait = &thread->waits[i];
		const struct path_thread *waker = waker_of(path, wait);
		const int64_t start_ns = MAX(from_ns, wait->start_ns);

		group_ns[wait->group] += MIN(to_ns, wait->end_ns) - start_ns;
		if (waker && depth < DEEPEST_CHAIN && start_ns < wait->woken_ns)
			follow_chain(path, waker, start_ns, MIN(to_ns, wait->woken_ns), depth + 1,
				     group_ns);
	}
}

void critical_path_find_delays(const struct critical_path *path, int pid, int64_t *group_ns)
{
	const struct path_thread *thread = last_of_process(path, pid);

	if (thread)
		follow_chain(path, thread, thread->facts.start_ns, thread->facts.end_ns, 0,
			     group_ns);
}

void critical_path_free(struct critical_path *path)
{
	for (size_t i = 0; i < path->count; i++) {
		free(path->threads[i].waits);
		free(path->threads[i].rows);
	}
	free(path->threads);
	free(path->lane.spans);
	hashmap_free(&path->places);
	hashmap_free(&path->latest);
	buffer_free(&path->key);
}
