#include "view/export/trace_threads.h"

#ifdef HAVE_JANSSON

struct progress {
	int64_t first_wait_ns;
	int64_t resumed_ns; /* 0 until it has waited */
	int cpu;
	char comm[TASK_NAME_BYTES];
};

static struct progress *progress_of(struct trace_threads *threads, int tid)
{
	threads->by_tid.value_size = sizeof(struct progress);
	return hashmap_entry(&threads->by_tid, HASHMAP_KEY(tid));
}

/* A thread was in that state between those times; row tells the rest. */
static void add_state(struct trace_threads *threads, struct sample row, enum sample_state state,
		      int64_t from_ns, int64_t to_ns)
{
	static const enum span_kind kinds[] = { [SAMPLE_RUNNING] = SPAN_TASK,
						[SAMPLE_PREEMPTED] = SPAN_WAITING,
						[SAMPLE_BLOCKED] = SPAN_BLOCKED };
	struct span span;

	row.state = state;
	row.time_ns = from_ns;
	if (from_ns < 0 || to_ns <= from_ns || !filter_keeps_sample(threads->filter, &row))
		return;
	span = span_between(from_ns, to_ns, kinds[state], TEXT(""));
	span.tid = row.tid;
	span.cpu = state == SAMPLE_RUNNING ? row.cpu : -1;
	trace_tracks_add(threads->tracks, (struct lane_key){ LANE_THREAD, row.tid }, &span);
}

bool trace_threads_takes(const struct sample *row)
{
	return text_is(row->event, WALL_CLOCK_EVENT) &&
	       !text_is(row->frames[0].name, "[" SHORT_WAITS "]");
}

void trace_threads_add(struct trace_threads *threads, const struct sample *row)
{
	struct progress *progress = progress_of(threads, row->tid);
	int64_t end_ns;

	progress->cpu = row->cpu;
	text_copy(row->comm, progress->comm, sizeof(progress->comm));
	if (row->state == SAMPLE_RUNNING || row->time_ns < progress->resumed_ns ||
	    __builtin_add_overflow(row->time_ns, row->weight, &end_ns))
		return;
	if (progress->resumed_ns)
		add_state(threads, *row, SAMPLE_RUNNING, progress->resumed_ns, row->time_ns);
	else
		progress->first_wait_ns = row->time_ns;
	add_state(threads, *row, row->state, row->time_ns, end_ns);
	progress->resumed_ns = end_ns;
}

void trace_threads_end(struct trace_threads *threads, const struct thread *thread)
{
	const struct lane_key key = { LANE_THREAD, thread->tid };
	struct progress *progress = progress_of(threads, thread->tid);
	struct sample row = { threads->tracks->session,
			      .cpu = -1,
			      .pid = thread->pid,
			      .tid = thread->tid,
			      .comm = text_of(progress->comm),
			      .thread = text_of(thread->name) };

	if (progress->resumed_ns)
		add_state(threads, row, SAMPLE_RUNNING, thread->start_ns, progress->first_wait_ns);
	row.cpu = progress->comm[0] ? progress->cpu : -1;
	add_state(threads, row, SAMPLE_RUNNING, progress->resumed_ns ?: thread->start_ns,
		  thread->end_ns);
	progress->resumed_ns = 0;
	if (trace_tracks_has(threads->tracks, key))
		trace_tracks_name(threads->tracks, key, thread->name);
}

#endif
