#include "run/graphs.h"

#include <stdlib.h>

#include "profile/event.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "tally/ranking.h"
#include "view/export/folded.h"
#include "view/picture/flame_stacks.h"

/* Large enough to write most graphs in one call. Profiling a build makes thousands of them. */
#define STREAM_BYTES (32 * 1024)

struct graph {
	struct flame_stacks stacks;
	char *stem; /* its files' path within the results, without a suffix */
	char *title, *subtitle, *unit;
	struct graph *next;
};

struct slot {
	struct graph *graph;
	int uses; /* thread ids are reused in a long run */
};

static void graph_free(struct graph *graph)
{
	flame_stacks_free(&graph->stacks);
	free(graph->stem);
	free(graph->title);
	free(graph->subtitle);
	free(graph->unit);
	free(graph);
}

/* The same lines as report folded gives: states are merged, and kernel marks dropped. */
static void print_folded(const struct graph *graph, FILE *out)
{
	struct hashmap plain = { 0 };
	struct buffer key = { 0 };

	for (size_t id = 0; id < graph->stacks.groups.count; id++) {
		struct totals amount = { 0 };
		unsigned state;
		struct text names = flame_stacks_get(&graph->stacks, id, &state, &amount.weight);
		bool kernel;

		key.length = 0;
		while (names.length) {
			buffer_append(&key, fold_next(&names, &kernel));
			if (names.length)
				buffer_append_byte(&key, ';');
		}
		ranking_add(&plain, buffer_text(&key), amount);
	}
	folded_print(&plain, false, out);
	hashmap_free(&plain);
	buffer_free(&key);
}

static void print_svg(const struct graph *graph, FILE *out)
{
	flame_stacks_draw(&graph->stacks,
			  (struct svg_options){ .title = graph->title,
						.subtitle = graph->subtitle,
						.unit = graph->unit },
			  out);
}

static int draw(const struct results *results, const struct graph *graph, struct error *error)
{
	static const struct {
		const char *suffix;
		void (*print)(const struct graph *graph, FILE *out);
	} files[] = { { "folded", print_folded }, { "svg", print_svg } };
	char room[STREAM_BYTES];

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		struct path path = results_path(results, "%s.%s", graph->stem, files[i].suffix);
		FILE *out = results_open(&path, error);

		if (!out)
			return -1;
		setvbuf(out, room, _IOFBF, sizeof(room));
		files[i].print(graph, out);
		if (file_finish(out, path.string, error) < 0)
			return -1;
	}
	return 0;
}

static void *work(void *context)
{
	struct graphs *graphs = context;

	pthread_mutex_lock(&graphs->lock);
	while (graphs->queue || !graphs->closing) {
		struct graph *graph = graphs->queue;
		struct error error;
		int result;

		if (!graph) {
			pthread_cond_wait(&graphs->changed, &graphs->lock);
			continue;
		}
		graphs->queue = graph->next;
		pthread_mutex_unlock(&graphs->lock);
		result = draw(graphs->results, graph, &error);
		graph_free(graph);
		pthread_mutex_lock(&graphs->lock);
		if (result < 0) {
			graphs->failed = true;
			graphs->failure = error;
		}
	}
	pthread_mutex_unlock(&graphs->lock);
	return NULL;
}

static void queue_graph(struct graphs *graphs, struct slot *slot)
{
	pthread_mutex_lock(&graphs->lock);
	slot->graph->next = graphs->queue;
	graphs->queue = slot->graph;
	pthread_cond_signal(&graphs->changed);
	pthread_mutex_unlock(&graphs->lock);
	slot->graph = NULL;

	if (graphs->worker_count < graphs->most_workers &&
	    pthread_create(&graphs->workers[graphs->worker_count], NULL, work, graphs) == 0)
		graphs->worker_count++;
}

