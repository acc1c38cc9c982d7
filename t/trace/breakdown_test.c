/*
 * Generated traces through the walk of a normal heartbeat, its stalls' shares and the cause.
 */
#include "trace/breakdowns.h"
#include "verdict/cause.h"
#include "verdict/diagnosis.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS
#define US MICROSECOND_NS
#define PERIOD_NS (5 * MS)
#define BEGIN_NS (10 * SECOND_NS)

enum { SUPERVISOR = 10, HEARTBEAT = 11, OUR_PERF = 12, SHELL = 20, A = 30, B = 31, CHILDREN = 100 };
enum { FIFO_50 = 49, FIFO_60 = 39, NORMAL = 120, NICE_MINUS_20 = 100 };

/* One CPU, with a heartbeat that has just gone to sleep at BEGIN_NS. */
static struct {
	struct trace_event *events;
	size_t count, capacity;
	struct task_tree tasks;
	struct session session;
	int64_t now_ns, due_ns;
	int tid, prio;
	const char *const *expected;
	int64_t search_from_ns;
	int number, heartbeat; /* they differ after next_cpu() */
} cpu;

static struct trace_event *emit(enum trace_kind kind)
{
	struct trace_event *event = MEMORY_PUSH(cpu.events, cpu.count, cpu.capacity);

	*event = (struct trace_event){ cpu.now_ns, kind, cpu.number, .tid = cpu.tid, .pid = -1 };
	return event;
}

static void spawn(int pid, int parent, const char *name, int64_t born_ns)
{
	task_tree_add(&cpu.tasks,
		      &(struct task_event){ TASK_FORK, born_ns, .pid = pid, .tid = pid,
					    .parent_pid = parent, .parent_tid = parent });
	task_tree_add(&cpu.tasks, &(struct task_event){ TASK_RENAME, .pid = pid, .tid = pid,
							.name = text_of(name) });
}

static void switch_to(int tid, int prio, bool preempting)
{
	struct trace_event *event = emit(TRACE_SWITCH);

	event->prio = (int16_t)cpu.prio;
	event->other_tid = cpu.tid = tid;
	event->other_prio = (int16_t)(cpu.prio = prio);
	event->preempted = preempting;
}

static void enter(const char *name, bool soft, enum trace_kind kind)
{
	struct trace_event *event = emit(kind);

	event->soft = soft;
	text_copy(text_of(name), event->name, sizeof(event->name));
}

static void wake_heartbeat(void)
{
	struct trace_event *event = emit(TRACE_WAKING);

	event->other_tid = cpu.heartbeat;
	event->other_cpu = (int16_t)cpu.number;
	event->other_prio = NORMAL;
}

/* The tick comes each millisecond, takes 10 us, and wakes the heartbeat if that is due. */
static void pass(int64_t ns)
{
	for (; ns >= MS; ns -= MS) {
		cpu.now_ns += MS - 10 * US;
		enter("local_timer", false, TRACE_ENTER);
		cpu.now_ns += 10 * US;
		if (cpu.now_ns >= cpu.due_ns) {
			wake_heartbeat();
			cpu.due_ns = NEVER_NS;
		}
		enter("local_timer", false, TRACE_LEAVE);
	}
	cpu.now_ns += ns;
}

static void run(int tid, int prio, int64_t ns)
{
	switch_to(tid, prio, false);
	pass(ns);
}

static void beat(bool preempting)
{
	switch_to(cpu.heartbeat, NORMAL, preempting);
	cpu.now_ns += 5 * US;
	emit(TRACE_SLEEP)->due_ns = cpu.due_ns = cpu.now_ns + PERIOD_NS;
	cpu.events[cpu.count - 1].slack_ns = 1;
}

