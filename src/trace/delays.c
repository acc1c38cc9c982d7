#include "trace/delays.h"

#include "sys/clock.h"

/* Between an interrupt and the preemption that it causes, a thread seems to run for this long. */
#define HANDOVER_NS (20 * MICROSECOND_NS)

struct thread {
	struct delay delay;	     /* without a tid if there is none */
	struct delay since_doubt;    /* the part of it that follows a doubtful sleep; likewise */
	int64_t awake_ns;	     /* when its latest sleep ended */
	struct thread_interval held; /* its latest long wait for a CPU */
};

static bool is_late(const struct thread_interval *interval)
{
	return interval->state == THREAD_ASLEEP ?
		       interval->boosts_owner ||
			       (interval->stopped && interval->end_ns > interval->due_ns) :
		       interval->state > THREAD_RUNNING;
}

/*
 * A sleep looks like a priority inversion if the waker ranks lower, was kept off its CPU, and did
 * not sleep meanwhile. A producer that a thread waits for by choice usually does sleep.
 */
static bool may_be_inversion(const struct delays *delays, const struct thread_interval *sleep)
{
	const struct thread *waker;
	uint32_t id;

	if (sleep->state != THREAD_ASLEEP || sleep->prio >= PRIO_FIRST_NORMAL || sleep->waker <= 0)
		return false;
	id = hashmap_find(&delays->threads, HASHMAP_KEY(sleep->waker));
	waker = id == HASHMAP_ABSENT ? NULL : hashmap_value(&delays->threads, id);
	return waker && waker->awake_ns <= sleep->start_ns && waker->held.prio > sleep->prio &&
	       waker->held.end_ns - MAX(waker->held.start_ns, sleep->start_ns) >
		       delays->threshold_ns;
}

/* A wait that is a delay by itself must not fall with the doubtful sleep before it. */
static void end_delay(struct delays *delays, struct thread *thread, const char *name)
{
	struct delay *delay = &thread->delay;
	bool splits = !delay->continued && thread->since_doubt.late_ns > delays->threshold_ns;

	if (splits) {
		delay->end_ns = thread->since_doubt.start_ns;
		delay->late_ns -= thread->since_doubt.late_ns;
	}
	if (delay->continued || delay->late_ns > delays->threshold_ns)
		delays->report(delays->context, delay, name);
	if (splits)
		delays->report(delays->context, &thread->since_doubt, name);
	*delay = thread->since_doubt = (struct delay){ 0 };
}

static void extend(struct delay *delay, const struct thread_interval *interval)
{
	/* A thread that is stopped in a timed sleep is late only from when that was to end. */
	int64_t start_ns = MAX(interval->start_ns, interval->stopped ? interval->due_ns : 0);

	if (!delay->tid)
		*delay = (struct delay){ interval->tid, .start_ns = start_ns };
	delay->cpu = interval->cpu;
	delay->prio = interval->prio;
	delay->end_ns = MAX(delay->end_ns, interval->end_ns);
	delay->late_ns += interval->end_ns - start_ns;
}

static void report_if_long(struct delays *delays, struct delay *delay,
			   const struct thread_interval *open, const char *name)
{
	struct delay so_far = *delay;

	extend(&so_far, open);
	if (delay->continued || so_far.late_ns <= MAX(ONGOING_NS, delays->threshold_ns))
		return;
	so_far.ongoing = true;
	delays->report(delays->context, &so_far, name);
	so_far.ongoing = false;
	so_far.continued = true;
	so_far.late_ns = delay->late_ns;
	*delay = so_far;
}

void delays_add(struct delays *delays, const struct thread_interval *interval, const char *name)
{
	bool doubtful = !is_late(interval) && may_be_inversion(delays, interval);
	struct thread *thread;

	delays->threads.value_size = sizeof(*thread);
	thread = hashmap_entry(&delays->threads, HASHMAP_KEY(interval->tid));
	if (is_late(interval) ?
		    interval->stopped && interval->due_ns > interval->start_ns &&
			    !thread->delay.continued :
		    interval->state != THREAD_RUNNING || interval_ns(interval) > HANDOVER_NS ||
			    delays->lacks_interrupts)
		end_delay(delays, thread, name);
	if (interval->open) {
		if (is_late(interval))
			report_if_long(delays, &thread->delay, interval, name);
		return;
	}
	if (is_late(interval) || doubtful)
		extend(&thread->delay, interval);
	if (is_late(interval) && thread->delay.doubtful)
		extend(&thread->since_doubt, interval);
	if (doubtful) {
		thread->delay.doubtful = true;
		thread->delay.place = interval->place;
	}
	if (interval->state == THREAD_ASLEEP)
		thread->awake_ns = interval->end_ns;
	if (interval->state == THREAD_RUNNABLE && interval_ns(interval) > delays->threshold_ns)
		thread->held = *interval;
}

void delays_free(struct delays *delays)
{
	hashmap_free(&delays->threads);
}
