/*
 * Generated traces of two CPUs through the threads' states, the delays, the walk and the cause.
 */
#include "trace/detail.h"
#include "trace/misses.h"
#include "trace/wait_reason.h"
#include "verdict/kinds.h"
#include "verdict/traced_stacks.h"

#include "../helpers/two_cpus.h"

/* The logger has the lock on holder_cpu, where the other takes 4 ms from it. */
static void stage_lock(int holder_cpu, int other)
{
	start(holder_cpu, LOGGER);
	start(holder_cpu, other);
	start(1, SERVO);
	begin();
	switch_to(1, holder_cpu == 1 ? other : IDLE, SLEEPS);
	pass(4 * MS);
	switch_to(holder_cpu, LOGGER, SLEEPS);
	pass(200 * US);
	wake(holder_cpu, SERVO, 1);
	switch_to(1, SERVO, PREEMPTED);
}

static void an_inversion_names_all_three(void **state)
{
	const struct incident *incident;

	(void)state;
	stage_lock(1, MAPPER);
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_INVERSION, MAPPER);
	assert_chain(incident, "servo:blocked logger:task mapper:task");
	assert_int_equal(share_us(incident, SHARE_TASK, MAPPER), 4000);
	assert_int_equal(share_us(incident, SHARE_TASK, LOGGER), 200);
	assert_int_equal(incident->stall.cpu, 1);
	assert_int_equal(incident->subject.priority, 80);
	assert_true(incident->exact);
	assert_int_equal(find_delays(SERVO), 1);
	assert_true(machine.delays[0].doubtful);
}

/* By the trace a normal task keeps the CPU from the servo for so long. Its stacks tell why. */
static enum cause cause_behind_lesser_task(int64_t ns, int stacks, int kernel_stacks)
{
	struct incident *incident;
	struct diagnosis diagnosis;

	start(1, BATCH);
	begin();
	interrupt(1, 0, 0, SERVO);
	pass(ns);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_THREAD);
	switch_to(1, IDLE, SLEEPS);

	message_clear(&verdict_form, &incident->verdict);
	incident->judged = false;
	incident->shares[0].relation = RELATION_UNPREEMPTED;
	incident->shares[0].stacks = stacks;
	incident->shares[0].kernel_stacks = kernel_stacks;
	diagnosis_init(&diagnosis, &machine.session);
	diagnosis_finish(&diagnosis);
	return incident->verdict.cause;
}

static void a_raised_priority_is_told_from_the_kernel(void **state)
{
	(void)state;
	assert_int_equal(cause_behind_lesser_task(200 * MS, 1, 1), CAUSE_KERNEL);
	assert_int_equal(cause_behind_lesser_task(200 * MS, 1, 0), CAUSE_REALTIME);
	assert_int_equal(cause_behind_lesser_task(MS, 2, 0), CAUSE_REALTIME);
	assert_int_equal(cause_behind_lesser_task(MS, 1, 0), CAUSE_TASK);
}

static void a_raised_priority_holds_for_every_miss_at_that_time(void **state)
{
	struct diagnosis diagnosis;
	struct incident *incidents;

	(void)state;
	start(1, BATCH);
	begin();
	interrupt(1, 0, 0, SERVO);
	interrupt(1, 0, 0, OTHER);
	pass(200 * MS);
	switch_to(1, SERVO, PREEMPTED);
	switch_to(1, OTHER, SLEEPS);
	assert_verdict(explain(OTHER, SOURCE_THREAD), CAUSE_TASK, BATCH);
	explain(SERVO, SOURCE_LATE);

	incidents = machine.session.incidents;
	for (int i = 0; i < 2; i++) {
		message_clear(&verdict_form, &incidents[i].verdict);
		incidents[i].judged = false;
	}
	incidents[1].shares[0].relation = RELATION_UNPREEMPTED;
	incidents[1].shares[0].stacks = 1;
	diagnosis_init(&diagnosis, &machine.session);
	diagnosis_finish(&diagnosis);
	assert_verdict(&incidents[0], CAUSE_REALTIME, BATCH);
}

static void a_sleep_that_may_have_ended_on_another_cpu_is_no_cause(void **state)
{
	(void)state;
	start(1, SERVO);
	switch_to(1, IDLE, UNINTERRUPTIBLY);
	begin();
	pass(5 * MS);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_BLOCKED, SERVO);
	machine.has_other_cpus = true;
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_UNKNOWN, -1);
}

static void the_chain_goes_across_cpus(void **state)
{
	(void)state;
	stage_lock(0, MAPPER);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_INVERSION, MAPPER);
}

static void a_holder_behind_a_higher_task_is_no_inversion(void **state)
{
	const struct incident *incident;

	(void)state;
	stage_lock(0, INTRUDER);
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_REALTIME, INTRUDER);
	assert_chain(incident, "servo:blocked logger:task intruder:task");
}