static int set_up(void **state)
{
	(void)state;
	memset(&cpu, 0, sizeof(cpu));
	cpu.now_ns = BEGIN_NS - 5 * US;
	cpu.prio = NORMAL;
	cpu.heartbeat = HEARTBEAT;
	cpu.session.cpus = cpus_only(0);
	task_tree_add(&cpu.tasks,
		      &(struct task_event){ TASK_RENAME, .pid = SUPERVISOR, .tid = HEARTBEAT,
					    .name = TEXT("heartbeat/0") });
	spawn(OUR_PERF, SUPERVISOR, "perf", 0);
	spawn(SHELL, 1, "sh", 0);
	spawn(A, SHELL, "a", BEGIN_NS);
	spawn(B, SHELL, "b", BEGIN_NS);
	beat(false);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	free(cpu.events);
	task_tree_free(&cpu.tasks);
	session_free(&cpu.session);
	return 0;
}

/* As the detector reports a beat that was due then, and runs now. */
static struct incident *report(int64_t due_ns)
{
	return session_add_incident(&cpu.session,
				    &(struct stall){ 0, due_ns - PERIOD_NS / 2,
						     MIN(due_ns + 20 * MS, cpu.now_ns),
						     cpu.now_ns + US, .after_ns = -1 });
}

static const char *no_function(void *context, uint64_t address)
{
	(void)context;
	(void)address;
	return "";
}

static const char *no_cgroup(void *context, int tid)
{
	(void)context;
	(void)tid;
	return "";
}

static const struct time_limit *no_quota(void *context, struct text cgroup)
{
	(void)context;
	(void)cgroup;
	return NULL;
}

static const struct incident *account_now(void)
{
	struct session_trace trace;
	struct trace_index index;

	for (size_t i = 0; i < cpu.count; i++) {
		if (cpu.events[i].kind == TRACE_SWITCH)
			text_copy(text_of(task_tree_find(&cpu.tasks, cpu.events[i].tid)->name),
				  cpu.events[i].name, sizeof(cpu.events[i].name));
		task_tree_add_trace(&cpu.tasks, &cpu.events[i]);
	}
	trace = (struct session_trace){ cpu.events,
					cpu.count,
					&cpu.tasks,
					SUPERVISOR,
					20 * MS,
					20 * MS,
					PERIOD_NS,
					4 * MS,
					cpu.expected,
					cpu.search_from_ns,
					NEVER_NS,
					64,
					cpu.session.cpus,
					.function_at = no_function,
					.cgroup_of = no_cgroup,
					.quota_of = no_quota };
	trace_index_init(&index, &trace);
	breakdowns_add(&index, &cpu.session);
	trace_index_free(&index);
	for (size_t i = 0; i < cpu.session.incident_count; i++) {
		struct incident *incident = &cpu.session.incidents[i];
		int64_t sum_ns = 0;

		for (size_t j = 0; j < incident->share_count; j++)
			sum_ns += incident->shares[j].ns;
		assert_int_equal(sum_ns, stall_length_ns(&incident->stall));
		cause_decide_by_breakdown(incident);
	}
	return cpu.session.incidents;
}

static const struct incident *account(void)
{
	beat(false);
	run(0, NORMAL, 3 * MS);
	return account_now();
}

static const struct incident *account_first_beat(void)
{
	report(BEGIN_NS + PERIOD_NS);
	return account();
}

static int64_t time_of(const struct incident *incident, int pid)
{
	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].holder.culprit.pid == pid)
			return incident->shares[i].ns;
	return 0;
}

static void assert_verdict(const struct incident *incident, const char *cause, int pid)
{
	assert_true(incident->judged);
	assert_string_equal(cause_names[incident->verdict.cause], cause);
	assert_int_equal(incident->verdict.culprit.pid, pid);
}

