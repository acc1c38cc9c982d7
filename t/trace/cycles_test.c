/*
 * Generated traces of one loop through the threads' states, its marks, and the cutting of cycles.
 */
#include "trace/cycles.h"

#include <glob.h>

#include "capture/capture.h"
#include "sys/memory.h"
#include "trace/delays.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS
#define US MICROSECOND_NS
#define BATCH_NS (125 * MS)
#define WAKING_NS (10 * US)

enum { LOOP = 20, PRODUCER };

/* The high half is the code, and the low half the stack. */
#define USUAL UINT64_C(0x100000001)
#define DEEPER UINT64_C(0x100000003)
#define LOCK UINT64_C(0x200000001)
#define POLL 7

static struct {
	struct thread_states states;
	struct cycles cycles;
	struct delays delays;
	int tid, prio, cpu, on_cpu;
	int64_t now_ns, advanced_ns, due_ns, last_end_ns;
	int met, pushed_back, unseen, merged, delay_count;
	struct cycle misses[64];
	int miss_count;
} loop;

static void take_cycle(void *context, const struct cycle *cycle)
{
	(void)context;
	assert_true(cycle->start_ns <= cycle->end_ns);
	assert_true(cycle->continued || cycle->start_ns >= loop.last_end_ns);
	loop.last_end_ns = cycle->end_ns;
	loop.met += cycle->outcome == CYCLE_MET;
	loop.pushed_back += cycle->pushed_back;
	loop.unseen += cycle->outcome == CYCLE_UNSEEN;
	loop.merged += cycle->outcome == CYCLE_MERGED;
	if (cycle->outcome == CYCLE_MISSED)
		loop.misses[loop.miss_count++ % COUNT_OF(loop.misses)] = *cycle;
}

static void take_delay(void *context, const struct delay *delay, const char *name)
{
	(void)context, (void)name;
	loop.delay_count += delay->tid == loop.tid;
}

static void take_interval(void *context, const struct thread_interval *interval, const char *name)
{
	(void)context;
	if (interval->tid == loop.tid)
		wait_marks_add_interval(&loop.cycles.marks, interval);
	delays_add(&loop.delays, interval, name);
}

static void advance(int64_t time_ns)
{
	thread_states_visit_open(&loop.states, loop.advanced_ns = time_ns);
	cycles_advance(&loop.cycles, time_ns);
}

static void take_event(const struct trace_event *event)
{
	while (event->time_ns > loop.advanced_ns + BATCH_NS)
		advance(loop.advanced_ns + BATCH_NS);
	thread_states_add(&loop.states, event);
	if (event->tid == loop.tid)
		wait_marks_add_event(&loop.cycles.marks, event);
}

static void emit(struct trace_event event)
{
	event.time_ns = loop.now_ns;
	event.tid = loop.on_cpu;
	event.cpu = event.other_cpu = (int16_t)loop.cpu;
	take_event(&event);
}

static void begin(int64_t deadline_ns, int prio)
{
	memset(&loop, 0, sizeof(loop));
	loop.states = (struct thread_states){ cpus_only(0), take_interval };
	loop.cycles =
		(struct cycles){ deadline_ns, .visit = take_cycle, .marks.states = &loop.states };
	loop.delays = (struct delays){ 2 * MS, take_delay };
	loop.tid = loop.on_cpu = LOOP;
	loop.prio = prio;
	loop.now_ns = loop.advanced_ns = loop.due_ns = 100 * SECOND_NS;
}

static int set_up(void **state)
{
	(void)state;
	begin(0, 49);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	thread_states_free(&loop.states);
	cycles_free(&loop.cycles);
	delays_free(&loop.delays);
	return 0;
}

static void finish(void)
{
	thread_states_visit_open(&loop.states, loop.now_ns + 1);
	cycles_finish(&loop.cycles, loop.now_ns + 1);
}

static void work(int64_t ns)
{
	loop.now_ns += ns;
}

static void leave_cpu(struct trace_event how)
{
	how.kind = TRACE_SWITCH;
	how.prio = (int16_t)loop.prio;
	emit(how);
	loop.on_cpu = 0;
}