static struct sample stack_at(const struct stack_use *use, struct frame *frames, const char *names)
{
	struct sample sample = {
		.time_ns = use->time_ns, .tid = use->tid, .frames = frames, .has_stack = true
	};

	/* "k:" is the kernel's, "c:" the C library's, and "p:" the program's. */
	for (struct text rest = text_of(names), word; (word = text_word(&rest)).length;)
		frames[sample.depth++] =
			(struct frame){ text_of(*word.bytes == 'c' ? "/lib/libc.so.6" :
						*word.bytes == 'p' ? "/app" :
								     "[kernel.kallsyms]"),
					text_from(word, 2), 1,
					*word.bytes == 'k' ? FRAME_KERNEL : FRAME_USER };
	return sample;
}

static void name_first_wait(const struct incident *incident, const char *names)
{
	struct traced_stacks stacks;
	struct frame frames[16];
	const struct sample sample = stack_at(&incident->stacks[0], frames, names);

	traced_stacks_init(&stacks, &machine.session);
	traced_stacks_add(&stacks, &sample);
	traced_stacks_finish(&stacks);
}

static void a_sleep_of_a_watched_thread_counts_only_on_a_mutex(void **state)
{
	const struct incident *incident;

	(void)state;
	stage_lock(1, MAPPER);
	incident = explain(SERVO, SOURCE_THREAD);
	name_first_wait(incident, "k:__schedule k:futex_wait c:pthread_cond_wait p:await_work");
	assert_true(misses_is_refuted(incident, 100 * US));
	assert_string_equal(incident->links[0].holder.function, "await_work");
	name_first_wait(incident, "k:__schedule k:futex_wait c:__lll_lock_wait p:publish");
	assert_false(misses_is_refuted(incident, 100 * US));
}

static void each_wait_is_told_by_its_stack(void **state)
{
	static const char *const cases[][2] = {
		{ "disk", "k:io_schedule k:vfs_write c:write" },
		{ "disk", "k:schedule k:jbd2_log_wait_commit k:ext4_sync_file" },
		{ "major_fault", "k:io_schedule k:filemap_fault k:handle_mm_fault" },
		{ "mmap_lock",
		  "k:rwsem_down_write_slowpath k:down_write_killable k:vm_mmap_pgoff" },
		{ "mmap_lock", "k:rwsem_down_read_slowpath k:down_read k:do_user_addr_fault" },
		{ "kernel_lock",
		  "k:rwsem_down_write_slowpath k:down_write k:vma_link_file k:do_mmap" },
		{ "pi_mutex", "k:rt_mutex_wait_proxy_lock k:futex_lock_pi" },
		{ "futex", "k:futex_wait c:sem_wait" },
		{ "sleep", "k:do_wait_intr_irq k:timerfd_read_iter" },
		{ "", "k:do_wait_intr_irq k:eventfd_read" },
	};
	struct frame frames[16];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct sample sample =
			stack_at(&(struct stack_use){ 0 }, frames, cases[i][1]);

		assert_string_equal(wait_names[wait_reason_of(&sample)], cases[i][0]);
	}
}

static void an_owner_that_inherits_keeps_its_own_priority(void **state)
{
	const struct incident *incident;

	(void)state;
	start(1, LOGGER);
	start(1, MAPPER);
	start(1, SERVO);
	begin();
	change_prio(1, LOGGER, machine.prio[SERVO]);
	switch_to(1, LOGGER, SLEEPS);
	pass(3 * MS);
	change_prio(1, LOGGER, 89);
	wake(1, SERVO, 1);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_BLOCKED, LOGGER);
	assert_int_equal(incident->verdict.culprit.priority, 10);
	assert_int_equal(incident->links[0].holder.wait, WAIT_PI_MUTEX);
	assert_int_equal(find_delays(SERVO), 1);
	assert_false(machine.delays[0].doubtful);
}

static void spinning_for_a_running_owner_is_not_its_own_work(void **state)
{
	(void)state;
	start(0, LOGGER);
	start(1, SERVO);
	begin();
	change_prio(1, LOGGER, machine.prio[SERVO]);
	pass(3 * MS);
	change_prio(0, LOGGER, 89);
	pass(10 * US);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_BLOCKED, LOGGER);
	assert_int_equal(find_delays(SERVO), 1);
}

static void a_holder_that_sleeps_is_the_root(void **state)
{
	const struct incident *incident;

	(void)state;
	start(0, LOGGER);
	set_timer(0, 5 * MS, 0);
	switch_to(0, IDLE, SLEEPS);
	start(1, SERVO);
	begin();
	switch_to(1, IDLE, SLEEPS);
	pass(5 * MS);
	interrupt(0, 5 * US, 1, LOGGER);
	switch_to(0, LOGGER, PREEMPTED);
	wake(0, SERVO, 1);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_BLOCKED, LOGGER);
	assert_int_equal(incident->verdict.wait, WAIT_SLEEP);
	assert_chain(incident, "servo:blocked logger:blocked");
	assert_int_equal(find_delays(SERVO), 0);
}