static void two_realtime_tasks_each_get_their_time_from_before_the_beat_was_due(void **state)
{
	const struct incident *incident;

	(void)state;
	run(0, NORMAL, MS);
	run(A, FIFO_60, 3 * MS);
	run(B, FIFO_50, 160 * MS);
	incident = account_first_beat();
	assert_verdict(incident, "realtime", B);
	assert_true(incident->exact);
	assert_int_equal(incident->stall.start_ns, BEGIN_NS + MS);
	assert_int_equal(stall_length_ns(&incident->stall), 163 * MS);
	assert_int_equal(time_of(incident, A), 3 * (990 * US));
	assert_int_equal(time_of(incident, B) + incident_share_ns(incident, SHARE_TIMER),
			 160 * (990 * US));
	assert_int_equal(incident_share_ns(incident, SHARE_IRQ), 163 * (10 * US));
	assert_int_equal(incident->verdict.culprit.priority, 50);
}

static void a_hog_is_one_stall_of_its_whole_length_however_the_kernel_lets_beats_in(void **state)
{
	const struct incident *incident;
	int64_t due_ns;

	(void)state;
	for (int punctual = 0; punctual < 100; punctual++) {
		run(A, FIFO_50, 6 * MS);
		beat(true);
	}
	for (int piece = 0; piece < 2; piece++) {
		due_ns = cpu.due_ns;
		run(A, FIFO_50, 400 * MS);
		report(due_ns);
		beat(true);
		run(SHELL, NORMAL, 2 * MS);
	}
	run(A, FIFO_50, 3 * MS + US);
	run(0, NORMAL, 2 * MS);
	incident = account();
	assert_int_equal(cpu.session.incident_count, 1);
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident->stall.start_ns, BEGIN_NS);
	assert_int_equal(stall_length_ns(&incident->stall), 1407 * MS + US + 102 * (5 * US));
	assert_int_equal(time_of(incident, SHELL), 0);
}

static void a_hog_that_turns_normal_ends_its_stall_though_it_stays_runnable(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, FIFO_50, 100 * MS);
	report(BEGIN_NS + PERIOD_NS);
	cpu.prio = NORMAL;
	beat(true);
	run(A, NORMAL, 3 * MS);
	run(B, FIFO_60, 50 * US);
	incident = account();
	assert_int_equal(stall_length_ns(&incident->stall), 100 * MS);
	assert_int_equal(time_of(incident, B), 0);
}

static void a_parent_and_its_short_lived_children_are_one_culprit(void **state)
{
	const struct incident *incident;

	(void)state;
	for (int child = CHILDREN; child < CHILDREN + 40; child++) {
		spawn(child, A, "gzip", cpu.now_ns);
		run(A, FIFO_50, 100 * US);
		run(child, FIFO_50, 2 * MS);
	}
	incident = account_first_beat();
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident->verdict.children, 40);
	assert_string_equal(incident->verdict.child, "gzip");
	assert_in_range(time_of(incident, A), 82 * MS, 84 * MS);
}

static void a_child_with_most_of_the_time_is_not_hidden_in_its_family(void **state)
{
	(void)state;
	spawn(CHILDREN, SHELL, "c", BEGIN_NS);
	run(A, FIFO_50, MS);
	run(CHILDREN, FIFO_50, MS);
	run(B, FIFO_50, 50 * MS);
	assert_verdict(account_first_beat(), "realtime", B);
}

static void nor_is_a_grandchild(void **state)
{
	(void)state;
	spawn(CHILDREN, SHELL, "subshell", BEGIN_NS);
	spawn(CHILDREN + 1, CHILDREN, "grandchild", BEGIN_NS);
	run(A, FIFO_50, MS);
	run(B, FIFO_50, MS);
	run(CHILDREN, FIFO_50, MS);
	run(SHELL, FIFO_50, MS);
	run(CHILDREN + 1, FIFO_50, 50 * MS);
	assert_verdict(account_first_beat(), "realtime", CHILDREN + 1);
}

static void a_heavy_task_is_named_with_its_nice_value(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, NICE_MINUS_20, 60 * MS);
	incident = account_first_beat();
	assert_verdict(incident, "task", A);
	assert_int_equal(incident->verdict.culprit.nice, -20);
}

