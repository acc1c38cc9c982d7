/*
 * Generated traces of what is hard to stage: nobody innocent is blamed, and whoever acted is.
 */
#include "explain/late_timers.h"
#include "explain/machine_facts.h"
#include "trace/mechanisms.h"
#include "verdict/traced_stacks.h"

#include "../helpers/two_cpus.h"

static void a_thread_that_is_moved_in_its_sleep_is_not_late(void **state)
{
	struct trace_event *move;

	(void)state;
	start(1, BATCH);
	set_timer(1, 200 * MS, 0);
	switch_to(1, OTHER, SLEEPS);
	move = emit(0, TRACE_MIGRATE);
	move->other_tid = BATCH;
	move->other_cpu = 0;
	pass(200 * MS);
	interrupt(0, US, 1, BATCH);
	switch_to(0, BATCH, PREEMPTED);
	assert_int_equal(find_delays(BATCH), 0);
}

/* The slot begins so long before the servo wakes, maybe as the intruder goes to sleep. */
static void assert_slot(int64_t before_ns, bool after_intruder)
{
	const struct incident *incident;

	tear_down(NULL);
	set_up(NULL);
	start(1, MAPPER);
	pass(950 * MS);
	if (after_intruder)
		start(1, INTRUDER);
	interrupt(1, US, SERVER_TIMER, 0);
	if (before_ns)
		switch_to(1, BATCH, after_intruder ? SLEEPS : PREEMPTED);
	pass(before_ns);
	interrupt(1, US, 1, SERVO);
	begin();
	if (!before_ns)
		switch_to(1, BATCH, PREEMPTED);
	pass(49 * MS);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_THREAD);
	assert_verdict(incident, CAUSE_THROTTLED, MAPPER);
	assert_int_equal(incident->verdict.work, WORK_FAIR_SERVER);
}

static void a_thread_that_wakes_in_the_fair_servers_slot_waits_for_the_hog(void **state)
{
	(void)state;
	assert_slot(MS, false);
	assert_slot(MS, true);
	assert_slot(0, false);
}

/* In one period of 100 ms, the logger and then the batch job run; then the job waits. */
static const struct incident *wait_after_running(int64_t logger_ns, int64_t batch_ns)
{
	machine.cgroups[BATCH] = "/pod/app";
	machine.cgroups[LOGGER] = "/pod/sidecar";
	machine.cgroups[OTHER] = "/neighbour";
	machine.prio[LOGGER] = PRIO_NICE_0;
	pass(300 * MS);
	start(0, LOGGER);
	pass(logger_ns);
	switch_to(0, IDLE, SLEEPS);
	start(1, BATCH);
	pass(batch_ns);
	begin();
	switch_to(1, OTHER, PREEMPTED);
	pass(35 * MS);
	interrupt(0, US, QUOTA_TIMER, 0);
	pass(2 * MS);
	switch_to(1, BATCH, PREEMPTED);
	return explain(BATCH, SOURCE_THREAD);
}

static void a_quota_that_was_not_spent_is_not_why_a_thread_waited(void **state)
{
	(void)state;
	assert_verdict(wait_after_running(MS, 5 * MS), CAUSE_TASK, OTHER);
}

static void of_nested_quotas_the_spent_one_is_named_with_its_spender(void **state)
{
	const struct incident *incident = wait_after_running(55 * MS, 5 * MS);

	(void)state;
	assert_verdict(incident, CAUSE_THROTTLED, LOGGER);
	assert_string_equal(incident->verdict.limited_cgroup, "/pod");
	assert_int_equal(incident->verdict.quota_us, 60000);
}

static void a_thread_whose_cgroup_has_no_quota_is_never_throttled(void **state)
{
	(void)state;
	machine.cgroups[OTHER] = "/neighbour";
	start(1, OTHER);
	begin();
	switch_to(1, IDLE, PREEMPTED);
	pass(20 * MS);
	switch_to(1, OTHER, PREEMPTED);
	assert_verdict(explain(OTHER, SOURCE_THREAD), CAUSE_TIMER, -1);
}