static void a_kernel_thread_that_ends_io_is_not_the_root(void **state)
{
	const struct incident *incident;

	(void)state;
	start(1, SERVO);
	begin();
	switch_to(1, IDLE, UNINTERRUPTIBLY);
	pass(8 * MS);
	start(0, KWORKER);
	wake(0, SERVO, 1);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_THREAD);
	assert_verdict(incident, CAUSE_BLOCKED, SERVO);
	assert_int_equal(incident->verdict.wait, WAIT_UNINTERRUPTIBLE);
	assert_int_equal(find_delays(SERVO), 1);
}

static void an_idle_cpu_beside_a_runnable_thread_is_throttling(void **state)
{
	const struct incident *incident;

	(void)state;
	start(1, SERVO);
	begin();
	switch_to(1, BATCH, PREEMPTED);
	pass(20 * MS);
	switch_to(1, IDLE, SLEEPS);
	pass(30 * MS);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_THREAD);
	assert_verdict(incident, CAUSE_THROTTLED, SERVO);
	assert_string_equal(incident->verdict.name, SHARE_REALTIME_BUDGET);
	assert_int_equal(share_us(incident, SHARE_THROTTLED, SERVO), 50000);
}

static void a_cpu_that_stays_idle_between_interrupts_after_a_wake_up_is_throttling(void **state)
{
	(void)state;
	begin();
	interrupt(1, 0, 0, OTHER);
	for (int tick = 0; tick < 20; tick++) {
		pass(MS);
		interrupt(1, US, 1, 0);
	}
	switch_to(1, OTHER, PREEMPTED);
	assert_verdict(explain(OTHER, SOURCE_THREAD), CAUSE_THROTTLED, OTHER);
}

static void a_cpu_that_is_only_slow_to_leave_idle_is_not_throttling(void **state)
{
	(void)state;
	begin();
	wake(0, OTHER, 1);
	pass(3 * MS);
	interrupt(1, US, 0, 0);
	pass(3 * MS);
	switch_to(1, OTHER, PREEMPTED);
	assert_verdict(explain(OTHER, SOURCE_THREAD), CAUSE_TIMER, -1);
}

static void a_late_timer_is_steal_where_the_kernel_counted_it(void **state)
{
	(void)state;
	start(1, SERVO);
	set_timer(1, MS, 0);
	switch_to(1, BATCH, SLEEPS);
	pass(MS);
	begin();
	pass(50 * MS);
	interrupt(1, 5 * US, 1, SERVO);
	switch_to(1, SERVO, PREEMPTED);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_TIMER, -1);
	machine.steal_ns = 50 * MS;
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_STEAL, -1);
}

static void stage_busy_cpu(int waiter, int neighbour)
{
	machine.cgroups[BATCH] = "/pod/app";
	start(1, waiter);
	pass(50 * MS);
	begin();
	switch_to(1, neighbour, PREEMPTED);
	pass(80 * MS);
	interrupt(0, US, QUOTA_TIMER, 0);
	pass(2 * MS);
	switch_to(1, waiter, PREEMPTED);
}

static void a_quota_on_a_busy_cpu_is_known_by_its_timer(void **state)
{
	const struct incident *incident;

	(void)state;
	stage_busy_cpu(BATCH, OTHER);
	incident = explain(BATCH, SOURCE_THREAD);
	assert_verdict(incident, CAUSE_THROTTLED, BATCH);
	assert_string_equal(incident->verdict.name, SHARE_CPU_QUOTA);
}

static void a_thread_without_a_quota_only_waited(void **state)
{
	(void)state;
	stage_busy_cpu(OTHER, BATCH);
	assert_verdict(explain(OTHER, SOURCE_THREAD), CAUSE_TASK, BATCH);
}

static void stage_sleep(int64_t slack_ns)
{
	start(1, SERVO);
	set_timer(1, 5 * MS, slack_ns);
	switch_to(1, BATCH, SLEEPS);
	pass(5 * MS);
	begin();
	pass(800 * US);
	interrupt(1, 5 * US, 1, SERVO);
	switch_to(1, SERVO, PREEMPTED);
}

static void a_late_timer_blames_no_bystander(void **state)
{
	(void)state;
	stage_sleep(0);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_TIMER, -1);
	assert_int_equal(find_delays(SERVO), 1);
	assert_in_range(machine.delays[0].late_ns, 800 * US, 810 * US);
}

static void slack_is_a_late_timer_only_if_the_thread_says_so(void **state)
{
	(void)state;
	stage_sleep(MS);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_TIMER, SERVO);
	assert_int_equal(find_delays(SERVO), 0);
}