static void many_normal_tasks_are_overload_and_the_smallest_share_a_line(void **state)
{
	const struct incident *incident;

	(void)state;
	for (int pid = CHILDREN; pid < CHILDREN + 50; pid++) {
		run(pid, NORMAL, 2 * MS);
		run(A, FIFO_50, 100 * US);
	}
	incident = account_first_beat();
	assert_string_equal(cause_names[incident->verdict.cause], "overload");
	assert_in_range(incident->share_count, SHARES_NAMED + 1, SHARES_NAMED + 3);
}

/* The host takes the CPU away for 100 ms, just as a light loop has begun its turn. */
static void pause_in_light_loop(void)
{
	run(0, NORMAL, PERIOD_NS + MS);
	run(A, FIFO_50, 20 * US);
	cpu.now_ns += 100 * MS;
	pass(30 * US);
}

static void a_light_loop_is_not_blamed_for_time_in_which_the_cpu_was_away(void **state)
{
	const struct incident *incident;

	(void)state;
	pause_in_light_loop();
	incident = account_first_beat();
	assert_verdict(incident, "unknown", -1);
	assert_int_equal(time_of(incident, A), 0);
}

static void that_time_is_steal_where_the_kernel_counted_it(void **state)
{
	struct incident *incident;

	(void)state;
	pause_in_light_loop();
	incident = report(BEGIN_NS + PERIOD_NS);
	incident->stall.trigger_ns = cpu.now_ns;
	incident->load.steal_ns = 100 * MS;
	assert_verdict(account(), "steal", -1);
}

static void a_wake_up_that_comes_late_is_the_timers_and_not_the_running_tasks(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, NORMAL, 2 * MS);
	cpu.now_ns += 50 * MS;
	pass(MS);
	incident = account_first_beat();
	assert_verdict(incident, "timer", -1);
	assert_int_equal(incident->stall.start_ns, BEGIN_NS + PERIOD_NS);
	assert_int_equal(incident_share_ns(incident, SHARE_TIMER), 48 * MS - 10 * US);
}

static void an_interrupt_storm_is_that_interrupt_and_its_handler(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, NORMAL, MS);
	for (int round = 0; round < 3000; round++) {
		enter("call_function", false, TRACE_ENTER);
		emit(TRACE_HANDLER)->address = 0xffff1234;
		cpu.now_ns += 18 * US;
		enter("call_function", false, TRACE_LEAVE);
		cpu.now_ns += 2 * US;
	}
	incident = account_first_beat();
	assert_verdict(incident, "interrupts", -1);
	assert_string_equal(incident->verdict.name, "irq call_function");
	assert_int_equal(incident->shares[0].handler, 0xffff1234);
	assert_int_equal(incident->shares[0].ns, 3000 * (18 * US));
}

static void a_clocks_sample_in_the_interrupt_that_opens_a_stall_is_not_its_function(void **state)
{
	const struct frame interrupted = { .path = TEXT("/bin/a"), .name = TEXT("a_work") };
	const struct sample sample = { &cpu.session, BEGIN_NS + 10 * MS,     .pid = A,
				       .tid = A,     .frames = &interrupted, .depth = 1 };
	struct diagnosis diagnosis;
	struct incident *incident;

	(void)state;
	run(A, NORMAL, MS / 2);
	enter("local_timer", false, TRACE_ENTER);
	cpu.now_ns += 80 * MS;
	wake_heartbeat();
	enter("local_timer", false, TRACE_LEAVE);
	incident = report(BEGIN_NS + PERIOD_NS);
	account();
	assert_int_equal(incident->spans[0].kind, SPAN_IRQ);

	incident->judged = false;
	cpu.session.event = text_duplicate(TEXT("cpu-clock"));
	diagnosis_init(&diagnosis, &cpu.session);
	diagnosis_add(&diagnosis, &sample);
	diagnosis_finish(&diagnosis);
	assert_verdict(incident, "interrupts", -1);
	assert_int_equal(incident->verdict.samples, 1);
	assert_null(incident->verdict.function);
}

