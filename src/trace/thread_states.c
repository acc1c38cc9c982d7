#include "trace/thread_states.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/memory.h"

/* A wake-up that comes this soon before a thread goes to sleep may be the one that ends it. */
#define WAKING_RACE_NS (100 * MICROSECOND_NS)

/* A deadline task that yields leaves its CPU, as a rule, this soon after it has set its timer. */
#define YIELDING_NS (100 * MICROSECOND_NS)

/* A timer is on the trace's clock if the two differ by less than this. */
#define SAME_CLOCK_NS SECOND_NS

/* A timer that seems to be set for later than this is on the wall clock. */
#define LONGEST_SLEEP_NS (24 * HOUR_NS)

/* The times in a trace are below this, so that their sums and differences cannot overflow. */
#define TIME_LIMIT_NS ((int64_t)1 << 62)

struct thread {
	struct thread_interval now;
	struct thread_activity activity;
	int64_t woken_ns;     /* of a wake-up that came while it was not asleep */
	uint64_t timer;	      /* the latest that it has set since it last got a CPU; or 0 */
	int64_t timer_ns;     /* when it did so */
	int64_t sleep_due_ns; /* of its latest timed sleep, until the timer wakes it; or 0 */
	bool has_expired;     /* that timer has fired */
	bool yields;	      /* it sleeps until that timer, and gets no wake-up */
	int booster;	      /* whose priority it has inherited; or 0 */
	bool boosting;	      /* it has lent its priority since it last got a CPU */
	char name[KERNEL_COMM_BYTES + 1];
};

struct timer {
	int64_t due_ns; /* 0 once it has expired, since an interrupt may set it again unseen */
	int64_t slack_ns;
	int tid; /* that set it */
	bool ends_sleep;
};

struct cpu_state {
	int64_t traced_ns; /* when its latest hole ended; 0 during a hole */
	int64_t last_ns;
	int tid;
	bool in_irq, in_softirq, in_timer;
	struct timer timer; /* whose handler is running */
};

/* Valid until the next call. */
static struct thread *thread_of(struct thread_states *states, int tid)
{
	struct thread *thread = hashmap_entry(&states->threads, HASHMAP_KEY(tid));

	if (!thread->now.tid)
		thread->now =
			(struct thread_interval){ .tid = tid, .cpu = -1, .prio = PRIO_UNKNOWN };
	return thread;
}

static void change(struct thread_states *states, struct thread *thread, enum thread_state state,
		   int64_t time_ns, int cpu)
{
	struct thread_interval *now = &thread->now;

	now->end_ns = MAX(time_ns, now->start_ns);
	thread->activity.ran_ns += now->state == THREAD_RUNNING ? interval_ns(now) : 0;
	thread->activity.sleeps += state == THREAD_ASLEEP;
	if (now->end_ns > now->start_ns)
		states->visit(states->context, now, thread->name);
	if (!cpus_has(&states->traced, cpu))
		state = THREAD_UNKNOWN;
	*now = (struct thread_interval){
		now->end_ns,	     .tid = now->tid,	.waker = WAKER_UNKNOWN, .state = state,
		.cpu = (int16_t)cpu, .prio = now->prio, .due_ns = now->due_ns
	};
}

static void set_prio(struct thread *thread, int16_t prio)
{
	if (!thread->booster)
		thread->now.prio = prio;
}

static bool is_on_cpu(const struct thread *thread)
{
	return thread->now.state == THREAD_RUNNING || thread->now.state == THREAD_INTERRUPTED ||
	       thread->now.state == THREAD_SPINNING;
}

/*
 * Any thread that belongs to the CPU may have run during a hole, so its state becomes unknown. If
 * only a switch was lost, that holds only for the thread that was on the CPU.
 */