static void softirq(int cpu, int64_t ns, int woken)
{
	struct trace_event *event = emit(cpu, TRACE_ENTER);

	event->soft = true;
	strcpy(event->name, "NET_RX");
	pass(ns);
	if (woken)
		wake(cpu, woken, 1)->in_interrupt = true;
	emit(cpu, TRACE_LEAVE)->soft = true;
}

/* Of each millisecond of that task's, packets take so much. */
static const struct incident *starve_with_packets(int tid, int64_t packets_ns, bool from_device)
{
	start(1, tid);
	interrupt(1, US, 1, LOGGER);
	begin();
	for (int i = 0; i < 50; i++) {
		pass(MS - packets_ns);
		if (from_device)
			interrupt(1, US, 0, 0);
		softirq(1, packets_ns, 0);
	}
	switch_to(1, LOGGER, SLEEPS);
	return explain(LOGGER, SOURCE_THREAD);
}

static void a_hog_is_not_excused_by_a_bystanders_packets(void **state)
{
	(void)state;
	assert_verdict(starve_with_packets(MAPPER, 700 * US, true), CAUSE_REALTIME, MAPPER);
}

static void packets_from_a_device_are_not_put_on_the_task_that_they_interrupt(void **state)
{
	(void)state;
	assert_verdict(starve_with_packets(MAPPER, 900 * US, true), CAUSE_INTERRUPTS, -1);
}

static void a_task_is_named_for_the_softirqs_that_it_raises(void **state)
{
	const struct incident *incident = starve_with_packets(BATCH, 900 * US, false);

	(void)state;
	assert_verdict(incident, CAUSE_INTERRUPTS, BATCH);
	assert_int_equal(incident->verdict.act, ACT_RAISED);
	assert_string_equal(incident->verdict.name, "softirq NET_RX");
}

static void a_chain_goes_on_through_ksoftirqd_to_what_starved_that(void **state)
{
	const struct incident *incident;

	(void)state;
	task_tree_add(&machine.tasks,
		      &(struct task_event){ TASK_RENAME, .pid = KWORKER, .tid = KWORKER,
					    .name = TEXT("ksoftirqd/0") });
	start(0, MAPPER);
	start(1, SERVO);
	begin();
	switch_to(1, IDLE, SLEEPS);
	interrupt(0, US, 0, KWORKER);
	pass(20 * MS);
	switch_to(0, KWORKER, SLEEPS);
	softirq(0, 10 * US, SERVO);
	switch_to(1, SERVO, PREEMPTED);
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_INVERSION, MAPPER);
	assert_chain(incident, "servo:blocked ksoftirqd/0:task mapper:task");
}

static void submit(int cpu, int device, int sectors)
{
	struct trace_event *event = emit(cpu, TRACE_IO);

	event->device = device;
	event->sectors = sectors;
}

static void show_disk_wait(struct incident *incident)
{
	incident->shares[0].holder.wait = WAIT_DISK;
}

static const struct incident *write_beside_backup(int device)
{
	machine.name_stacks = show_disk_wait;
	start(0, BATCH);
	submit(0, device, 300000);
	start(1, SERVO);
	begin();
	submit(1, 1, 8);
	switch_to(1, IDLE, UNINTERRUPTIBLY);
	pass(40 * MS);
	start(1, SERVO);
	return explain(SERVO, SOURCE_THREAD);
}

static void only_a_writer_to_the_same_disk_is_blamed(void **state)
{
	assert_verdict(write_beside_backup(1), CAUSE_BLOCKED, BATCH);
	tear_down(state);
	set_up(state);
	assert_verdict(write_beside_backup(2), CAUSE_BLOCKED, SERVO);
}

static void stop_in_sleep(int64_t sleep_ns, int64_t stop_ns)
{
	start(1, BATCH);
	set_timer(1, sleep_ns, 0);
	switch_to(1, IDLE, SLEEPS);
	pass(MS);
	start(1, BATCH);
	switch_to(1, IDLE, SLEEPS);
	machine.events[machine.count - 1].stopped = true;
	pass(stop_ns);
	start(1, BATCH);
	pass(MS);
	switch_to(1, IDLE, SLEEPS);
}