static void get_cpu(void)
{
	loop.now_ns += WAKING_NS;
	emit((struct trace_event){ .kind = TRACE_SWITCH,
				   .other_tid = LOOP,
				   .other_prio = (int16_t)loop.prio,
				   .preempted = true });
	loop.on_cpu = LOOP;
}

static void wake(bool in_interrupt)
{
	emit((struct trace_event){ .kind = TRACE_WAKING,
				   .other_tid = LOOP,
				   .other_prio = (int16_t)loop.prio,
				   .in_interrupt = in_interrupt });
	get_cpu();
}

static void set_timer(int64_t due_ns)
{
	emit((struct trace_event){ .kind = TRACE_SLEEP, .due_ns = due_ns, .timer = 1 });
}

static void expire(int64_t due_ns)
{
	loop.now_ns = due_ns;
	emit((struct trace_event){
		.kind = TRACE_HANDLER, .in_interrupt = true, .timer = 1, .timer_now_ns = due_ns });
}

static void sleep_until(uint64_t place, int64_t due_ns)
{
	set_timer(due_ns);
	if (due_ns <= loop.now_ns)
		return;
	leave_cpu((struct trace_event){ .place = place });
	expire(due_ns);
	wake(true);
}

static void block_until(uint64_t place, int64_t woken_ns)
{
	if (woken_ns <= loop.now_ns)
		return;
	leave_cpu((struct trace_event){ .place = place });
	loop.now_ns = woken_ns;
	wake(false);
}

static void call_poll(void)
{
	emit((struct trace_event){ .kind = TRACE_CALL, .call = POLL, .polls = true });
	work(US);
}

static void absolute(int count, int64_t period_ns, int64_t work_ns)
{
	while (count--) {
		sleep_until(USUAL, loop.due_ns += period_ns);
		work(work_ns);
	}
}

static void relative(int count, uint64_t place, int64_t sleep_ns, int64_t work_ns)
{
	while (count--) {
		sleep_until(place, loop.now_ns + sleep_ns);
		work(work_ns + random_below(20) * US);
	}
}

static void woken(int count, int64_t period_ns, int64_t work_ns)
{
	while (count--) {
		block_until(USUAL, (loop.due_ns += period_ns) + random_below(40) * US);
		work(work_ns);
	}
}

static int64_t length_of(int miss)
{
	return loop.misses[miss].end_ns - loop.misses[miss].start_ns;
}