int graphs_init(struct graphs *graphs, const struct results *results, int jobs, struct error *error)
{
	*graphs = (struct graphs){ .results = results,
				   .threads = HASHMAP_OF(struct slot),
				   .events = HASHMAP_OF(struct slot),
				   .workers = memory_alloc((size_t)jobs, sizeof(pthread_t)),
				   .most_workers = jobs,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
	return results_make_directory(results, RESULTS_THREADS, error);
}

static struct slot *slot_of_thread(struct graphs *graphs, int pid, int tid)
{
	const int ids[] = { pid, tid };

	return hashmap_entry(&graphs->threads, HASHMAP_KEY(ids));
}

/* cpu_core/cycles/ and cpu_atom/cycles/ share a graph, but cycles:u and cycles:k do not. */
static struct text event_key(struct text event)
{
	return text_contains(event, "/") ? event_plain_name(event) : event;
}

/* Events whose names give the same file name are numbered, as reused thread ids are. */
static char *event_stem(struct graphs *graphs, struct text event)
{
	struct path name = results_plain_name(event);
	int same_name = 0;

	for (size_t id = 0; id < graphs->events.count; id++)
		same_name += !strcmp(results_plain_name(hashmap_key(&graphs->events, id)).string,
				     name.string);
	if (same_name > 1)
		return memory_format(RESULTS_EVENTS "/%s_%d", name.string, same_name);
	return memory_format(RESULTS_EVENTS "/%s", name.string);
}

void graphs_add(struct graphs *graphs, const struct sample *row)
{
	bool timed = text_is(row->event, WALL_CLOCK_EVENT);
	struct slot *slot = timed ? slot_of_thread(graphs, row->pid, row->tid) :
				    hashmap_entry(&graphs->events, event_key(row->event));

	if (!slot->graph) {
		slot->graph = memory_alloc(1, sizeof(*slot->graph));
		slot->uses++;
		if (!timed) {
			slot->graph->stem = event_stem(graphs, event_key(row->event));
			slot->graph->title = text_duplicate(row->event);
			slot->graph->unit = text_duplicate(event_plain_name(row->event));
		}
	}
	flame_stacks_add(&slot->graph->stacks, row, row->state, row->weight);
}

void graphs_end_thread(struct graphs *graphs, const struct thread *thread)
{
	struct slot *slot = slot_of_thread(graphs, thread->pid, thread->tid);
	struct graph *graph = slot->graph;

	if (!graph)
		return;
	if (slot->uses > 1)
		graph->stem = memory_format(RESULTS_THREADS "/%d_%d_%d", thread->pid, thread->tid,
					    slot->uses);
	else
		graph->stem = memory_format(RESULTS_THREADS "/%d_%d", thread->pid, thread->tid);
	graph->title = memory_format("%s (pid %d, tid %d)", thread->name, thread->pid, thread->tid);
	graph->subtitle = memory_format("%s running, %s preempted, %s blocked",
					clock_duration(thread->running_ns).string,
					clock_duration(thread->preempted_ns).string,
					clock_duration(thread->blocked_ns).string);
	graph->unit = text_duplicate(TEXT(UNIT_NS));
	queue_graph(graphs, slot);
}

static void drop_unfinished(struct hashmap *slots)
{
	for (size_t id = 0; id < slots->count; id++) {
		const struct slot *slot = hashmap_value(slots, id);

		if (slot->graph)
			graph_free(slot->graph);
	}
	hashmap_free(slots);
}

int graphs_finish(struct graphs *graphs, struct error *error)
{
	int result = graphs->events.count ?
			     results_make_directory(graphs->results, RESULTS_EVENTS, error) :
			     0;

	for (size_t id = 0; !result && id < graphs->events.count; id++)
		queue_graph(graphs, hashmap_value(&graphs->events, id));
	drop_unfinished(&graphs->events);
	drop_unfinished(&graphs->threads);

	pthread_mutex_lock(&graphs->lock);
	graphs->closing = true;
	pthread_cond_broadcast(&graphs->changed);
	pthread_mutex_unlock(&graphs->lock);
	if (!graphs->worker_count)
		work(graphs);
	while (graphs->worker_count)
		pthread_join(graphs->workers[--graphs->worker_count], NULL);
	free(graphs->workers);

	if (!graphs->failed)
		return result;
	*error = graphs->failure;
	return -1;
}