static void a_stop_is_a_delay_from_when_the_sleep_was_to_end(void **state)
{
	(void)state;
	stop_in_sleep(100 * MS, 40 * MS);
	stop_in_sleep(11 * MS, 40 * MS);
	assert_int_equal(find_delays(BATCH), 1);
	assert_int_equal(machine.delays[0].late_ns / US, 30000);
}

/* The woken thread outranks the task that has its CPU, and waits 3 ms for that. */
static enum cause wake_on_busy_cpu(int waker_cpu, bool is_asked)
{
	start(1, BATCH);
	start(0, OTHER);
	begin();
	wake(waker_cpu, SERVO, 1);
	pass(2 * US);
	if (is_asked)
		emit(1, TRACE_RESCHEDULE);
	pass(3 * MS);
	switch_to(1, SERVO, PREEMPTED);
	return explain(SERVO, SOURCE_THREAD)->verdict.cause;
}

static void a_task_that_knows_of_the_wake_up_and_keeps_the_cpu_is_no_late_timer(void **state)
{
	assert_int_equal(wake_on_busy_cpu(0, false), CAUSE_TIMER);
	tear_down(state);
	set_up(state);
	assert_int_equal(wake_on_busy_cpu(0, true), CAUSE_TASK);
	tear_down(state);
	set_up(state);
	assert_int_equal(wake_on_busy_cpu(1, false), CAUSE_TASK);
}

static void an_nmi_is_named_and_not_the_task_that_it_interrupts(void **state)
{
	const struct incident *incident;

	(void)state;
	start(1, SERVO);
	begin();
	pass(3 * MS);
	emit(1, TRACE_NMI)->length_ns = 2900 * US;
	incident = explain(SERVO, SOURCE_LATE);
	assert_verdict(incident, CAUSE_INTERRUPTS, -1);
	assert_string_equal(incident->verdict.name, "irq NMI");
	assert_int_equal(find_delays(SERVO), 1);
}

static void timers_in_an_interrupt_without_a_tracepoint_are_not_the_tasks_time(void **state)
{
	(void)state;
	start(1, SERVO);
	begin();
	for (int64_t entry_ns = machine.now_ns; machine.now_ns < entry_ns + 5 * MS; pass(10 * US)) {
		struct trace_event *event = emit(1, TRACE_HANDLER);

		event->timer = event->address = event->in_interrupt = true;
		event->timer_now_ns = entry_ns;
	}
	assert_verdict(explain(SERVO, SOURCE_LATE), CAUSE_INTERRUPTS, -1);
}

static struct machine platform;
static const char *interrupted_in;
static int64_t counted_steal_ns; /* a function of the kernel; or NULL for the program's */

static void explain_timer(struct incident *incident)
{
	const struct frame frames[] = {
		{ .name = TEXT("hrtimer_interrupt"), .kind = FRAME_KERNEL },
		{ .name = text_of(interrupted_in), .kind = FRAME_KERNEL },
		{ .name = TEXT("flush_fifo"), .kind = FRAME_KERNEL },
		{ TEXT("/batch"), .name = TEXT("save") },
	};
	const struct frame in_program[] = { frames[0], frames[3] };
	struct traced_stacks stacks;

	traced_stacks_init(&stacks, &machine.session);
	for (size_t i = 0; i < incident->stack_count; i++)
		traced_stacks_add(&stacks,
				  &(struct sample){ .time_ns = incident->stacks[i].time_ns,
						    .tid = BATCH,
						    .frames = interrupted_in ? frames : in_program,
						    .depth = interrupted_in ? 4 : 2,
						    .has_stack = true });
	traced_stacks_finish(&stacks);
	late_timers_explain(&platform, incident);
}

