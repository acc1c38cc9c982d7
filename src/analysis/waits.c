#include "analysis/waits.h"

#include <stdlib.h>

#include "sys/buffer.h"
#include "sys/clock.h"

struct waiter {
	bool waiting;
	bool assumed;
	struct sample sample; /* its texts lie in strings; depth is 0 while it has no stack */
	struct frame *frames;
	size_t frame_capacity;
	struct buffer strings;
};

static const struct frame no_stack = PSEUDO_FRAME("no stack");

void waits_init(struct waits *waits, const struct session *session, const char *event,
		const struct sink *next)
{
	*waits = (struct waits){ .next = *next,
				 .session = session,
				 .event = event,
				 .end_ns = NEVER_NS,
				 .threads = HASHMAP_OF(struct waiter) };
}

/* The room has been reserved, so earlier copies do not move. */
static struct text keep_text(struct buffer *strings, struct text text)
{
	const char *copy = strings->bytes + strings->length;

	buffer_append(strings, text);
	return (struct text){ copy, text.length };
}

static void keep_sample(struct waiter *waiter, const struct sample *sample)
{
	size_t bytes = sample->comm.length + sample->thread.length;
	struct buffer *strings = &waiter->strings;

	for (size_t i = 0; i < sample->depth; i++)
		bytes += sample->frames[i].path.length + sample->frames[i].name.length;
	strings->length = 0;
	buffer_reserve(strings, bytes);
	waiter->frames = memory_reserve(waiter->frames, &waiter->frame_capacity, sample->depth,
					sizeof(*waiter->frames));
	for (size_t i = 0; i < sample->depth; i++) {
		waiter->frames[i] = sample->frames[i];
		waiter->frames[i].path = keep_text(strings, sample->frames[i].path);
		waiter->frames[i].name = keep_text(strings, sample->frames[i].name);
	}
	waiter->sample = *sample;
	waiter->sample.frames = waiter->frames;
	waiter->sample.comm = keep_text(strings, sample->comm);
	waiter->sample.thread = keep_text(strings, sample->thread);
	waiter->sample.detail = TEXT("");
}

static int end_wait(const struct waits *waits, struct waiter *waiter, int64_t end_ns,
		    struct error *error)
{
	struct sample wait = waiter->sample;

	if (!waiter->waiting)
		return 0;
	waiter->waiting = waiter->assumed = false;
	waiter->sample.depth = 0;

	if (wait.time_ns < waits->begin_ns)
		wait.time_ns = waits->begin_ns;
	if (end_ns > waits->end_ns)
		end_ns = waits->end_ns;
	if (end_ns <= wait.time_ns || !waits->next.sample)
		return 0;
	wait.weight = (uint64_t)(end_ns - wait.time_ns);
	wait.session = waits->session;
	wait.event = text_of(waits->event);
	if (!wait.depth) {
		wait.frames = &no_stack;
		wait.depth = 1;
		wait.has_stack = true;
	}
	return waits->next.sample(waits->next.state, &wait, error);
}

/* The thread was seen on a CPU without having come back to one. */
static int seen_running(const struct waits *waits, struct waiter *waiter, int64_t time_ns,
			struct error *error)
{
	/* Either it never was waiting, or the record of its return is lost. */
	return end_wait(waits, waiter, waiter->assumed ? 0 : time_ns, error);
}

static int take_sample(void *state, const struct sample *sample, struct error *error)
{
	struct waits *waits = state;
	struct waiter *waiter = hashmap_entry(&waits->threads, HASHMAP_KEY(sample->tid));

	if (seen_running(waits, waiter, sample->time_ns, error) < 0)
		return -1;
	if (text_starts_with(sample->event, WAITS_SWITCH_EVENT)) {
		keep_sample(waiter, sample);
		return 0;
	}
	return waits->next.sample ? waits->next.sample(waits->next.state, sample, error) : 0;
}

static void begin_wait(struct waiter *waiter, const struct task_event *event)
{
	waiter->waiting = true;
	waiter->sample.time_ns = event->time_ns;
	waiter->sample.cpu = event->cpu;
	waiter->sample.pid = event->pid;
	waiter->sample.tid = event->tid;
	waiter->sample.state =
		event->kind == TASK_SWITCH_PREEMPTED ? SAMPLE_PREEMPTED : SAMPLE_BLOCKED;
}

static int take_task(void *state, const struct task_event *event, struct error *error)
{
	struct waits *waits = state;

	/* Thread 0 is every CPU's idle task; a name can be changed from outside, during a wait. */
	if (event->tid > 0 && event->time_ns && event->kind != TASK_RENAME) {
		struct waiter *waiter = hashmap_entry(&waits->threads, HASHMAP_KEY(event->tid));

		if ((event->kind == TASK_SWITCH_IN ? end_wait : seen_running)(
			    waits, waiter, event->time_ns, error) < 0)
			return -1;
		if (event->kind == TASK_SWITCH_BLOCKED || event->kind == TASK_SWITCH_PREEMPTED)
			begin_wait(waiter, event);
	}
	return waits->next.task ? waits->next.task(waits->next.state, event, error) : 0;
}

struct sink waits_sink(struct waits *waits)
{
	return (struct sink){ .sample = take_sample, .task = take_task, .state = waits };
}

void waits_assume(struct waits *waits, const struct sample *sample)
{
	struct waiter *waiter = hashmap_entry(&waits->threads, HASHMAP_KEY(sample->tid));

	keep_sample(waiter, sample);
	waiter->waiting = waiter->assumed = true;
}

int waits_finish(struct waits *waits, int64_t end_ns, struct error *error)
{
	for (size_t id = 0; id < waits->threads.count; id++)
		if (end_wait(waits, hashmap_value(&waits->threads, id), end_ns, error) < 0)
			return -1;
	return 0;
}

void waits_free(struct waits *waits)
{
	for (size_t id = 0; id < waits->threads.count; id++) {
		struct waiter *waiter = hashmap_value(&waits->threads, id);

		free(waiter->frames);
		buffer_free(&waiter->strings);
	}
	hashmap_free(&waits->threads);
}
