#include "ask/realtime/hazard.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "ask/realtime/calls.h"
#include "trace/kernel_names.h"

/* Headers before Linux 5.14 lack it. */
#define LOCK_PI2 13

#define NEAR_BUDGET 0.8

/* A preemption counts from this part of the period; an idle state, of the margin. */
#define PERIOD_PART 10
#define MARGIN_PART 4

const struct hazard_words hazard_words[HAZARD_KINDS] = {
	[HAZARD_LOCK] = { "lock",
			  "use a mutex with PTHREAD_PRIO_INHERIT, or pass the data without a lock" },
	[HAZARD_WAIT] = { "wait",
			  "leave that to another thread, and take its result in a later cycle" },
	[HAZARD_MAJOR_FAULT] = { "major_fault",
				 "read that file beforehand, and lock its pages (mlockall)" },
	[HAZARD_BLOCKING_CALL] = { "blocking_call",
				   "pass the data through a ring buffer to another thread; for a pipe or a socket, O_NONBLOCK will do" },
	[HAZARD_FORK] = { "fork",
			  "start programs from another process, since a fork also makes every page fault again" },
	[HAZARD_THREAD] = { "new_thread", "start all threads before the loop" },
	[HAZARD_BUDGET] = { "budget", "raise that runtime or quota, or shorten the cycle" },
	[HAZARD_LOWER_WAKER] = { "lower_waker", "give the waker at least this thread's priority" },
	[HAZARD_SOFTIRQ_WAKER] = { "softirq_waker",
				   "a softirq may be left to a normal thread: poll, use clock_nanosleep, or raise that thread's priority" },
	[HAZARD_PREEMPTED] = { "preempted",
			       "give one of the two another CPU, or this one the higher priority" },
	[HAZARD_FAULT] = { "fault",
			   "allocate and touch that memory before the loop, and keep it locked" },
	[HAZARD_MAPPING] = { "mapping", "map and protect memory before the loop" },
	[HAZARD_HEAP] = { "heap",
			  "grow the heap before the loop, and keep it (mallopt M_TRIM_THRESHOLD)" },
	[HAZARD_ALLOCATION] = { "allocation",
				"allocate before the loop, or from a pool of its own" },
	[HAZARD_MUTEX] = { "mutex",
			   "see that it has PTHREAD_PRIO_INHERIT, and that no holder is slow" },
	[HAZARD_SIGNAL] = { "signal", "block that signal in this thread (pthread_sigmask)" },
	[HAZARD_MIGRATION] = { "migration", "keep the thread on one CPU (taskset)" },
	[HAZARD_RELATIVE_SLEEP] = { "relative_sleep",
				    "sleep until a time: use TIMER_ABSTIME, or TFD_TIMER_ABSTIME for a timerfd" },
	[HAZARD_SETTABLE_CLOCK] = { "settable_clock", "wait on CLOCK_MONOTONIC" },
	[HAZARD_UNLOCKED] = { "unlocked", "call mlockall(MCL_CURRENT | MCL_FUTURE)" },
	[HAZARD_IDLE_STATE] = { "idle_state",
				"keep /dev/cpu_dma_latency open with 0 written to it" },
};

struct search {
	const struct loop *loop;
	const struct hazard_context *context;
	struct occurrences *found;
	const struct step
		*relative_timer; /* the latest call that set a timerfd to run for a time */

	/* The usual wait is a poll, which has said that there is something to read. */
	bool was_polled;
};

static struct occurrence *add(struct search *search, const struct step *step, enum hazard_kind kind,
			      const char *what)
{
	struct occurrences *found = search->found;
	struct occurrence *new = MEMORY_PUSH(found->all, found->count, found->capacity);

	*new = (struct occurrence){ kind, step, what, .ns = -1 };
	if (!step)
		return new;
	if (step->end_ns > step->event->time_ns && !step->is_usual)
		new->ns = step->end_ns - step->event->time_ns;
	if (step->event->kind == EVENT_CALL)
		new->call = call_of(step->event->number).name;
	if (step->waking && !step->waking->in_irq && !step->waking->in_softirq)
		new->other = step->waking->other;
	return new;
}

static int futex_command(const struct step *step)
{
	return (int)step->event->arguments[1] & FUTEX_CMD_MASK;
}

static void judge_futex(struct search *search, const struct step *step)
{
	const int command = futex_command(step);

	if (command == FUTEX_LOCK_PI || command == LOCK_PI2)
		add(search, step, HAZARD_WAIT, "waits for a priority-inheritance mutex");
	else if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || step->sleep)
		add(search, step, HAZARD_WAIT, "waits for a condition, a semaphore or a lock")
			->doubt = LOCK_OR_WAIT;
	else if (command == FUTEX_WAKE)
		add(search, step, HAZARD_NONE, NULL)->doubt = LOCK_OR_NONE;
}

static bool is_told_not_to_wait(const struct thread_event *call)
{
	const char *name = call_of(call->number).name;

	return !strstr(name, "accept") &&
	       call->arguments[!strcmp(name, "sendmsg") || !strcmp(name, "recvmsg") ? 2 : 3] &
		       MSG_DONTWAIT;
}