/* There a softirq runs in a thread and can be preempted; and a normal thread's timer waits for it.
 */
static void on_preempt_rt_the_timer_thread_is_a_softirq_and_its_preempter_a_task(void **state)
{
	const struct incident *incident;

	(void)state;
	spawn(CHILDREN, 2, "ktimers/0", 0);
	cpu.due_ns = NEVER_NS;
	switch_to(CHILDREN, 98, false);
	enter("HRTIMER", true, TRACE_ENTER);
	pass(40 * MS);
	switch_to(A, FIFO_50, true);
	pass(10 * MS);
	run(CHILDREN, 98, 40 * MS);
	enter("HRTIMER", true, TRACE_LEAVE);
	incident = account_first_beat();
	assert_verdict(incident, "interrupts", -1);
	assert_string_equal(incident->verdict.name, "softirq HRTIMER");
	assert_int_equal(incident->shares[0].ns, 80 * (990 * US));
	assert_int_equal(time_of(incident, A), 10 * (990 * US));
}

static void a_cpu_that_idles_while_the_heartbeat_is_runnable_is_throttled(void **state)
{
	(void)state;
	run(0, NORMAL, 80 * MS);
	assert_verdict(account_first_beat(), "throttled", -1);
}

static void our_own_perf_is_self(void **state)
{
	(void)state;
	run(OUR_PERF, FIFO_50, 40 * MS);
	assert_verdict(account_first_beat(), "self", -1);
}

static void what_we_do_about_a_stall_is_in_its_breakdown_and_not_its_cause(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, FIFO_50, 26 * MS);
	run(OUR_PERF, FIFO_60, 40 * MS);
	incident = account_first_beat();
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident_share_ns(incident, SHARE_SELF), 40 * (990 * US));
}

static void a_ring_that_wrapped_inside_the_stall_leaves_that_time_unaccounted(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, FIFO_50, 100 * MS);
	cpu.count = 0;
	pass(101 * MS);
	incident = account_first_beat();
	assert_false(incident->exact);
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident_share_ns(incident, SHARE_UNACCOUNTED),
			 101 * MS - 10 * US - PERIOD_NS / 2);
}

static void a_priority_that_was_raised_before_a_hole_is_taken_from_the_snapshot(void **state)
{
	struct incident *incident;

	(void)state;
	run(A, NORMAL, 20 * MS);
	emit(TRACE_HOLE);
	cpu.now_ns += 30 * MS;
	incident = report(BEGIN_NS + PERIOD_NS);
	incident_add_suspect(incident,
			     &(struct suspect){ A, A, .policy = POLICY_FIFO, .priority = 50 });
	account();
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident->verdict.culprit.priority, 50);
}

static void a_trace_may_begin_and_end_inside_the_stall(void **state)
{
	struct incident *incident;

	(void)state;
	run(A, FIFO_50, 20 * MS);
	cpu.count = 0;
	pass(100 * MS);
	incident = report(BEGIN_NS + PERIOD_NS);
	incident_add_suspect(incident,
			     &(struct suspect){ A, A, .policy = POLICY_FIFO, .priority = 50 });
	account_now();
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident->shares[0].late_ns, 99 * (990 * US));
}

/* On PREEMPT_RT a hog starves the thread that would wake the heartbeat. */
static void a_heartbeat_that_is_never_woken_is_late_from_when_its_timer_was_due(void **state)
{
	struct incident *incident;

	(void)state;
	cpu.due_ns = NEVER_NS;
	run(0, NORMAL, MS / 2);
	run(A, FIFO_50, 100 * MS);
	incident = report(BEGIN_NS + 3 * PERIOD_NS);
	incident->stall.end_ns = cpu.now_ns;
	account_now();
	assert_verdict(incident, "realtime", A);
	assert_int_equal(incident->stall.start_ns, BEGIN_NS + MS / 2);
	assert_int_equal(incident_share_ns(incident, SHARE_TIMER), 490 * US);
	assert_int_equal(incident->shares[0].late_ns, 95 * (990 * US));
}