static void running_is_an_overrun_and_no_delay(void **state)
{
	(void)state;
	start(1, SERVO);
	begin();
	for (int tick = 0; tick < 30; tick++) {
		pass(MS);
		interrupt(1, 10 * US, 1, 0);
	}
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_OWN, SERVO);
	assert_int_equal(find_delays(SERVO), 0);
}

static void a_poller_is_delayed_by_whatever_intrudes(void **state)
{
	(void)state;
	start(1, SERVO);
	pass(MS);
	interrupt(1, 150 * US, 0, 0);
	pass(MS);
	interrupt(1, 60 * US, 0, INTRUDER);
	pass(5 * US);
	switch_to(1, INTRUDER, PREEMPTED);
	pass(60 * US);
	switch_to(1, SERVO, SLEEPS);
	assert_int_equal(find_delays(SERVO), 2);
	assert_int_equal(machine.delays[0].late_ns / US, 150);
	assert_int_equal(machine.delays[1].late_ns / US, 120);
	assert_int_equal((machine.delays[1].end_ns - machine.delays[1].start_ns) / US, 125);
}

static void a_long_delay_is_reported_while_it_lasts_and_at_its_end(void **state)
{
	(void)state;
	start(1, SERVO);
	switch_to(1, INTRUDER, PREEMPTED);
	for (int second = 0; second < 3; second++) {
		pass(SECOND_NS);
		interrupt(0, 0, 0, 0);
	}
	switch_to(1, SERVO, SLEEPS);
	assert_int_equal(find_delays(SERVO), 2);
	assert_true(machine.delays[0].ongoing && machine.delays[1].continued);
	assert_int_equal(machine.delays[0].start_ns, machine.delays[1].start_ns);
	assert_int_equal(machine.delays[1].late_ns / MS, 3000);
}

static void stage_burst(void)
{
	start(1, SERVO);
	set_timer(1, MS, 0);
	switch_to(1, IDLE, SLEEPS);
	pass(900 * US);
	start(1, INTRUDER);
	pass(100 * US);
	begin();
	interrupt(1, 0, 1, SERVO);
	pass(200 * US);
	switch_to(1, SERVO, SLEEPS);
}

static void a_heartbeat_gives_the_whole_burst(void **state)
{
	const struct incident *incident;

	(void)state;
	stage_burst();
	incident = explain(SERVO, SOURCE_REALTIME_HEARTBEAT);
	assert_verdict(incident, CAUSE_REALTIME, INTRUDER);
	assert_int_equal(share_us(incident, SHARE_TASK, INTRUDER), 300);
	assert_int_equal(incident->stack_count, 1);
	assert_int_equal(incident->stacks[0].tid, INTRUDER);
	assert_false(misses_is_refuted(incident, 100 * US));
}

static void an_expected_burst_is_no_stall(void **state)
{
	(void)state;
	machine.expected = (const char *const[]){ "intr*", NULL };
	stage_burst();
	assert_true(misses_is_refuted(explain(SERVO, SOURCE_REALTIME_HEARTBEAT), 100 * US));
}

static void a_wait_across_a_hole_accuses_nobody(void **state)
{
	const struct incident *incident;

	(void)state;
	start(1, SERVO);
	begin();
	switch_to(1, MAPPER, SLEEPS);
	pass(4 * MS);
	interrupt(1, 0, 0, 0);
	pass(MS);
	emit(1, TRACE_HOLE);
	wake(1, SERVO, 1);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_UNKNOWN, -1);
	assert_false(incident->exact);
}

static void a_thread_waits_on_the_cpu_that_it_was_moved_to(void **state)
{
	struct trace_event *moved;

	(void)state;
	start(0, INTRUDER);
	start(1, MAPPER);
	begin();
	wake(1, SERVO, 1);
	moved = emit(1, TRACE_MIGRATE);
	moved->other_tid = SERVO;
	pass(2 * MS);
	switch_to(0, SERVO, SLEEPS);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_REALTIME, INTRUDER);
}

static void the_longest_delay_is_a_programs(void **state)
{
	struct session_trace trace;
	struct trace_index index;
	struct stall longest;

	(void)state;
	start(0, KWORKER);
	switch_to(0, IDLE, UNINTERRUPTIBLY);
	pass(50 * MS);
	stage_burst();
	start(0, KWORKER);
	trace = finish_trace();
	trace_index_init(&index, &trace);
	assert_true(misses_find_longest(&index, 0, NEVER_NS, &longest));
	assert_int_equal(longest.tid, SERVO);
	assert_false(misses_find_longest(&index, machine.now_ns - US, NEVER_NS, &longest));
	trace_index_free(&index);
}