static void begin_hole(struct thread_states *states, int cpu, bool only_a_switch)
{
	for (size_t id = 0; id < states->threads.count; id++) {
		struct thread *thread = hashmap_value(&states->threads, id);

		if (thread->now.cpu != cpu || (only_a_switch && !is_on_cpu(thread)))
			continue;
		thread->now.cut_short = true;
		change(states, thread, THREAD_UNKNOWN, states->cpus[cpu].last_ns, cpu);
		thread->booster = 0;
	}
	states->cpus[cpu] = (struct cpu_state){ 0 };
}

static void end_hole(struct thread_states *states, const struct trace_event *event)
{
	struct thread *thread = event->tid > 0 ? thread_of(states, event->tid) : NULL;

	states->cpus[event->cpu].traced_ns = event->time_ns;
	states->cpus[event->cpu].tid = event->tid;
	if (thread) {
		thread->now.state = THREAD_UNKNOWN;
		change(states, thread, THREAD_RUNNING, event->time_ns, event->cpu);
	}
}

/*
 * A deadline task that yields stays runnable, and is throttled until its next period. It then sets
 * that timer itself. When it has used up its budget, the tick does. A hypervisor may hold the CPU
 * back in the middle of a yield: then nothing at all happens between the timer and the switch.
 */
static bool yields_period(const struct cpu_state *cpu, const struct thread *thread,
			  const struct trace_event *event)
{
	if (!event->preempted || event->prio >= 0 || !thread->timer)
		return false;
	return event->time_ns - thread->timer_ns < YIELDING_NS ||
	       (cpu->last_ns == thread->timer_ns && event->other_prio >= 0 &&
		event->time_ns < thread->sleep_due_ns);
}

static void switch_out(struct thread_states *states, const struct trace_event *event)
{
	struct thread *thread = thread_of(states, event->tid);
	bool preempted;

	thread->yields = yields_period(&states->cpus[event->cpu], thread, event);
	preempted = event->preempted && !thread->yields;
	text_copy(text_of(event->name), thread->name, sizeof(thread->name));
	set_prio(thread, event->prio);
	change(states, thread,
	       preempted	      ? THREAD_RUNNABLE :
	       event->uninterruptible ? THREAD_UNINTERRUPTIBLE :
					THREAD_ASLEEP,
	       event->time_ns, event->cpu);
	thread->now.preempted = preempted;
	thread->now.exited = event->exits;
	thread->now.stopped = event->stopped;
	thread->now.frozen = event->frozen;
	thread->now.place = event->place;
	if (event->stopped)
		thread->now.due_ns = thread->sleep_due_ns;
	else if (!thread->timer && !preempted)
		thread->sleep_due_ns = 0;
	thread->now.has_stack = event->has_stack;
	thread->now.boosts_owner = thread->boosting;
	thread->boosting = false;
}

/* A thread that was woken on its way to sleep gets no second wake-up, and is runnable. */
static void allow_for_race(struct thread *thread)
{
	if (thread->now.state >= THREAD_ASLEEP && thread->woken_ns &&
	    thread->now.start_ns - thread->woken_ns < WAKING_RACE_NS)
		thread->now.state = THREAD_RUNNABLE;
}

static void switch_in(struct thread_states *states, const struct trace_event *event)
{
	struct thread *thread = thread_of(states, event->other_tid);
	struct thread_interval *now = &thread->now;

	/* Such a thread cannot have waited, so it slept until now even if no wake-up was traced. */
	bool had_right_of_way = !event->tid || (event->other_prio < PRIO_FIRST_NORMAL &&
						event->other_prio < event->prio);

	set_prio(thread, event->other_prio);
	allow_for_race(thread);
	if (is_on_cpu(thread) ||
	    (now->state == THREAD_RUNNABLE ? now->cpu != event->cpu : !had_right_of_way))
		now->state = THREAD_UNKNOWN;
	change(states, thread, THREAD_RUNNING, event->time_ns, event->cpu);
	thread->woken_ns = now->due_ns = 0;
	thread->timer = 0;
	thread->has_expired = false;
}