static void too_little_of_a_trace_gives_no_verdict(void **state)
{
	(void)state;
	run(A, FIFO_50, 100 * MS);
	cpu.count = 0;
	run(B, NORMAL, 2 * MS);
	assert_false(account_first_beat()->judged);
}

static void a_missing_switch_is_a_hole_and_not_the_earlier_tasks_time(void **state)
{
	const struct incident *incident;

	(void)state;
	run(A, FIFO_50, 30 * MS);
	switch_to(B, FIFO_50, false);
	cpu.count--;
	pass(60 * MS);
	incident = account_first_beat();
	assert_false(incident->exact);
	assert_int_equal(incident_share_ns(incident, SHARE_UNACCOUNTED), 990 * US);
	assert_verdict(incident, "realtime", B);
}

static void beside_an_expected_poller_only_the_intruder_is_a_stall(void **state)
{
	const struct incident *incident;

	(void)state;
	cpu.expected = (const char *const[]){ "x", "[a]", NULL };
	for (int second = 0; second < 5; second++) {
		run(A, FIFO_50, 500 * MS);
		switch_to(B, FIFO_60, true);
		pass(second == 3 ? 30 * MS : 10 * MS);
		run(A, FIFO_50, 2500 * MS);
		beat(true);
	}
	run(0, NORMAL, MS);
	incident = account();
	assert_int_equal(cpu.session.incident_count, 1);
	assert_verdict(incident, "realtime", B);
	assert_in_range(stall_length_ns(&incident->stall), 30 * MS, 30 * MS + 10 * US);
	assert_int_equal(time_of(incident, A), 0);
}

/* Leaves this CPU idle, and goes on with cpu 1. */
static void next_cpu(void)
{
	beat(false);
	run(0, NORMAL, MS);
	cpus_add(&cpu.session.cpus, ++cpu.number);
	cpu.heartbeat = OUR_PERF + 1;
	task_tree_add(&cpu.tasks,
		      &(struct task_event){ TASK_RENAME, .pid = SUPERVISOR, .tid = cpu.heartbeat,
					    .name = TEXT("heartbeat/1") });
	beat(false);
}

static void intrude(int64_t ns)
{
	run(A, FIFO_50, 10 * MS);
	switch_to(B, FIFO_60, true);
	pass(ns);
	run(A, FIFO_50, 300 * MS);
	beat(true);
}

static void a_search_keeps_the_64_longest_stalls_of_all_cpus_and_counts_the_rest(void **state)
{
	const struct incident *incidents;
	bool kept[100] = { false };

	(void)state;
	cpu.expected = (const char *const[]){ "a", NULL };

	/* Before the searched time, so neither is kept or counted. */
	intrude(25 * MS);
	intrude(200 * MS);
	cpu.search_from_ns = cpu.now_ns;

	/* Each length from 30 to 129 ms once, shuffled; the first CPU alone has too many. */
	for (int i = 0; i < 100; i++) {
		if (i == 70)
			next_cpu();
		intrude((30 + i * 37 % 100) * MS);
	}
	incidents = account();
	assert_int_equal(cpu.session.incident_count, 64);
	for (size_t i = 0; i < 64; i++) {
		int64_t length_ms = stall_length_ns(&incidents[i].stall) / MS;

		assert_verdict(&incidents[i], "realtime", B);
		assert_in_range(length_ms, 66, 129);
		assert_false(kept[length_ms - 30]);
		kept[length_ms - 30] = true;
	}
	assert_int_equal(incidents[0].stall.cpu, 0);
	assert_int_equal(incidents[63].stall.cpu, 1);
	assert_int_equal(cpu.session.omitted_stalls, 36);
	assert_int_equal(cpu.session.omitted_longest_ns, 65 * MS + 10 * US);
}