/* Its spans of 10 us or more, as "mapper:task 4000"; and each waker, as "<21". */
static void assert_lane(int cpu, int tid, const char *expected)
{
	struct buffer words = { 0 };

	for (size_t i = 0; i < machine.session.lane_count; i++) {
		const struct lane *lane = &machine.session.lanes[i];

		for (size_t j = 0; lane->cpu == cpu && lane->tid == tid && j < lane->count; j++) {
			const struct span *span = &lane->spans[j];

			if (span->woken_ns >= 0)
				buffer_printf(&words, "<%d ", span->waker_tid);
			if (span->ns >= 10 * US && span->kind != SPAN_UNACCOUNTED)
				buffer_printf(&words, "%s:%s %d ", span->name,
					      span_kind_names[span->kind], (int)(span->ns / US));
		}
	}
	words.length -= words.length > 0;
	assert_string_equal(buffer_string(&words), expected);
	buffer_free(&words);
}

static void each_cpu_and_each_thread_of_the_chain_has_a_lane(void **state)
{
	(void)state;
	stage_lock(0, MAPPER);
	explain(SERVO, SOURCE_LATE);
	assert_int_equal(machine.session.lane_count, 5);
	assert_lane(0, -1, "mapper:task 4000 logger:task 1200");
	assert_lane(1, -1, ":task 4200 servo:task 1000");
	assert_lane(-1, SERVO, "<0 :blocked 4200 <21 :task 1000");
	assert_lane(-1, LOGGER, "<0 :waiting 4000 :task 1200");
	assert_lane(-1, MAPPER, "<0 :task 4000 :blocked 1200");
}

static void a_lane_ends_with_its_thread_and_claims_no_sleep_that_may_have_ended(void **state)
{
	stage_lock(0, MAPPER);
	machine.events[machine.count - 3].exits = true;
	explain(SERVO, SOURCE_LATE);
	assert_lane(-1, MAPPER, "<0 :task 4000");
	tear_down(state);
	set_up(state);
	machine.has_other_cpus = true;
	stage_lock(0, MAPPER);
	explain(SERVO, SOURCE_LATE);
	assert_lane(-1, MAPPER, "<0 :task 4000");
}

static void a_timer_wakes_its_thread_only_after_it_was_late(void **state)
{
	(void)state;
	start(1, SERVO);
	set_timer(1, MS, 0);
	switch_to(1, IDLE, SLEEPS);
	pass(MS);
	begin();
	pass(3 * MS);
	interrupt(1, 0, 1, SERVO);
	switch_to(1, SERVO, PREEMPTED);
	explain(SERVO, SOURCE_LATE);
	assert_lane(-1, SERVO, "<0 sleep:blocked 999 :timer 3000 <0 :task 1000");
}

static void a_storm_is_merged_to_fit_and_keeps_its_length(void **state)
{
	const struct lane *lane;
	size_t spans = 0;

	(void)state;
	start(1, MAPPER);
	begin();
	wake(1, SERVO, 1);
	for (int i = 0; i < 100000; i++) {
		interrupt(1, 7 * US, 0, 0);
		pass(3 * US);
	}
	explain(SERVO, SOURCE_LATE);
	for (size_t i = 0; i < machine.session.lane_count; i++)
		spans += machine.session.lanes[i].count;
	assert_in_range(spans, 1, SPANS_STORED);
	lane = &machine.session.lanes[1];
	assert_true(lane->resolution_ns > 0);
	for (size_t i = 1; i < lane->count; i++)
		assert_int_equal(lane->spans[i].start_ns, span_end_ns(&lane->spans[i - 1]));
}

static void assert_lanes_in_order(void)
{
	for (size_t i = 0; i < machine.session.lane_count; i++) {
		const struct lane *lane = &machine.session.lanes[i];

		for (size_t j = 0; j < lane->count; j++)
			assert_true(lane->spans[j].ns > 0 &&
				    (!j ||
				     lane->spans[j].start_ns >= span_end_ns(&lane->spans[j - 1])));
	}
}

static void any_trace_gives_shares_that_add_up(void **state)
{
	for (int round = 0; round < 400; round++) {
		for (int step = 0; step < 120; step++) {
			int cpu = (int)random_below(2), tid = SERVO + (int)random_below(7);

			if (step == 30)
				begin();
			pass(random_below(2) ? random_below(2000000) : 0);
			switch (random_below(12)) {
			case 0:
				emit(cpu, TRACE_HOLE);
				break;
			case 1:
				change_prio(cpu, tid, (int)random_below(140));
				break;
			case 2:
				set_timer(cpu, random_below(3000000), random_below(50000));
				break;
			case 3:
			case 4:
				interrupt(cpu, random_below(50000),
					  random_below(2) ? QUOTA_TIMER : 0, tid);
				break;
			case 5:
			case 6:
				wake(cpu, tid, (int)random_below(3));
				break;
			default:
				switch_to(cpu, random_below(5) ? tid : IDLE, random_below(3));
			}
		}
		explain(SERVO, SOURCE_REALTIME_HEARTBEAT + random_below(3));
		assert_lanes_in_order();
		find_delays(SERVO);
		tear_down(state);
		set_up(state);
	}
}

