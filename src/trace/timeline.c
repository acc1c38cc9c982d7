#include "trace/timeline.h"

#include "sys/clock.h"
#include "sys/hashmap.h"
#include "sys/memory.h"

/* A timer's handler wakes its thread within this time. */
#define WAKING_NS (50 * MICROSECOND_NS)

struct builder {
	struct slice *slices;
	size_t count;
	size_t capacity;
	int64_t silence_ns;

	struct slice now;		   /* what holds from the latest event on */
	size_t turn_start;		   /* the first slice since the latest switch or hole */
	const char *irq, *softirq;	   /* the names of those that are running; or NULL */
	bool is_raised;			   /* that softirq, by the task on the CPU */
	const struct trace_event *timer;   /* that expires in an interrupt which is not traced */
	struct hashmap preempted_softirqs; /* by tid */
};

static void begin_hole(struct builder *builder)
{
	builder->now.holder = HOLDER_HOLE;
	builder->now.tid = -1;
	builder->now.prio = PRIO_UNKNOWN;
	builder->irq = builder->softirq = NULL;
	builder->timer = NULL;
	hashmap_free(&builder->preempted_softirqs);
}

static void end_slice(struct builder *builder, int64_t end_ns)
{
	struct slice *now = &builder->now;

	if (end_ns <= now->start_ns)
		return;
	now->end_ns = end_ns;
	now->silent = now->holder != HOLDER_HOLE && slice_ns(now) > builder->silence_ns;
	*MEMORY_PUSH(builder->slices, builder->count, builder->capacity) = *now;
	now->start_ns = end_ns;
}

/* A thread can change its priority while it runs, and only the next switch shows the change. */
static void end_turn(struct builder *builder, const struct trace_event *event)
{
	int16_t prio = (int16_t)MIN(builder->now.prio, event->prio);

	for (size_t i = builder->turn_start; i < builder->count; i++) {
		builder->slices[i].prio = prio;
		builder->slices[i].preempted = event->preempted && event->prio < PRIO_FIRST_NORMAL;
	}
	builder->turn_start = builder->count;
}

static void take_switch(struct builder *builder, const struct trace_event *event)
{
	struct hashmap *softirqs = &builder->preempted_softirqs;
	uint32_t next = hashmap_find(softirqs, HASHMAP_KEY(event->other_tid));

	end_turn(builder, event);
	builder->now.tid = event->other_tid;
	builder->now.prio = event->other_prio;

	/* On PREEMPT_RT a softirq can be preempted, and goes on when its thread does. */
	if (builder->softirq || softirqs->count)
		*(const char **)hashmap_entry(softirqs, HASHMAP_KEY(event->tid)) = builder->softirq;
	builder->softirq =
		next == HASHMAP_ABSENT ? NULL : *(const char **)hashmap_value(softirqs, next);
	builder->irq = NULL;
	builder->is_raised = false;
}

/* A softirq that began before the trace did is known only when it ends. */
static void assume_softirq(struct builder *builder, const char *name)
{
	for (size_t i = builder->count; i-- > builder->turn_start;) {
		struct slice *slice = &builder->slices[i];

		if (slice->holder == HOLDER_SOFTIRQ)
			return;
		if (slice->holder == HOLDER_TASK) {
			slice->holder = HOLDER_SOFTIRQ;
			slice->name = name;
		}
	}
}

static void take_interrupt(struct builder *builder, const struct trace_event *event)
{
	const char **current = event->soft ? &builder->softirq : &builder->irq;

	if (event->kind == TRACE_LEAVE && event->soft && !*current)
		assume_softirq(builder, event->name);
	*current = event->kind == TRACE_ENTER ? event->name : NULL;

	/*
	 * A softirq never runs inside a handler, so a handler that seems to be running has ended.
	 */
	if (event->soft) {
		builder->irq = NULL;
		builder->is_raised = event->by_task;
	}
}

/* Gives the time from the latest event until then to an interrupt that had no event of its own. */
static void add_interrupt(struct builder *builder, const char *name, uint64_t handler,
			  int64_t end_ns)
{
	struct slice before = builder->now;

	builder->now.holder = HOLDER_IRQ;
	builder->now.name = name;
	builder->now.handler = handler;
	end_slice(builder, end_ns);
	before.start_ns = builder->now.start_ns;
	builder->now = before;
}

/*
 * Hyper-V's timer has a vector without a tracepoint. Its interrupt is known to last through the
 * wake-ups that follow an expiry, and through the expiries that have the same time.
 */
static void follow_untraced_timer(struct builder *builder, const struct trace_event *event)
{
	const struct trace_event *timer = builder->timer;
	bool expires = event->kind == TRACE_HANDLER && event->timer;
	bool goes_on = timer && event->in_interrupt &&
		       (expires ? event->timer_now_ns == timer->timer_now_ns :
				  (event->kind == TRACE_WAKING || event->kind == TRACE_MIGRATE) &&
					  event->time_ns - builder->now.start_ns < WAKING_NS);

	if (goes_on)
		add_interrupt(builder, "timer", timer->address, event->time_ns);
	if (expires && event->in_interrupt && !builder->irq && !builder->softirq)
		builder->timer = event;
	else if (!goes_on)
		builder->timer = NULL;
}

static void take_event(struct builder *builder, const struct trace_event *event)
{
	struct slice *now = &builder->now;

	/* If the event is of another thread than the one on the CPU, a switch has been lost. */
	if (event->kind == TRACE_HOLE || event->tid != now->tid)
		begin_hole(builder);
	if (event->kind == TRACE_HOLE)
		return;
	if (event->kind == TRACE_NMI && now->holder != HOLDER_HOLE) {
		end_slice(builder, trace_event_start_ns(event));
		add_interrupt(builder, NMI_NAME, event->address, event->time_ns);
		return;
	}
	follow_untraced_timer(builder, event);
	end_slice(builder, event->time_ns);
	now->asked = event->kind == TRACE_RESCHEDULE;
	if (now->holder == HOLDER_HOLE) {
		builder->turn_start = builder->count;
		now->tid = event->tid;
	}
	if (event->kind == TRACE_SWITCH)
		take_switch(builder, event);
	else if (event->kind == TRACE_ENTER || event->kind == TRACE_LEAVE)
		take_interrupt(builder, event);

	if (event->kind == TRACE_HANDLER)
		now->handler = event->address;
	else if (event->kind != TRACE_WAKING && event->kind != TRACE_MIGRATE)
		now->handler = 0;
	now->name = builder->irq ?: builder->softirq;
	now->holder = builder->irq ? HOLDER_IRQ : builder->softirq ? HOLDER_SOFTIRQ : HOLDER_TASK;
	now->raised = now->holder == HOLDER_SOFTIRQ && builder->is_raised;
	if (now->holder == HOLDER_TASK && now->tid == TID_UNTRACED)
		now->holder = HOLDER_HOLE;
}

struct timeline timeline_build(const struct trace_event *const *events, size_t count, int cpu,
			       int64_t silence_ns)
{
	struct builder builder = { .silence_ns = silence_ns,
				   .now.cpu = (int16_t)cpu,
				   .preempted_softirqs = HASHMAP_OF(const char *) };

	begin_hole(&builder);
	for (size_t i = 0; i < count; i++)
		if (events[i]->cpu == cpu)
			take_event(&builder, events[i]);
	begin_hole(&builder);
	end_slice(&builder, NEVER_NS);
	return (struct timeline){ builder.slices, builder.count };
}