/* The servo's timer fires so late, on a CPU that runs that task or is in that idle state. */
static const struct verdict *late_timer(enum platform kind, int tid, int idle_state,
					int64_t late_ns)
{
	tear_down(NULL);
	set_up(NULL);
	platform = (struct machine){ .platform = kind,
				     .traces_nmis = true,
				     .traces_idle = true,
				     .idle_states[2] = { 2, 400, "C6" } };
	machine.name_stacks = explain_timer;
	start(1, SERVO);
	set_timer(1, 5 * MS, 0);
	switch_to(1, tid, SLEEPS);
	if (idle_state)
		emit(1, TRACE_IDLE)->idle_state = idle_state;
	pass(5 * MS);
	begin();
	pass(late_ns);
	interrupt(1, US, 1, SERVO);
	switch_to(1, SERVO, PREEMPTED);
	machine.steal_ns = counted_steal_ns;
	return &explain(SERVO, SOURCE_THREAD)->verdict;
}

static void assert_timer(const struct verdict *verdict, enum kernel_work work, enum act act,
			 const char *ruled_out)
{
	assert_int_equal(verdict->cause, CAUSE_TIMER);
	assert_string_equal(kernel_work_names[verdict->work], kernel_work_names[work]);
	assert_string_equal(act_names[verdict->act], act_names[act]);
	assert_string_equal(verdict->ruled_out, ruled_out);
	assert_int_equal(verdict->culprit.tid, act ? BATCH : -1);
}

static void the_reasons_for_a_late_timer_are_told_apart(void **state)
{
	const struct verdict *verdict = late_timer(PLATFORM_HARDWARE, IDLE, 2, 450 * US);

	(void)state;
	assert_timer(verdict, WORK_IDLE_EXIT, ACT_NONE, "nmi");
	assert_string_equal(verdict->name, "idle state C6");
	assert_timer(late_timer(PLATFORM_HARDWARE, IDLE, 2, 5 * MS), WORK_FIRMWARE, ACT_NONE,
		     "idle_exit,irqs_off,nmi");
	assert_timer(late_timer(PLATFORM_GUEST, IDLE, 0, 450 * US), WORK_HYPERVISOR, ACT_NONE,
		     "idle_exit,irqs_off,nmi");
	interrupted_in = NULL;
	assert_timer(late_timer(PLATFORM_GUEST, BATCH, 0, MS), WORK_HYPERVISOR, ACT_NONE,
		     "idle_exit,irqs_off,nmi");
	interrupted_in = "memcpy";
	assert_timer(late_timer(PLATFORM_GUEST, BATCH, 0, MS), WORK_NONE, ACT_NONE,
		     "idle_exit,nmi");
	counted_steal_ns = 10 * MS;
	assert_timer(late_timer(PLATFORM_GUEST, BATCH, 0, MS), WORK_HYPERVISOR, ACT_NONE,
		     "idle_exit,nmi");
	counted_steal_ns = 0;
	interrupted_in = "_raw_spin_unlock_irqrestore";
	assert_timer(late_timer(PLATFORM_GUEST, BATCH, 0, MS), WORK_INTERRUPTS_OFF, ACT_RAN,
		     "idle_exit,nmi");
	verdict = late_timer(PLATFORM_HARDWARE, BATCH, 0, MS);
	assert_timer(verdict, WORK_INTERRUPTS_OFF, ACT_DISABLED, "idle_exit,nmi");
	assert_string_equal(verdict->function, "flush_fifo");
	assert_string_equal(verdict->caller, "save");
}

static enum kernel_work mechanism_in_stack(const char *inner, const char *outer)
{
	const struct frame frames[] = { { .name = text_of(inner), .kind = FRAME_KERNEL },
					{ .name = text_of(outer), .kind = FRAME_KERNEL } };

	return mechanism_in(&(struct sample){ .frames = frames, .depth = 2 });
}