/* Mostly a small number, so that events refer to one another; otherwise an extreme. */
static int64_t any_number(int64_t usual)
{
	static const int64_t extremes[] = {
		0,	   -1,	      1,	 INT32_MIN, INT32_MAX,
		INT16_MIN, INT16_MAX, INT64_MIN, INT64_MAX, ((int64_t)1 << 62) - 1
	};

	return random_below(8) ? usual : extremes[random_below(COUNT_OF(extremes))];
}

static void add_arbitrary_event(void)
{
	int cpu = random_below(20) ? (int)random_below(2) : CPUS_MAX - 1;
	struct trace_event *event = emit(cpu, random_below(TRACE_BOOST + 1));

	memset(event->name, 'x', sizeof(event->name));
	event->tid = (int)any_number(event->tid);
	event->other_tid = (int)any_number(SERVO + random_below(7));
	event->other_cpu = (int16_t)any_number(random_below(2));
	event->prio = (int16_t)any_number(random_below(140));
	event->other_prio = (int16_t)any_number(random_below(140));
	event->preempted = random_below(2);
	event->uninterruptible = random_below(2);
	event->exits = random_below(2);
	event->soft = random_below(2);
	event->in_interrupt = random_below(2);
	event->has_stack = random_below(2);
	event->due_ns = any_number(machine.now_ns + random_below(10) * MS);
	if (event->kind == TRACE_SLEEP || event->kind == TRACE_HANDLER) {
		event->timer = random_below(3);
		event->slack_ns = any_number(random_below(2));
		event->timer_now_ns = any_number(machine.now_ns);
	}
	if (event->kind == TRACE_SWITCH)
		machine.on[cpu % 2] = event->other_tid;
}

/* A capture may come from anyone. Only its CPUs and the order of its times are checked on reading.
 */
static void arbitrary_events_give_shares_that_add_up(void **state)
{
	for (int round = 0; round < 2000; round++) {
		task_tree_add(&machine.tasks,
			      &(struct task_event){ TASK_RENAME, .pid = SUPERVISOR, .tid = OTHER,
						    .name = TEXT("heartbeat/1") });
		task_tree_add(&machine.tasks,
			      &(struct task_event){ TASK_RENAME, .pid = INT32_MIN, .tid = INT32_MIN,
						    .name = TEXT("irq/9-acpi") });
		machine.session.cpus = cpus_only(1);
		machine.steal_ns = any_number(50 * MS);
		for (int step = 0; step < 150; step++) {
			if (step == 30)
				begin();
			pass(random_below(500) ? random_below(20) * US * random_below(2000) :
						 (((int64_t)1 << 62) - machine.now_ns) / 2);
			add_arbitrary_event();
		}
		memset(machine.on, 0, sizeof(machine.on));
		explain(SERVO, random_below(SOURCE_COUNT));
		assert_lanes_in_order();
		tear_down(state);
		set_up(state);
	}
}

static void append_event(void *context, const struct trace_event *event)
{
	(void)context;
	*MEMORY_PUSH(machine.events, machine.count, machine.capacity) = *event;
}

/* As the kernel's filters decide for the switches and wake-ups of a CPU with less detail. */
static bool is_kept(const struct trace_event *event, const struct trace_detail *detail)
{
	int cpu = event->kind == TRACE_WAKING ? event->other_cpu : event->cpu;
	int prio = event->kind == TRACE_WAKING ? event->other_prio :
						 MIN(event->prio, event->other_prio);

	if ((event->kind != TRACE_SWITCH && event->kind != TRACE_WAKING) ||
	    !cpus_has(&detail->reduced, event->cpu) || !cpus_has(&detail->reduced, cpu))
		return true;
	return event->other_tid == SERVO || (event->kind == TRACE_SWITCH && event->tid == SERVO) ||
	       (prio < PRIO_FIRST_NORMAL && !cpus_has(&detail->minimal, cpu));
}

/* From that time on. Only the servo is watched. */
static void shed(int cpu, bool to_minimal, int64_t from_ns)
{
	struct detail_filter filter = { (const char *[]){ "20", NULL }, append_event };
	struct trace_detail detail = { 0 };
	struct trace_event *events = machine.events;
	size_t count = machine.count;

	machine.events = NULL;
	machine.count = machine.capacity = 0;
	for (size_t i = 0; i < count; i++) {
		if (events[i].time_ns >= from_ns && !CPU_COUNT(&detail.reduced)) {
			detail.reduced = cpus_only(cpu);
			detail.minimal = to_minimal ? detail.reduced : detail.minimal;
			detail_filter_set(&filter, &detail);
		}
		if (is_kept(&events[i], &detail))
			detail_filter_add(&filter, &events[i]);
	}
	detail_filter_free(&filter);
	free(events);
}