static void take_switch(struct thread_states *states, const struct trace_event *event)
{
	struct cpu_state *cpu = &states->cpus[event->cpu];

	if (event->tid > 0)
		switch_out(states, event);
	if (event->other_tid > 0)
		switch_in(states, event);
	*cpu = (struct cpu_state){ cpu->traced_ns, .tid = event->other_tid };
}

static void set_waker(struct thread_interval *wait, const struct trace_event *event)
{
	wait->waker = event->in_interrupt && (!event->by_task || wait->by_timer) ? WAKER_INTERRUPT :
										   event->tid;
	wait->waker_cpu = (int16_t)event->cpu;
	wait->waker_has_stack = event->has_stack;
}

/* A thread that is first seen as it wakes has slept since the trace of its CPU began. */
static void assume_asleep(struct thread_states *states, struct thread *thread, int cpu)
{
	if (cpus_has(&states->traced, cpu) && states->cpus[cpu].traced_ns)
		change(states, thread, THREAD_ASLEEP, states->cpus[cpu].traced_ns, cpu);
}

/* Ends its sleep, after which it waits for that CPU. */
static void wake(struct thread_states *states, struct thread *thread,
		 const struct trace_event *event, int target_cpu)
{
	const struct cpu_state *cpu = &states->cpus[event->cpu];

	/* The freezer of cgroup v1 leaves a thread in its sleep, which its timer then fails to end.
	 */
	if (thread->has_expired && !event->in_interrupt && thread->now.state == THREAD_ASLEEP &&
	    !thread->now.stopped) {
		thread->now.by_timer = true;
		change(states, thread, THREAD_ASLEEP, MIN(thread->sleep_due_ns, event->time_ns),
		       thread->now.cpu);
		thread->now.stopped = thread->now.frozen = true;
	}
	thread->now.by_timer = event->in_interrupt && cpu->in_timer;
	if (thread->now.by_timer)
		thread->sleep_due_ns = 0;

	/* Whoever lets a stopped thread go on is not what it was waiting for. */
	if (!thread->now.stopped)
		set_waker(&thread->now, event);
	if (thread->now.by_timer && cpu->timer.due_ns) {
		int64_t due_ns = MIN(cpu->timer.due_ns, event->time_ns);

		change(states, thread, THREAD_IN_SLACK, due_ns, event->cpu);
		change(states, thread, THREAD_OVERDUE,
		       due_ns + MIN(cpu->timer.slack_ns, event->time_ns - due_ns), event->cpu);
	}
	change(states, thread, THREAD_RUNNABLE, event->time_ns, target_cpu);
	thread->now.woken_here = event->cpu == target_cpu;
}

static void take_waking(struct thread_states *states, const struct trace_event *event)
{
	struct thread *thread = thread_of(states, event->other_tid);

	text_copy(text_of(event->name), thread->name, sizeof(thread->name));
	set_prio(thread, event->other_prio);
	if (is_on_cpu(thread) || thread->now.state == THREAD_RUNNABLE) {
		thread->woken_ns = event->time_ns;
		return;
	}
	if (event->is_new)
		thread->now.state = THREAD_UNKNOWN;
	else if (thread->now.state == THREAD_UNKNOWN)
		assume_asleep(states, thread, event->other_cpu);
	wake(states, thread, event, event->other_cpu);
}

/* From Linux 6.12 a thread can stay on its run queue while it sleeps, and be moved with no wake-up.
 */
static void take_migration(struct thread_states *states, const struct trace_event *event)
{
	struct thread *thread = thread_of(states, event->other_tid);

	allow_for_race(thread);
	if (thread->now.state == THREAD_RUNNABLE ||
	    (!is_on_cpu(thread) && !cpus_has(&states->traced, event->other_cpu))) {
		change(states, thread, THREAD_RUNNABLE, event->time_ns, event->other_cpu);
		thread->now.woken_here = event->cpu == event->other_cpu;
	} else if (!is_on_cpu(thread)) {
		thread->now.cpu = event->other_cpu;
	}
}

