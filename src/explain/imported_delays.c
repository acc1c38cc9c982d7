#include "explain/imported_delays.h"

#include <stdlib.h>

struct search {
	const struct imported_trace *trace;
	const struct task_tree *tasks;
	const struct filter *filter;
	struct delays delays;
	bool is_open; /* the delay that ends now was cut off, and is longer */
	bool is_lost; /* it ends where nothing is known of its thread */
	struct imported_delays named, others; /* by whether the filter names their threads */
};

static int64_t length_of(const struct delay *delay)
{
	return delay->end_ns - delay->start_ns;
}

static int earliest_first(const void *left, const void *right)
{
	const struct delay *a = left, *b = right;

	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns) ?:
		       (a->tid > b->tid) - (a->tid < b->tid);
}

static int longest_first(const void *left, const void *right)
{
	int64_t a = length_of(left), b = length_of(right);

	return (a < b) - (a > b) ?: earliest_first(left, right);
}

static size_t most_delays(const struct filter *filter)
{
	return filter->has_length ? IMPORT_MOST_DELAYS : IMPORT_USUAL_DELAYS;
}

static void keep_longest(struct imported_delays *list, size_t most)
{
	if (list->count <= most)
		return;
	qsort(list->delays, list->count, sizeof(*list->delays), longest_first);
	list->count = most;
}

static bool is_named(const struct search *search, int tid)
{
	const struct filter *filter = search->filter;
	struct suspect task;

	if (!filter->comm && !filter->pids.count && !filter->tids.count)
		return true;
	task = (struct suspect){ task_tree_pid(search->tasks, tid), .tid = tid };
	text_copy(text_of(task_tree_find(search->tasks, tid)->name), task.thread,
		  sizeof(task.thread));
	text_copy(text_of(task_tree_find(search->tasks, task.pid)->name), task.comm,
		  sizeof(task.comm));
	return filter_keeps_suspect(filter, &task);
}

static void add_delay(void *context, const struct delay *delay, const char *name)
{
	struct search *search = context;
	const struct filter *filter = search->filter;
	const size_t most = most_delays(filter);
	struct imported_delays *list;

	(void)name;

	/* Only a stack could tell a doubtful sleep from one by choice. */
	if (search->is_lost || (delay->doubtful && !search->trace->stacks.by_event.count) ||
	    length_of(delay) <= filter->longer_than_ns || !filter_keeps_cpu(filter, delay->cpu) ||
	    (filter->realtime && delay->prio >= PRIO_FIRST_NORMAL))
		return;
	list = is_named(search, delay->tid) ? &search->named : &search->others;
	if (list->found++ >= 2 * most && length_of(delay) < length_of(&list->delays[most - 1]))
		return;
	*MEMORY_PUSH(list->delays, list->count, list->capacity) = *delay;
	list->delays[list->count - 1].ongoing = search->is_open;
	if (list->count == 2 * most)
		keep_longest(list, most);
}

/* Nothing says that a thread was not meant to wait for a disk, or to be stopped. */
static void add_interval(void *context, const struct thread_interval *interval, const char *name)
{
	struct search *search = context;
	struct thread_interval seen = *interval;

	seen.state = seen.state == THREAD_UNINTERRUPTIBLE ? THREAD_ASLEEP : seen.state;
	seen.stopped = seen.open = false;
	search->is_lost = seen.state == THREAD_UNKNOWN;
	delays_add(&search->delays, &seen, name);
	if (!interval->open && !interval->cut_short)
		return;
	search->is_open = seen.state != THREAD_RUNNING;
	delays_add(&search->delays, &(struct thread_interval){ .tid = seen.tid }, name);
	search->is_open = false;
}

struct imported_delays imported_delays_find(const struct imported_trace *trace,
					    const struct trace_index *index,
					    const struct filter *filter)
{
	struct search search = { trace, index->trace->tasks, filter,
				 .delays = { filter->longer_than_ns, add_delay, &search,
					     .lacks_interrupts = !trace->has_interrupts } };
	struct imported_delays *chosen;

	trace_index_replay(index,
			   &(struct thread_states){ .visit = add_interval, .context = &search });
	delays_free(&search.delays);

	/* A filter that names no late thread may name a culprit. */
	chosen = search.named.found ? &search.named : &search.others;
	free(search.named.found ? search.others.delays : search.named.delays);
	keep_longest(chosen, most_delays(filter));
	if (chosen->count)
		qsort(chosen->delays, chosen->count, sizeof(*chosen->delays), earliest_first);
	return *chosen;
}

static void describe_lacks(const struct imported_trace *trace, struct buffer *out)
{
	const struct {
		bool applies;
		const char *words;
	} lacks[] = {
		{ !trace->has_wakeups, "wake-ups (so only preemptions are seen)" },
		{ !trace->has_migrations &&
			  CPU_COUNT(&trace->capture.manifest.settings.traced) > 1 &&
			  !trace->is_timerlat,
		  "migrations (so delays that end on another CPU are not seen)" },
		{ !trace->has_interrupts, "interrupts (their time counts as the task's)" },
		{ !trace->has_timers, "timers (so a delay starts at the wake-up)" },
		{ trace->is_timerlat, "priorities" },
		{ !trace->stacks.by_event.count, "stacks (so no function is named)" },
	};
	const char *lead = "; it lacks ";

	for (size_t i = 0; i < COUNT_OF(lacks); i++) {
		if (!lacks[i].applies)
			continue;
		buffer_printf(out, "%s%s", lead, lacks[i].words);
		lead = ", ";
	}
	if (trace->missing_switches)
		buffer_printf(out, "; missing switches: %zu", trace->missing_switches);
}

void imported_delays_describe(const struct imported_trace *trace,
			      const struct imported_delays *delays, const struct filter *filter,
			      struct buffer *out)
{
	if (delays->count < delays->found)
		buffer_printf(out, "took the longest %zu of the trace's %zu delays", delays->count,
			      delays->found);
	else
		buffer_printf(out, "took the trace's %zu delay%s", delays->count,
			      delays->count == 1 ? "" : "s");
	if (filter->has_length)
		buffer_printf(out, " over %s", clock_duration(filter->longer_than_ns).string);
	else if (delays->count < delays->found)
		buffer_append(out, TEXT(" (--longer-than takes others)"));
	describe_lacks(trace, out);
}
