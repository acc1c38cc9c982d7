#include "offcpu/waits.h"

#include <stdlib.h>

#include "profile/session.h"
#include "sys/buffer.h"
#include "sys/clock.h"

/* The first Linux whose record of a switch says that the thread was preempted. */
#define PREEMPTION_TOLD_SINCE "4.17"

struct waiter {
	bool waiting;
	bool assumed;	      /* the wait comes from waits_assume(), not from a record */
	struct sample sample; /* its texts point into strings; depth is 0 if there is no stack */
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

/* The caller has reserved the room, so earlier copies do not move. */
static struct text copy_text(struct buffer *strings, struct text text)
{
	const char *copy = strings->bytes + strings->length;

	buffer_append(strings, text);
	return (struct text){ copy, text.length };
}

static void copy_sample(struct waiter *waiter, const struct sample *sample)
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
		waiter->frames[i].path = copy_text(strings, sample->frames[i].path);
		waiter->frames[i].name = copy_text(strings, sample->frames[i].name);
	}
	waiter->sample = *sample;
	waiter->sample.frames = waiter->frames;
	waiter->sample.comm = copy_text(strings, sample->comm);
	waiter->sample.thread = copy_text(strings, sample->thread);
	waiter->sample.detail = TEXT("");
}

static int end_wait(struct waits *waits, struct waiter *waiter, int64_t end_ns, struct error *error)
{
	struct sample wait = waiter->sample;

	if (!waiter->waiting)
		return 0;
	waiter->waiting = waiter->assumed = false;
	waiter->sample.depth = 0;

	wait.time_ns = MAX(wait.time_ns, waits->begin_ns);
	end_ns = MIN(end_ns, waits->end_ns);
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
	wait.waker = waits->has_wakings && end_ns < waits->end_ns ?
			     wakers_find(&waits->wakers, &wait) :
			     NULL;
	return waits->next.sample(waits->next.state, &wait, error);
}

/* The thread is on a CPU, though no switch-in was recorded. */
static int seen_running(struct waits *waits, struct waiter *waiter, int64_t time_ns,
			struct error *error)
{
	/* An assumed wait never happened, and is dropped. Otherwise the switch-in was lost. */
	return end_wait(waits, waiter, waiter->assumed ? 0 : time_ns, error);
}

static int on_sample(void *state, const struct sample *sample, struct error *error)
{
	struct waits *waits = state;
	struct waiter *waiter = hashmap_entry(&waits->threads, HASHMAP_KEY(sample->tid));

	if (seen_running(waits, waiter, sample->time_ns, error) < 0)
		return -1;
	if (text_starts_with(sample->event, WAITS_SWITCH_EVENT)) {
		copy_sample(waiter, sample);
		return 0;
	}
	if (waits->has_wakings && text_starts_with(sample->event, WAKING_EVENT)) {
		wakers_add(&waits->wakers, sample);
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

static int on_task(void *state, const struct task_event *event, struct error *error)
{
	struct waits *waits = state;

	/* Thread 0 is every CPU's idle task. A waiting thread can be renamed by another. */
	if (event->tid > 0 && event->time_ns && event->kind != TASK_RENAME) {
		struct waiter *waiter = hashmap_entry(&waits->threads, HASHMAP_KEY(event->tid));

		if ((event->kind == TASK_SWITCH_IN ? end_wait : seen_running)(
			    waits, waiter, event->time_ns, error) < 0)
			return -1;
		if (event->kind == TASK_SWITCH_BLOCKED || event->kind == TASK_SWITCH_PREEMPTED)
			begin_wait(waiter, event);
		if (event->kind == TASK_EXIT && waits->has_wakings)
			wakers_add_exit(&waits->wakers, event, event->name);
	}
	return waits->next.task ? waits->next.task(waits->next.state, event, error) : 0;
}

struct sink waits_sink(struct waits *waits)
{
	return (struct sink){ .sample = on_sample, .task = on_task, .state = waits };
}

void waits_assume(struct waits *waits, const struct sample *sample)
{
	struct waiter *waiter = hashmap_entry(&waits->threads, HASHMAP_KEY(sample->tid));

	copy_sample(waiter, sample);
	waiter->waiting = waiter->assumed = true;
}

int waits_finish(struct waits *waits, struct error *error)
{
	for (size_t id = 0; id < waits->threads.count; id++)
		if (end_wait(waits, hashmap_value(&waits->threads, id), waits->end_ns, error) < 0)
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
	wakers_free(&waits->wakers);
}

void waits_describe_kernel(const struct session *session, struct buffer *lines)
{
	if (session->kernel && strverscmp(session->kernel, PREEMPTION_TOLD_SINCE) < 0)
		buffer_printf(lines, "blocked time may have been preempted time: %s\n",
			      "Linux tells them apart from " PREEMPTION_TOLD_SINCE " on");
}
