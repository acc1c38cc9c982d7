#include "supervisor/realtime_loop.h"

/*
 * The session loop runs at a low real-time priority, so that its long steps delay nobody's
 * real-time work. If that leaves it without a CPU for this long, it gets our priority until the
 * stall is over.
 */
#define STARVED_NS (100 * MILLISECOND_NS)
#define STARVED_AT_TRIGGER_NS (5 * MILLISECOND_NS)
#define STARVED_ON_EVERY_CPU_NS (200 * MICROSECOND_NS)

#define LONGEST_SLEEP_NS SECOND_NS

/* Anyone who may signal us can wake us, and must not be able to keep us on the CPU. */
#define SHORTEST_TURN_NS (100 * MICROSECOND_NS)

static void wake_session_loop(struct realtime_loop *loop, int64_t now_ns)
{
	bool no_free_cpu = monitor_all_stalled(&loop->monitor, &loop->allowed);

	if (!loop->answer_due_ns)
		loop->answer_due_ns =
			now_ns + (no_free_cpu ? STARVED_ON_EVERY_CPU_NS : STARVED_AT_TRIGGER_NS);
	loop->urgent_notices = loop->link->notices.pushed;
	loop->monitor.urgent = false;
	link_wake_session_loop(loop->link);
}

/* Each of these two raises the session loop if need be, and returns when to check again. */
static int64_t check_answer(struct realtime_loop *loop, int64_t now_ns)
{
	if (!loop->answer_due_ns || now_ns < loop->answer_due_ns)
		return loop->answer_due_ns ?: NEVER_NS;
	if (loop->link->asleep && loop->link->notices.popped < loop->urgent_notices)
		thread_set_priority(loop->session_thread, loop->priority);
	loop->answer_due_ns = 0;
	return NEVER_NS;
}

static int64_t check_progress(struct realtime_loop *loop, int64_t now_ns)
{
	int64_t before_ns = loop->session_ran_ns;

	if (now_ns - STARVED_NS < loop->link->due_ns)
		return NEVER_NS;
	if (now_ns - STARVED_NS >= loop->sampled_ns) {
		loop->sampled_ns = now_ns;
		loop->session_ran_ns = thread_cpu_ns(loop->session_thread);
		if (loop->session_ran_ns == before_ns)
			thread_set_priority(loop->session_thread, loop->priority);
	}
	return loop->sampled_ns + STARVED_NS;
}

/* Returns when to take the next. */
static int64_t take_turn(struct realtime_loop *loop, int64_t now_ns)
{
	int64_t next_ns = now_ns + LONGEST_SLEEP_NS;
	int64_t check_ns;

	if (loop->link->phase == PHASE_WATCHING) {
		check_ns = monitor_poll(&loop->monitor, now_ns);
		next_ns = MIN(next_ns, check_ns);
	}
	if (loop->monitor.urgent)
		wake_session_loop(loop, now_ns);
	check_ns = check_answer(loop, now_ns);
	next_ns = MIN(next_ns, check_ns);
	check_ns = check_progress(loop, now_ns);
	return MIN(next_ns, check_ns);
}

void realtime_loop_run(struct realtime_loop *loop)
{
	int64_t now_ns = clock_now_ns();

	loop->session_ran_ns = -1;
	while (loop->link->phase != PHASE_FINISHED) {
		int64_t earliest_ns = now_ns + SHORTEST_TURN_NS;
		int64_t wake_ns = take_turn(loop, now_ns);

		loop->link->realtime_due_ns = wake_ns;
		link_sleep_until(wake_ns);
		if (clock_now_ns() < earliest_ns)
			clock_sleep_until(earliest_ns);
		now_ns = clock_now_ns();
		loop->monitor.overslept_ns = now_ns - MAX(wake_ns, earliest_ns);
	}
}