static void each_mechanism_has_a_name_words_and_advice_and_the_most_telling_counts(void **state)
{
	(void)state;
	for (enum kernel_work work = WORK_NONE + 1; work < WORK_COUNT; work++)
		assert_true(kernel_work_names[work] && mechanism_of(work)->words &&
			    mechanism_of(work)->advice);
	assert_int_equal(mechanism_in_stack("shrink_node", "__mem_cgroup_handle_over_high"),
			 WORK_MEMORY_HIGH);
	assert_int_equal(mechanism_in_stack("shrink_node", "handle_mm_fault"), WORK_RECLAIM);
	assert_int_equal(mechanism_in_stack("flush_tlb_mm_range", "do_wp_page"),
			 WORK_COPY_ON_WRITE);
	assert_int_equal(mechanism_in_stack("delay_tsc", "console_flush_all.constprop.0"),
			 WORK_CONSOLE);
	assert_int_equal(mechanism_in_stack("multi_cpu_stop", "kthread"), WORK_STOP_MACHINE);
	assert_int_equal(mechanism_in_stack("console_unlocked", "kthread"), WORK_NONE);
}

static int weight_against(const char *cgroup, const char *late_cgroup)
{
	static const struct cgroup_facts cgroups[] = {
		{ "/kubepods", .weight = 2500 }, { "/kubepods/a", .weight = 40 },
		{ "/kubepods/b", .weight = 40 }, { "/kubepods/c", .weight = 160 },
		{ "/system", .weight = 100 },
	};
	struct capture capture = { 0 };
	struct session session = { 0 };
	struct incident *incident = session_add_incident(
		&session, &(struct stall){ .source = SOURCE_LATE, .tid = SERVO });
	struct suspect *task = &incident_add_share(incident, SHARE_TASK)->holder.culprit;
	int weight;

	for (size_t i = 0; i < COUNT_OF(cgroups); i++)
		machine_add_cgroup(&capture.machine, &cgroups[i]);
	task->tid = BATCH;
	text_copy(text_of(cgroup), task->cgroup, CGROUP_BYTES);
	text_copy(text_of(late_cgroup), incident->subject.cgroup, CGROUP_BYTES);
	machine_facts_add(&capture, &session);
	weight = task->weight;
	session_free(&session);
	machine_free(&capture.machine);
	return weight;
}

static void a_weight_counts_only_against_the_late_threads_own(void **state)
{
	(void)state;
	assert_int_equal(weight_against("/kubepods/a", "/kubepods/b"), 100);
	assert_int_equal(weight_against("/kubepods/c", "/kubepods/b"), 400);
	assert_int_equal(weight_against("/kubepods/a", "/system"), 2500);
	assert_int_equal(weight_against("/kubepods/a", "/"), 2500);
	assert_int_equal(weight_against("/", "/kubepods/a"), 4);
	assert_int_equal(weight_against("/kubepods/a", "/kubepods/a"), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_thread_that_is_moved_in_its_sleep_is_not_late),
		TEST(a_thread_that_wakes_in_the_fair_servers_slot_waits_for_the_hog),
		TEST(a_quota_that_was_not_spent_is_not_why_a_thread_waited),
		TEST(of_nested_quotas_the_spent_one_is_named_with_its_spender),
		TEST(a_thread_whose_cgroup_has_no_quota_is_never_throttled),
		TEST(a_hog_is_not_excused_by_a_bystanders_packets),
		TEST(packets_from_a_device_are_not_put_on_the_task_that_they_interrupt),
		TEST(a_task_is_named_for_the_softirqs_that_it_raises),
		TEST(a_chain_goes_on_through_ksoftirqd_to_what_starved_that),
		TEST(only_a_writer_to_the_same_disk_is_blamed),
		TEST(a_stop_is_a_delay_from_when_the_sleep_was_to_end),
		TEST(a_task_that_knows_of_the_wake_up_and_keeps_the_cpu_is_no_late_timer),
		TEST(an_nmi_is_named_and_not_the_task_that_it_interrupts),
		TEST(timers_in_an_interrupt_without_a_tracepoint_are_not_the_tasks_time),
		TEST(the_reasons_for_a_late_timer_are_told_apart),
		TEST(each_mechanism_has_a_name_words_and_advice_and_the_most_telling_counts),
		TEST(a_weight_counts_only_against_the_late_threads_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