static void judge_descriptor(struct search *search, const struct step *step, enum call_role role)
{
	static const char *const waits[] = {
		"waits for a descriptor", "waits for a device or an event",
		"waits for a file",	  "waits for a pipe",
		"waits for a socket",	  "waits for a terminal"
	};
	static const char *const may_wait[] = { [DESCRIPTOR_FILE] = "can block on a file",
						"can block on a pipe",
						"can block on a socket",
						"can block on a terminal" };
	const bool reads = role == CALL_READ || role == CALL_RECEIVE;
	const enum descriptor_kind kind = surroundings_descriptor(
		search->context->surroundings, step->event->pid, (int)step->event->arguments[0]);

	if (step->sleep)
		add(search, step, HAZARD_WAIT, waits[kind]);
	else if (!kind)
		search->found->unknown_descriptors++;
	else if (kind >= DESCRIPTOR_FILE &&
		 !(reads && search->was_polled && kind != DESCRIPTOR_FILE) &&
		 !((role == CALL_SEND || role == CALL_RECEIVE) && is_told_not_to_wait(step->event)))
		add(search, step, HAZARD_BLOCKING_CALL, may_wait[kind]);
}

static const char *words_of_wait(enum call_role role)
{
	if (role == CALL_SLEEP || role == CALL_CLOCK_SLEEP)
		return "sleeps";
	return role == CALL_CHILD ? "waits for a child" :
	       role == CALL_FILE  ? "waits for a file" :
	       role == CALL_POLL  ? "waits in a poll" :
				    "waits in a system call";
}

static void judge_call(struct search *search, const struct step *step)
{
	const enum call_role role = call_of(step->event->number).role;

	if (role == CALL_FUTEX)
		judge_futex(search, step);
	else if (call_takes_descriptor(role))
		judge_descriptor(search, step, role);
	else if (role == CALL_MAP)
		add(search, step, HAZARD_MAPPING, "changes the memory map");
	else if (role == CALL_HEAP)
		add(search, step, HAZARD_HEAP, "grows or shrinks the heap");
	else if (role == CALL_CLONE && step->fork && step->fork->number)
		add(search, step, HAZARD_THREAD, "starts a thread");
	else if (step->fork)
		add(search, step, HAZARD_FORK, "forks");
	else if (step->sleep && role != CALL_MOVE)
		add(search, step, HAZARD_WAIT, words_of_wait(role));
	else if (role == CALL_FILE)
		add(search, step, HAZARD_BLOCKING_CALL, "can block on a file");
	search->was_polled |= role == CALL_POLL;
	if (role == CALL_SET_TIMER && !(step->event->arguments[1] & TFD_TIMER_ABSTIME))
		search->relative_timer = step;
}

static bool is_relative(const struct search *search, const struct step *wait)
{
	const enum call_role role = call_of(wait->event->number).role;
	const struct step *setting = search->relative_timer;

	if (!wait->timer)
		return false;
	if (wait->timer->time_ns < wait->event->time_ns)
		return setting && wait->timer->time_ns >= setting->event->time_ns &&
		       wait->timer->time_ns <= setting->end_ns;
	return role == CALL_SLEEP || role == CALL_POLL ||
	       (role == CALL_CLOCK_SLEEP && !(wait->event->arguments[1] & TIMER_ABSTIME)) ||
	       (role == CALL_FUTEX && futex_command(wait) == FUTEX_WAIT);
}

static bool runs_softirqs(const struct search *search, int tid)
{
	const struct seen_thread *thread = surroundings_thread(search->context->surroundings, tid);
	enum share_kind kind;

	return thread && kernel_thread_serves_interrupts(text_of(thread->task.thread), &kind) &&
	       kind == SHARE_SOFTIRQ;
}

static bool outranks(int16_t prio, int16_t other_prio)
{
	return other_prio != PRIO_UNKNOWN && prio < PRIO_FIRST_NORMAL && prio < other_prio;
}

static void judge_waker(struct search *search, const struct step *wait)
{
	const struct hazard_context *context = search->context;
	const struct thread_event *waking = wait->waking;
	int16_t prio;

	if (!wait->sleep || !waking || waking->in_irq)
		return;
	prio = context->prio_of(context->state, waking->other);
	if (waking->in_softirq || runs_softirqs(search, waking->other))
		add(search, wait, HAZARD_SOFTIRQ_WAKER, "is woken by a softirq");
	else if (outranks(search->loop->prio, prio))
		add(search, wait, HAZARD_LOWER_WAKER, "is woken by a thread of lower rank");
}

/*
 * An event loop's timeout that now and then runs out is no period. And a loop that sleeps less
 * after a longer cycle works its sleeps out from a schedule, and so does not drift.
 */