static void add_random_event(void)
{
	static const int tids[] = { 0, HEARTBEAT, OUR_PERF, A, B };
	struct trace_event *event;

	cpu.now_ns += random_below(20) ? random_below(50000) : random_below(30) * MS;
	event = emit(random_below(TRACE_HANDLER + 1));
	event->soft = random_below(2);
	event->preempted = random_below(2);
	event->prio = (int16_t)(random_below(141) - 1);
	event->other_prio = (int16_t)(random_below(141) - 1);
	event->other_tid = random_below(2) ? tids[random_below(COUNT_OF(tids))] :
					     CHILDREN + (int)random_below(40);
	event->due_ns = cpu.now_ns + random_below(10) * MS;
	if (event->kind == TRACE_SWITCH || !random_below(50))
		cpu.tid = event->other_tid;
}

static void whatever_the_trace_the_shares_add_up(void **state)
{
	(void)state;
	for (int round = 0; round < 300; round++) {
		int64_t end_ns = 0;

		cpu.expected = round % 4 ? NULL : (const char *const[]){ "a", NULL };
		for (unsigned stalls = 1 + random_below(3); stalls; stalls--) {
			int64_t due_ns = cpu.now_ns + PERIOD_NS;

			for (unsigned left = random_below(1500); left || cpu.now_ns <= due_ns;
			     left -= left > 0)
				add_random_event();
			if (!cpu.expected)
				report(due_ns);
		}
		account();
		for (size_t i = 0; i < cpu.session.incident_count; i++) {
			const struct incident *incident = &cpu.session.incidents[i];

			assert_true(incident->stall.start_ns >= end_ns);
			end_ns = incident->stall.end_ns;
			assert_true(end_ns > incident->stall.start_ns);
		}
		tear_down(state);
		set_up(state);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(two_realtime_tasks_each_get_their_time_from_before_the_beat_was_due),
		TEST(a_hog_is_one_stall_of_its_whole_length_however_the_kernel_lets_beats_in),
		TEST(a_hog_that_turns_normal_ends_its_stall_though_it_stays_runnable),
		TEST(a_parent_and_its_short_lived_children_are_one_culprit),
		TEST(a_child_with_most_of_the_time_is_not_hidden_in_its_family),
		TEST(nor_is_a_grandchild),
		TEST(a_heavy_task_is_named_with_its_nice_value),
		TEST(many_normal_tasks_are_overload_and_the_smallest_share_a_line),
		TEST(a_light_loop_is_not_blamed_for_time_in_which_the_cpu_was_away),
		TEST(that_time_is_steal_where_the_kernel_counted_it),
		TEST(a_wake_up_that_comes_late_is_the_timers_and_not_the_running_tasks),
		TEST(an_interrupt_storm_is_that_interrupt_and_its_handler),
		TEST(a_clocks_sample_in_the_interrupt_that_opens_a_stall_is_not_its_function),
		TEST(on_preempt_rt_the_timer_thread_is_a_softirq_and_its_preempter_a_task),
		TEST(a_cpu_that_idles_while_the_heartbeat_is_runnable_is_throttled),
		TEST(our_own_perf_is_self),
		TEST(what_we_do_about_a_stall_is_in_its_breakdown_and_not_its_cause),
		TEST(a_ring_that_wrapped_inside_the_stall_leaves_that_time_unaccounted),
		TEST(a_priority_that_was_raised_before_a_hole_is_taken_from_the_snapshot),
		TEST(a_trace_may_begin_and_end_inside_the_stall),
		TEST(a_heartbeat_that_is_never_woken_is_late_from_when_its_timer_was_due),
		TEST(too_little_of_a_trace_gives_no_verdict),
		TEST(a_missing_switch_is_a_hole_and_not_the_earlier_tasks_time),
		TEST(beside_an_expected_poller_only_the_intruder_is_a_stall),
		TEST(a_search_keeps_the_64_longest_stalls_of_all_cpus_and_counts_the_rest),
		TEST(whatever_the_trace_the_shares_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