/* The waiter boosts the lock's owner. While the owner runs the waiter spins, without a wake-up. */
static void take_boost(struct thread_states *states, const struct trace_event *event)
{
	struct thread *owner = thread_of(states, event->other_tid), *waiter;
	bool owner_runs = is_on_cpu(owner);

	set_prio(owner, event->prio);
	owner->booster = event->tid;
	if (event->tid == event->other_tid || event->tid <= 0 || event->in_interrupt)
		return;
	waiter = thread_of(states, event->tid);
	waiter->boosting = true;
	if (owner_runs && waiter->now.state == THREAD_RUNNING) {
		change(states, waiter, THREAD_SPINNING, event->time_ns, event->cpu);
		waiter->now.waker = event->other_tid;
		waiter->now.boosts_owner = true;
		waiter->now.has_stack = event->has_stack;
	}
}

static void take_deboost(struct thread_states *states, const struct trace_event *event)
{
	struct thread *owner = thread_of(states, event->other_tid), *waiter;
	int booster = owner->booster;

	if (event->other_prio >= owner->now.prio)
		owner->booster = 0;
	if (booster <= 0)
		return;
	waiter = thread_of(states, booster);
	waiter->boosting = false;
	if (waiter->now.state != THREAD_SPINNING)
		return;
	waiter->now.waker_has_stack = event->has_stack && event->tid == event->other_tid;
	change(states, waiter, THREAD_RUNNING, event->time_ns, waiter->now.cpu);
}

static void take_interrupt(struct thread_states *states, const struct trace_event *event)
{
	struct cpu_state *cpu = &states->cpus[event->cpu];
	struct thread *thread = event->tid > 0 ? thread_of(states, event->tid) : NULL;
	enum thread_state state;

	cpu->in_irq = !event->soft && event->kind == TRACE_ENTER;
	cpu->in_softirq = event->soft ? event->kind == TRACE_ENTER : cpu->in_softirq;
	cpu->in_timer = false;
	state = cpu->in_irq || cpu->in_softirq ? THREAD_INTERRUPTED : THREAD_RUNNING;
	if (thread && thread->now.state != state && thread->now.state != THREAD_SPINNING)
		change(states, thread, state, event->time_ns, event->cpu);
}

static void take_nmi(struct thread_states *states, const struct trace_event *event)
{
	struct thread *thread = event->tid > 0 ? thread_of(states, event->tid) : NULL;

	if (!thread || thread->now.state != THREAD_RUNNING)
		return;
	change(states, thread, THREAD_INTERRUPTED, trace_event_start_ns(event), event->cpu);
	change(states, thread, THREAD_RUNNING, event->time_ns, event->cpu);
}

static bool is_time(int64_t ns)
{
	return ns >= 0 && ns < TIME_LIMIT_NS;
}

static void take_timer(struct thread_states *states, const struct trace_event *event)
{
	const struct timer timer = { is_time(event->due_ns) ? event->due_ns : 0,
				     MAX(event->slack_ns, 0), event->tid, event->ends_sleep };
	struct thread *thread = event->tid > 0 ? thread_of(states, event->tid) : NULL;

	*(struct timer *)hashmap_entry(&states->timers, HASHMAP_KEY(event->timer)) = timer;
	if (!thread)
		return;
	thread->timer = event->timer;
	thread->timer_ns = event->time_ns;
	thread->sleep_due_ns = timer.due_ns - event->time_ns < LONGEST_SLEEP_NS ? timer.due_ns : 0;

	/* A normal thread's sleep has slack. Timers that the kernel sets meanwhile have none. */
	if (timer.slack_ns)
		thread->now.due_ns = timer.due_ns;
}

static void expire(struct thread_states *states, const struct trace_event *event,
		   const struct timer *timer)
{
	struct thread *thread = timer->tid > 0 ? thread_of(states, timer->tid) : NULL;

	if (!thread || thread->timer != event->timer || thread->now.state != THREAD_ASLEEP)
		return;
	if (thread->yields) {
		wake(states, thread, event, thread->now.cpu);
	} else if (timer->ends_sleep) {
		thread->has_expired = true;
		thread->sleep_due_ns = timer->due_ns;
	}
}