static bool may_drift(const struct loop *loop)
{
	double count = 0, sum_late = 0, sum_sleep = 0, sum_squares = 0, sum_products = 0;
	const struct step *before = NULL;

	for (const struct step *wait = loop->steps; wait < loop->steps + loop->count; wait++) {
		if (!wait->is_usual)
			continue;
		if (wait->cycle && wait->timer && before && before->timer) {
			double late = (double)(wait->timer->time_ns - before->due_ns);
			double sleep = (double)(wait->due_ns - wait->timer->time_ns);

			count++;
			sum_late += late;
			sum_sleep += sleep;
			sum_squares += late * late;
			sum_products += late * sleep;
		}
		before = wait;
	}

	/* The slope of sleep against cycle is 0 for a fixed sleep, and -1 for a schedule. */
	return count > (double)loop->figures.cycles / 2 &&
	       count * sum_products - sum_late * sum_sleep >=
		       -(count * sum_squares - sum_late * sum_late) / 2;
}

/* The drift is by how much a cycle begins later than the one before, beyond the sleep. */
static void judge_usual_wait(struct search *search, const struct step *wait,
			     const struct step *before, bool drifts)
{
	search->was_polled = call_of(wait->event->number).role == CALL_POLL;
	if (drifts && is_relative(search, wait) && before && before->timer)
		add(search, wait, HAZARD_RELATIVE_SLEEP, "sleeps for a time, and not until one")
			->ns = wait->timer->time_ns - before->due_ns;
	if (wait->timer && loop_timer_is_wall(wait->timer))
		add(search, wait, HAZARD_SETTABLE_CLOCK, "waits on a clock that can be set");
	judge_waker(search, wait);
}

static void judge_step(struct search *search, const struct step *step)
{
	const struct thread_event *event = step->event;
	const bool is_mutex = event->number == PROBED_FUNCTIONS - 1;

	if (event->kind == EVENT_CALL)
		judge_call(search, step);
	else if (event->kind == EVENT_FAULT && step->end_ns)
		add(search, step, step->is_major ? HAZARD_MAJOR_FAULT : HAZARD_FAULT,
		    step->is_major ? "takes a major page fault" : "takes a page fault");
	else if (event->kind == EVENT_SIGNAL)
		add(search, step, HAZARD_SIGNAL, "handles a signal");
	else if (event->kind == EVENT_RESUME)
		add(search, step, HAZARD_MIGRATION, "is moved to another CPU");
	else if (event->kind == EVENT_PROBE)
		add(search, step, is_mutex ? HAZARD_MUTEX : HAZARD_ALLOCATION,
		    is_mutex ? "takes a mutex" : "uses the allocator")
			->call = probed_functions[event->number];
	else if (event->kind == EVENT_PREEMPTION && event->other &&
		 !text_starts_with(text_of(event->other_name), "migration/") &&
		 step->end_ns - event->time_ns > search->loop->interval_ns / PERIOD_PART)
		add(search, step, HAZARD_PREEMPTED, "is preempted")->other = event->other;
}

static void judge_surroundings(struct search *search)
{
	const struct surroundings *surroundings = search->context->surroundings;
	const struct loop *loop = search->loop;
	const struct cycle_figures *figures = &loop->figures;
	const struct seen_thread *thread = surroundings_thread(surroundings, figures->thread.tid);
	const struct seen_process *process =
		surroundings_process(surroundings, figures->thread.pid);
	const int64_t exit_ns = surroundings->deepest_idle.exit_us * MICROSECOND_NS;

	if (process && process->looked_ns > loop->judged.from_ns && !process->was_locked)
		add(search, NULL, HAZARD_UNLOCKED, "its process's memory is not locked");
	if (thread && thread->runtime_ns &&
	    (double)figures->p99_ns > NEAR_BUDGET * (double)thread->runtime_ns)
		add(search, NULL, HAZARD_BUDGET, "uses over 80% of its deadline runtime")->ns =
			figures->p99_ns;
	else if (thread && thread->budget > 0 &&
		 (double)loop->busy_ns > NEAR_BUDGET * thread->budget *
						 (double)(figures->end_ns - figures->start_ns))
		add(search, NULL, HAZARD_BUDGET,
		    "uses over 80% of its CPU quota or real-time budget");
	if (figures->period_ns > 0 && exit_ns >= DEEP_IDLE_EXIT_US * MICROSECOND_NS &&
	    exit_ns > (figures->period_ns - figures->p99_ns) / MARGIN_PART)
		add(search, NULL, HAZARD_IDLE_STATE,
		    "an idle state takes over a quarter of its margin to leave")
			->ns = exit_ns;
}

void hazards_find(const struct loop *loop, const struct hazard_context *context,
		  struct occurrences *found)
{
	struct search search = { loop, context, .found = found };
	const bool drifts = may_drift(loop);
	const struct step *wait = NULL;

	for (const struct step *step = loop->steps; step < loop->steps + loop->count; step++) {
		if (step->cycle && step->is_usual)
			judge_usual_wait(&search, step, wait, drifts);
		else if (step->cycle)
			judge_step(&search, step);
		wait = step->is_usual ? step : wait;
	}
	judge_surroundings(&search);
}