static void the_cycles_that_a_miss_pushes_back_belong_to_it(void **state)
{
	(void)state;
	absolute(200, MS, 100 * US);
	work(8 * MS);
	absolute(200, MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(length_of(0), 8100 * US + WAKING_NS);
	assert_int_equal(loop.misses[0].facts.period_ns, MS);
	assert_int_equal(loop.misses[0].facts.deadline_ns, MS);
	assert_int_equal(loop.misses[0].facts.usual_ns, 100 * US + WAKING_NS);
	assert_int_equal(loop.pushed_back, 8);
	assert_int_equal(loop.met, 398);
}

static void a_miss_has_its_own_cpu_and_not_a_later_one(void **state)
{
	(void)state;
	CPU_SET(1, &loop.states.traced);
	loop.cpu = 1;
	absolute(200, MS, 100 * US);
	work(8 * MS);
	absolute(10, MS, 100 * US);
	set_timer(loop.due_ns += MS);
	leave_cpu((struct trace_event){ .place = USUAL });
	loop.cpu = 0;
	expire(loop.due_ns);
	wake(true);
	absolute(200, MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(loop.misses[0].cpu, 1);
}

static void a_long_catching_up_is_no_long_cycle(void **state)
{
	(void)state;
	absolute(200, MS, 700 * US);
	work(90 * MS);
	absolute(600, MS, 700 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(loop.cycles.usual.period.ns, MS);
}

static void a_miss_before_the_wait_was_learnt_is_found_and_the_start_up_is_not_judged(void **state)
{
	(void)state;
	block_until(LOCK, loop.now_ns + 30 * MS);
	work(40 * MS);
	loop.due_ns = loop.now_ns;
	absolute(3, MS, 100 * US);
	work(5 * MS);
	absolute(200, MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(length_of(0), 5100 * US + WAKING_NS);
}

static void any_other_sleep_is_inside_the_cycle(void **state)
{
	(void)state;
	relative(200, USUAL, MS, 50 * US);
	relative(1, DEEPER, 8 * MS, 0);
	relative(200, USUAL, MS, 50 * US);

	/* As Python waits for its global lock, with a timeout that happens to be the period. */
	for (int retry = 0; retry < 30; retry++)
		sleep_until(LOCK, loop.now_ns + MS + 60 * US + random_below(1000));
	relative(200, USUAL, MS, 50 * US);
	finish();
	assert_int_equal(loop.miss_count, 2);
	assert_in_range(length_of(0), 8 * MS, 8200 * US);
	assert_in_range(length_of(1), 31 * MS, 33 * MS);
	assert_in_range(loop.cycles.usual.period.ns, 1065 * US, 1075 * US);
}

static void the_usual_wait_need_not_be_the_most_frequent_or_the_longest(void **state)
{
	(void)state;
	for (int cycle = 0; cycle < 400; cycle++) {
		absolute(1, MS, cycle == 300 ? 4 * MS : 0);
		relative(3, DEEPER, 200 * US, 0);
	}
	finish();
	assert_int_equal(loop.cycles.usual.place, USUAL);
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(loop.misses[0].facts.usual_asleep_ns, 600 * US);
}

static void assert_usual_wait_is_found(int64_t period_ns, int lock_waits, bool by_timer)
{
	tear_down(NULL);
	begin(0, 49);
	for (int cycle = 0; cycle < 60; cycle++) {
		for (int i = 0; i < lock_waits; i++)
			block_until(LOCK, loop.now_ns + 200 * US);
		if (by_timer)
			relative(1, USUAL, period_ns, 0);
		else
			woken(1, period_ns, 0);
	}
	finish();
	assert_int_equal(loop.cycles.usual.place, USUAL);
	assert_int_equal(loop.miss_count, 0);
	assert_true(loop.met > 0);
}

static void a_wait_in_each_cycle_is_not_the_usual_one_for_being_seen_first(void **state)
{
	(void)state;
	for (int64_t period_ns = 3 * MS; period_ns < SECOND_NS; period_ns += period_ns / 30)
		for (int lock_waits = 1; lock_waits <= 5; lock_waits += 2) {
			assert_usual_wait_is_found(period_ns, lock_waits, true);
			assert_usual_wait_is_found(period_ns, lock_waits, false);
		}
}

static void two_waits_at_one_place_make_one_cycle(void **state)
{
	(void)state;
	for (int cycle = 0; cycle < 400; cycle++) {
		absolute(1, MS, 50 * US);
		sleep_until(USUAL, loop.due_ns + 300 * US);
		work(400 * US);
	}
	finish();
	assert_int_equal(loop.cycles.usual.period.ns, MS);
	assert_int_equal(loop.miss_count, 0);
	assert_int_equal(loop.met, 399);
}

static void a_change_of_period_is_followed_without_a_miss(void **state)
{
	(void)state;
	absolute(200, MS, 100 * US);
	sleep_until(USUAL, loop.due_ns += MS);
	work(3 * MS);
	absolute(100, 5 * MS, 3 * MS);
	assert_int_equal(loop.cycles.usual.period.ns, 5 * MS);
	absolute(1, 5 * MS, 100 * US);
	absolute(400, MS, 100 * US);
	assert_int_equal(loop.miss_count, 0);
	work(2 * MS);
	absolute(200, MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
}

static void a_loop_that_keeps_skipping_periods_keeps_missing(void **state)
{
	(void)state;
	absolute(200, MS, 100 * US);
	absolute(1, MS, 1500 * US);
	absolute(50, 2 * MS, 1500 * US);
	sleep_until(USUAL, loop.due_ns += 2 * MS);
	finish();
	assert_int_equal(loop.miss_count, 51);
}

static void a_loop_that_moves_is_followed_without_a_miss(void **state)
{
	(void)state;
	relative(1500, USUAL, MS, 50 * US);
	relative(300, DEEPER, MS, 50 * US);
	assert_int_equal(loop.cycles.usual.place, DEEPER);
	relative(300, LOCK, 7 * MS, 2 * MS);
	finish();
	assert_int_equal(loop.cycles.usual.place, LOCK);
	assert_int_equal(loop.miss_count, 0);
	assert_in_range(loop.met, 2097, 2099);
}

static void work_that_a_late_waker_has_piled_up_is_no_miss(void **state)
{
	(void)state;
	woken(300, MS, 300 * US);
	block_until(USUAL, loop.due_ns + 9 * MS);
	woken(300, MS, 300 * US);
	assert_int_equal(loop.miss_count, 0);
	work(3 * MS);
	woken(300, MS, 300 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_in_range(loop.cycles.usual.period.ns, 990 * US, 1010 * US);
}

static void random_arrivals_have_no_period_and_so_no_deadline(void **state)
{
	(void)state;
	for (int cycle = 0; cycle < 200000; cycle++) {
		int64_t gap_ns = 10 * US;

		while (random_below(10))
			gap_ns += 100 * US;
		block_until(USUAL, loop.now_ns + gap_ns);
		work(cycle % 50 ? 20 * US : 5 * MS);
	}
	finish();
	assert_int_equal(loop.miss_count, 0);
	assert_true(loop.met > 199000);
}

static void a_normal_thread_has_no_deadline_unless_it_is_given_one(void **state)
{
	(void)state;
	loop.prio = PRIO_NICE_0;
	absolute(200, MS, 100 * US);
	work(8 * MS);
	absolute(200, MS, 100 * US);
	assert_int_equal(loop.miss_count, 0);
	loop.cycles.deadline_ns = 5 * MS;
	work(4 * MS);
	absolute(200, MS, 100 * US);
	work(6 * MS);
	absolute(200, MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(loop.misses[0].facts.deadline_ns, 5 * MS);
}

static void a_server_that_never_sleeps_is_cut_at_its_calls(void **state)
{
	(void)state;
	loop.cycles.deadline_ns = 20 * MS;
	for (int request = 0; request < 30000; request++) {
		call_poll();
		if (request > 20000 && request % 1000 == 0)
			block_until(USUAL, loop.now_ns + 100 * MS);
		if (request == 25500)
			block_until(LOCK, loop.now_ns + 40 * MS);
		work(request == 10000 ? 30 * MS : 50 * US);
	}
	finish();
	assert_int_equal(loop.miss_count, 2);
	assert_int_equal(length_of(0), 30 * MS + US);
	assert_int_equal(length_of(1), 40 * MS + 51 * US + WAKING_NS);
}

/* On another CPU, the producer runs for so long and then queues a piece of work. */
static void produce(int64_t ns, bool wakes)
{
	take_event(&(struct trace_event){ loop.now_ns, TRACE_SWITCH, 1, .other_tid = PRODUCER });
	work(ns);
	if (wakes)
		take_event(&(struct trace_event){ loop.now_ns, TRACE_WAKING, 1, PRODUCER,
						  .other_tid = LOOP, .other_prio = PRIO_NICE_0 });
	take_event(&(struct trace_event){ loop.now_ns, TRACE_SWITCH, 1, PRODUCER });
	if (wakes)
		get_cpu();
}

/* Each piece takes 300 us, and is done before the next comes. */
static void serve_calmly(int count)
{
	while (count--) {
		leave_cpu((struct trace_event){ .place = USUAL });
		work((1 + random_below(3000)) * US);
		produce(5 * US, true);
		work(300 * US);
	}
}

static void serve_without_sleep(int count, int64_t gap_ns)
{
	while (count--) {
		produce(5 * US, false);
		work(gap_ns);
	}
}

static void a_worker_whose_queue_is_never_empty_has_no_miss_for_that(void **state)
{
	(void)state;
	loop.prio = PRIO_NICE_0;
	loop.cycles.deadline_ns = 20 * MS;
	cpus_add(&loop.states.traced, 1);
	serve_calmly(200);
	serve_without_sleep(200, 300 * US);
	serve_calmly(200);
	serve_without_sleep(10000, 300 * US);
	serve_calmly(200);
	produce(50 * MS, false);
	serve_calmly(200);
	assert_int_equal(loop.miss_count, 0);
	assert_in_range(loop.merged, 5, 6);

	/* The few pieces that came meanwhile do not explain these. */
	serve_without_sleep(25, 2 * MS);
	serve_calmly(200);
	serve_without_sleep(200, 300 * US);
	block_until(LOCK, loop.now_ns + 25 * MS);
	serve_calmly(200);
	finish();
	assert_int_equal(loop.miss_count, 2);
}

static void a_deadline_task_that_yields_is_asleep(void **state)
{
	(void)state;
	loop.prio = -1;
	for (int cycle = 0; cycle < 100; cycle++) {
		work(MS);

		/* Its budget is spent, and the tick sets the timer. */
		if (cycle == 50) {
			leave_cpu((struct trace_event){ .preempted = true, .place = DEEPER });
			loop.now_ns = loop.due_ns += 10 * MS;
			get_cpu();
			work(MS);
		}
		set_timer(loop.due_ns += 10 * MS);

		/* A hypervisor takes the CPU in the middle of the yield. */
		if (cycle == 70)
			loop.now_ns += 300 * US;
		leave_cpu((struct trace_event){ .preempted = true, .place = USUAL });
		expire(loop.due_ns);
		get_cpu();
	}
	finish();
	assert_int_equal(loop.delay_count, 1);
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(length_of(0), 11 * MS + WAKING_NS);
}

static void a_cycle_that_goes_on_is_told_after_a_second_and_at_its_end(void **state)
{
	(void)state;
	absolute(200, MS, 100 * US);
	block_until(LOCK, loop.now_ns + 5 * SECOND_NS);
	assert_int_equal(loop.miss_count, 1);
	assert_true(loop.misses[0].ongoing);
	assert_in_range(length_of(0), SECOND_NS, SECOND_NS + BATCH_NS);
	relative(200, USUAL, MS, 0);
	assert_int_equal(loop.miss_count, 2);
	assert_true(loop.misses[1].continued);
	assert_int_equal(loop.misses[1].start_ns, loop.misses[0].start_ns);
}

static void what_a_thread_does_after_its_loop_is_no_miss(void **state)
{
	(void)state;
	absolute(200, MS, 100 * US);
	block_until(LOCK, loop.now_ns + 900 * MS);
	finish();
	assert_int_equal(loop.miss_count, 0);
}

static void a_stop_counts_from_when_the_cycle_was_due(void **state)
{
	(void)state;
	absolute(20, 10 * MS, 100 * US);
	set_timer(loop.due_ns += 10 * MS);
	block_until(USUAL, loop.now_ns + MS);
	leave_cpu((struct trace_event){ .stopped = true, .place = USUAL });
	loop.now_ns = loop.due_ns + 50 * MS;
	wake(false);
	sleep_until(USUAL, loop.due_ns);
	absolute(40, 10 * MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 1);
	assert_int_equal(length_of(0), 50 * MS + WAKING_NS);
}

static void a_cycle_with_a_hole_is_unseen_and_no_miss(void **state)
{
	(void)state;
	absolute(200, MS, 100 * US);
	emit((struct trace_event){ .kind = TRACE_CALL });
	loop.now_ns = loop.due_ns += 20 * MS;
	emit((struct trace_event){ .kind = TRACE_HOLE });
	absolute(200, MS, 100 * US);
	finish();
	assert_int_equal(loop.miss_count, 0);
	assert_int_equal(loop.unseen, 1);
}

/* take_cycle() holds the cycles to their order. */
static void any_mix_of_waits_gives_cycles_in_order_and_keeps_few_marks(void **state)
{
	static const uint64_t places[] = { USUAL, USUAL, DEEPER, LOCK, 0 };

	for (int round = 0; round < 60; round++) {
		tear_down(state);
		begin(random_below(2) ? 3 * MS : 0, (int)random_below(130) - 1);
		for (int step = 0; step < 300; step++) {
			uint64_t place = places[random_below(COUNT_OF(places))];
			int64_t ns = (int64_t)random_below(3000) * US
				     << random_below(2) * random_below(10);

			loop.due_ns = MAX(loop.due_ns, loop.now_ns - 5 * MS);
			switch (random_below(7)) {
			case 0:
				absolute((int)random_below(100), MS, ns % MS);
				break;
			case 1:
				relative((int)random_below(30), place, ns, 0);
				break;
			case 2:
				call_poll();
				block_until(place, loop.now_ns + ns);
				break;
			case 3:
				emit((struct trace_event){ .kind = TRACE_HOLE });
				break;
			default:
				work(ns);
			}
			assert_true(loop.cycles.marks.count < 4000);
		}
		finish();
		assert_true(loop.met > 0);
	}
}

/* Each has some twenty cycles before and after one miss, which a live scanner found. */
static void recorded_traces_are_cut_as_they_were_live(void **state)
{
	struct capture capture;
	struct error error;
	glob_t found;

	assert_int_equal(glob(CAPTURES "/*/cycle-*.capture/", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const struct incident *incident;
		int matches = 0;

		assert_int_equal(capture_read(&capture, found.gl_pathv[i], &error), 0);
		incident = capture.manifest.session.incidents;
		tear_down(state);
		begin(incident->subject.policy == POLICY_OTHER ? incident->cycle.deadline_ns : 0,
		      0);
		loop.states.traced = capture.manifest.settings.traced;
		loop.tid = incident->stall.tid;
		loop.advanced_ns = capture.trace.events->time_ns;
		for (size_t event = 0; event < capture.trace.count; event++)
			take_event(&capture.trace.events[event]);
		loop.now_ns = capture.trace.events[capture.trace.count - 1].time_ns;
		finish();
		for (int miss = 0; miss < loop.miss_count; miss++)
			matches +=
				llabs(loop.misses[miss].start_ns - incident->stall.start_ns) <
					5 * US &&
				llabs(loop.misses[miss].end_ns - incident->stall.end_ns) < 20 * US;
		if (matches != 1 || loop.miss_count != 1)
			fail_msg("%s: %d misses, and %d match", found.gl_pathv[i], loop.miss_count,
				 matches);
		capture_free(&capture);
	}
	globfree(&found);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_cycles_that_a_miss_pushes_back_belong_to_it),
		TEST(a_miss_has_its_own_cpu_and_not_a_later_one),
		TEST(a_long_catching_up_is_no_long_cycle),
		TEST(a_miss_before_the_wait_was_learnt_is_found_and_the_start_up_is_not_judged),
		TEST(any_other_sleep_is_inside_the_cycle),
		TEST(the_usual_wait_need_not_be_the_most_frequent_or_the_longest),
		TEST(a_wait_in_each_cycle_is_not_the_usual_one_for_being_seen_first),
		TEST(two_waits_at_one_place_make_one_cycle),
		TEST(a_change_of_period_is_followed_without_a_miss),
		TEST(a_loop_that_keeps_skipping_periods_keeps_missing),
		TEST(a_loop_that_moves_is_followed_without_a_miss),
		TEST(work_that_a_late_waker_has_piled_up_is_no_miss),
		TEST(random_arrivals_have_no_period_and_so_no_deadline),
		TEST(a_normal_thread_has_no_deadline_unless_it_is_given_one),
		TEST(a_server_that_never_sleeps_is_cut_at_its_calls),
		TEST(a_worker_whose_queue_is_never_empty_has_no_miss_for_that),
		TEST(a_deadline_task_that_yields_is_asleep),
		TEST(a_cycle_that_goes_on_is_told_after_a_second_and_at_its_end),
		TEST(what_a_thread_does_after_its_loop_is_no_miss),
		TEST(a_stop_counts_from_when_the_cycle_was_due),
		TEST(a_cycle_with_a_hole_is_unseen_and_no_miss),
		TEST(any_mix_of_waits_gives_cycles_in_order_and_keeps_few_marks),
		TEST(recorded_traces_are_cut_as_they_were_live),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