/* The batch has the CPU before and afterwards, and the other has had most of it. */
static void stage_two_normal_tasks(int cpu)
{
	interrupt(cpu, 0, 0, 0);
	pass(100 * US);
	switch_to(cpu, OTHER, PREEMPTED);
	pass(4 * MS);
	switch_to(cpu, BATCH, PREEMPTED);
	pass(100 * US);
	interrupt(cpu, 0, 0, 0);
}

static void stage_intruder(void)
{
	start(1, SERVO);
	switch_to(1, BATCH, SLEEPS);
	start(1, INTRUDER);
	begin();
	interrupt(1, 0, 0, SERVO);
	pass(4 * MS);
	switch_to(1, SERVO, SLEEPS);
}

static void a_busy_neighbour_costs_another_cpu_nothing(void **state)
{
	(void)state;
	start(0, BATCH);
	stage_two_normal_tasks(0);
	stage_lock(1, MAPPER);
	shed(0, true, 0);
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_INVERSION, MAPPER);
}

static void with_reduced_detail_a_real_time_task_is_still_timed(void **state)
{
	const struct incident *incident;

	(void)state;
	stage_intruder();
	shed(1, false, 0);
	incident = explain(SERVO, SOURCE_THREAD);
	assert_verdict(incident, CAUSE_REALTIME, INTRUDER);
	assert_int_equal(share_us(incident, SHARE_TASK, INTRUDER), 4000);
}

static void with_minimal_detail_the_miss_is_seen_and_the_samples_name_its_cause(void **state)
{
	const struct frame frame = { .name = TEXT("spin"), .kind = FRAME_USER };
	struct incident *incident;
	struct diagnosis diagnosis;

	(void)state;
	stage_intruder();
	shed(1, true, 0);
	incident = explain(SERVO, SOURCE_THREAD);
	assert_verdict(incident, CAUSE_UNKNOWN, -1);
	assert_int_equal(find_delays(SERVO), 1);

	incident->judged = false;
	diagnosis_init(&diagnosis, &machine.session);
	for (int i = 0; i < 4; i++)
		diagnosis_add(&diagnosis,
			      &(struct sample){ .time_ns = machine.from_ns + 100 * US + i * MS,
						.cpu = 1,
						.pid = INTRUDER,
						.tid = INTRUDER,
						.comm = TEXT("intruder"),
						.frames = &frame,
						.depth = 1 });
	diagnosis_finish(&diagnosis);
	assert_verdict(incident, CAUSE_REALTIME, INTRUDER);
	assert_string_equal(incident->verdict.function, "spin");
}

static void a_task_whose_switches_are_left_out_is_not_blamed(void **state)
{
	(void)state;
	machine.prio[SERVO] = PRIO_NICE_0;
	start(1, SERVO);
	begin();
	switch_to(1, BATCH, PREEMPTED);
	stage_two_normal_tasks(1);
	switch_to(1, SERVO, PREEMPTED);
	shed(1, false, 0);
	assert_verdict(explain(SERVO, SOURCE_THREAD), CAUSE_UNKNOWN, -1);
	assert_int_equal(find_delays(SERVO), 1);
}

/* By what is left of the trace, the other would have waited behind the intruder. */
static void a_thread_that_is_no_longer_followed_has_no_state(void **state)
{
	const struct incident *incident;
	int64_t shed_ns;

	(void)state;
	start(0, OTHER);
	switch_to(0, BATCH, PREEMPTED);
	shed_ns = machine.now_ns + 1;
	interrupt(0, 0, 0, 0);
	switch_to(0, OTHER, PREEMPTED);
	switch_to(0, BATCH, SLEEPS);
	start(0, INTRUDER);
	start(1, SERVO);
	begin();
	switch_to(1, IDLE, SLEEPS);
	pass(4 * MS);
	interrupt(0, 0, 0, OTHER);
	*emit(0, TRACE_MIGRATE) =
		(struct trace_event){ machine.now_ns, TRACE_MIGRATE, 0, INTRUDER, -1, OTHER, 1 };
	switch_to(1, OTHER, PREEMPTED);
	wake(1, SERVO, 1);
	switch_to(1, SERVO, PREEMPTED);
	shed(0, false, shed_ns);
	incident = explain(SERVO, SOURCE_LATE);
	assert_int_equal(share_us(incident, SHARE_TASK, INTRUDER), -1);
}

static void our_own_task_in_the_fair_servers_slot_is_no_throttling(void **state)
{
	(void)state;
	task_tree_add(&machine.tasks, &(struct task_event){ TASK_FORK, .pid = OTHER, .tid = OTHER,
							    .parent_pid = SUPERVISOR });
	start(1, SERVO);
	begin();
	switch_to(1, OTHER, PREEMPTED);
	pass(45 * MS);
	switch_to(1, SERVO, SLEEPS);
	assert_string_equal(cause_names[explain(SERVO, SOURCE_THREAD)->verdict.cause], "self");
}