static void take_handler(struct thread_states *states, const struct trace_event *event)
{
	struct cpu_state *cpu = &states->cpus[event->cpu];
	uint32_t id = hashmap_find(&states->timers, HASHMAP_KEY(event->timer));
	struct timer *timer = id == HASHMAP_ABSENT ? NULL : hashmap_value(&states->timers, id);
	int64_t offset_ns = is_time(event->timer_now_ns) ? event->time_ns - event->timer_now_ns : 0;

	cpu->in_timer = event->timer;
	cpu->timer = timer ? *timer : (struct timer){ 0 };
	if (!cpu->timer.due_ns)
		return;
	timer->due_ns = 0;
	if (llabs(offset_ns) > SAME_CLOCK_NS)
		cpu->timer.due_ns += offset_ns;
	expire(states, event, &cpu->timer);
}

static void take_event(struct thread_states *states, const struct trace_event *event)
{
	if (event->kind == TRACE_SWITCH)
		take_switch(states, event);
	else if (event->kind == TRACE_ENTER || event->kind == TRACE_LEAVE)
		take_interrupt(states, event);
	else if (event->kind == TRACE_HANDLER)
		take_handler(states, event);
	else if (event->kind == TRACE_SLEEP)
		take_timer(states, event);
	else if (event->kind == TRACE_NMI)
		take_nmi(states, event);
	else if (event->other_tid <= 0)
		return;
	else if (event->kind == TRACE_WAKING)
		take_waking(states, event);
	else if (event->kind == TRACE_MIGRATE)
		take_migration(states, event);
	else if (event->kind == TRACE_BOOST && event->other_prio != event->prio)
		(event->other_prio < event->prio ? take_boost : take_deboost)(states, event);
}

void thread_states_add(struct thread_states *states, const struct trace_event *event)
{
	struct cpu_state *cpu;

	if (!cpus_has(&states->traced, event->cpu))
		return;
	if (!states->cpus) {
		states->cpus = memory_alloc(CPUS_MAX, sizeof(*states->cpus));
		states->threads = HASHMAP_OF(struct thread);
		states->timers = HASHMAP_OF(struct timer);
	}
	cpu = &states->cpus[event->cpu];

	/* If the event is of another thread than the one on the CPU, a switch has been lost. */
	if (event->kind == TRACE_HOLE || (cpu->traced_ns && event->tid != cpu->tid))
		begin_hole(states, event->cpu, event->kind != TRACE_HOLE);
	if (event->kind == TRACE_HOLE)
		return;
	if (!cpu->traced_ns)
		end_hole(states, event);
	take_event(states, event);
	cpu->last_ns = event->time_ns;
}

struct thread_activity thread_states_activity(const struct thread_states *states, int tid,
					      int64_t now_ns)
{
	uint32_t id = hashmap_find(&states->threads, HASHMAP_KEY(tid));
	const struct thread *thread;
	struct thread_activity activity;

	if (id == HASHMAP_ABSENT)
		return (struct thread_activity){ 0 };
	thread = hashmap_value(&states->threads, id);
	activity = thread->activity;
	if (thread->now.state == THREAD_RUNNING)
		activity.ran_ns += MAX(now_ns - thread->now.start_ns, 0);
	return activity;
}

void thread_states_visit_open(struct thread_states *states, int64_t until_ns)
{
	for (size_t id = 0; id < states->threads.count; id++) {
		const struct thread *thread = hashmap_value(&states->threads, id);
		struct thread_interval open = thread->now;

		open.end_ns = until_ns;
		open.open = true;
		if (open.end_ns > open.start_ns)
			states->visit(states->context, &open, thread->name);
	}
}

void thread_states_free(struct thread_states *states)
{
	hashmap_free(&states->threads);
	hashmap_free(&states->timers);
	free(states->cpus);
	states->cpus = NULL;
}