static void of_a_flood_the_longest_of_each_kind_stands_for_the_rest(void **state)
{
	struct session *session = &machine.session;
	struct session_trace trace;
	struct trace_index index;

	(void)state;
	machine.prio[MAPPER] = 5;
	for (int i = 0; i < 100; i++) {
		start(1, i == 70 ? MAPPER : INTRUDER);
		interrupt(1, 0, 0, SERVO);
		begin();
		pass(i == 70 ? 200 * US : i == 40 ? 3 * MS : i == 90 ? 2 * MS : MS);
		session_add_incident(session,
				     &(struct stall){ 1, machine.from_ns, .end_ns = machine.now_ns,
						      .source = SOURCE_THREAD, .tid = SERVO });
		switch_to(1, SERVO, SLEEPS);
		switch_to(1, IDLE, SLEEPS);
	}
	trace = finish_trace();
	trace_index_init(&index, &trace);
	breakdowns_add(&index, session);
	trace_index_free(&index);
	kinds_keep_longest(session, 100 * US);
	kinds_count_omitted(session);
	assert_int_equal(session->incident_count, 2);
	assert_int_equal(stall_length_ns(&session->incidents[0].stall), 3 * MS);
	assert_int_equal(session->incidents[0].alike, 98);
	assert_int_equal(session->incidents[0].alike_ns, 99 * MS);
	assert_int_equal(share_us(&session->incidents[1], SHARE_TASK, MAPPER), 200);
	assert_int_equal(session->incidents[1].alike, 0);
	assert_int_equal(session->omitted_stalls, 98);
	assert_int_equal(session->omitted_longest_ns, 2 * MS);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(an_inversion_names_all_three),
		TEST(a_raised_priority_is_told_from_the_kernel),
		TEST(a_raised_priority_holds_for_every_miss_at_that_time),
		TEST(a_sleep_that_may_have_ended_on_another_cpu_is_no_cause),
		TEST(the_chain_goes_across_cpus),
		TEST(a_holder_behind_a_higher_task_is_no_inversion),
		TEST(a_sleep_of_a_watched_thread_counts_only_on_a_mutex),
		TEST(each_wait_is_told_by_its_stack),
		TEST(an_owner_that_inherits_keeps_its_own_priority),
		TEST(spinning_for_a_running_owner_is_not_its_own_work),
		TEST(a_holder_that_sleeps_is_the_root),
		TEST(a_kernel_thread_that_ends_io_is_not_the_root),
		TEST(an_idle_cpu_beside_a_runnable_thread_is_throttling),
		TEST(a_cpu_that_stays_idle_between_interrupts_after_a_wake_up_is_throttling),
		TEST(a_cpu_that_is_only_slow_to_leave_idle_is_not_throttling),
		TEST(a_late_timer_is_steal_where_the_kernel_counted_it),
		TEST(a_quota_on_a_busy_cpu_is_known_by_its_timer),
		TEST(a_thread_without_a_quota_only_waited),
		TEST(a_late_timer_blames_no_bystander),
		TEST(slack_is_a_late_timer_only_if_the_thread_says_so),
		TEST(running_is_an_overrun_and_no_delay),
		TEST(a_poller_is_delayed_by_whatever_intrudes),
		TEST(a_long_delay_is_reported_while_it_lasts_and_at_its_end),
		TEST(a_heartbeat_gives_the_whole_burst),
		TEST(an_expected_burst_is_no_stall),
		TEST(a_wait_across_a_hole_accuses_nobody),
		TEST(a_thread_waits_on_the_cpu_that_it_was_moved_to),
		TEST(the_longest_delay_is_a_programs),
		TEST(each_cpu_and_each_thread_of_the_chain_has_a_lane),
		TEST(a_lane_ends_with_its_thread_and_claims_no_sleep_that_may_have_ended),
		TEST(a_timer_wakes_its_thread_only_after_it_was_late),
		TEST(a_storm_is_merged_to_fit_and_keeps_its_length),
		TEST(any_trace_gives_shares_that_add_up),
		TEST(arbitrary_events_give_shares_that_add_up),
		TEST(a_busy_neighbour_costs_another_cpu_nothing),
		TEST(with_reduced_detail_a_real_time_task_is_still_timed),
		TEST(with_minimal_detail_the_miss_is_seen_and_the_samples_name_its_cause),
		TEST(a_task_whose_switches_are_left_out_is_not_blamed),
		TEST(a_thread_that_is_no_longer_followed_has_no_state),
		TEST(our_own_task_in_the_fair_servers_slot_is_no_throttling),
		TEST(of_a_flood_the_longest_of_each_kind_stands_for_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
