/*
 * The rules of ask realtime, on generated events of a loop with a period of 1 ms.
 */
#include "../helpers/unit.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include "ask/realtime/hazard.h"

#define US MICROSECOND_NS
#define TID 7
#define CYCLES 100

static struct thread_event events[16 * CYCLES];
static size_t count;
static int64_t now_ns;
static struct surroundings surroundings;
static struct cycle_figures figures;

static struct thread_event *emit(enum thread_event_kind kind, int64_t after_ns)
{
	events[count] = (struct thread_event){ now_ns += after_ns, TID, TID, 1, kind, .prio = 19 };
	return &events[count++];
}

static struct thread_event *enter(int number, int64_t after_ns)
{
	struct thread_event *call = emit(EVENT_CALL, after_ns);

	call->number = number;
	call->place = (uint64_t)number << 40 | 1;
	return call;
}

static int16_t no_prio(void *state, int tid)
{
	(void)state, (void)tid;
	return PRIO_UNKNOWN;
}

/* How often that kind occurs, if work() follows each wake-up. Every other one is not traced. */
static size_t occurs(enum hazard_kind kind, void (*work)(int cycle))
{
	struct occurrences found = { 0 };
	struct loop loop;
	size_t times = 0;

	count = 0;
	now_ns = SECOND_NS;
	for (int cycle = 0; cycle < CYCLES; cycle++) {
		const int64_t due_ns = SECOND_NS + (cycle + 1) * MILLISECOND_NS;

		emit(EVENT_TIMER, US)->due_ns = due_ns;
		enter(SYS_ppoll, US);
		emit(EVENT_SLEEP, 2 * US);
		now_ns = due_ns + 5 * US;
		if (cycle % 2)
			emit(EVENT_WAKING, 0)->in_irq = true;
		emit(EVENT_RESUME, US);
		emit(EVENT_RETURN, US);
		work(cycle);
	}
	emit(EVENT_EXIT, US);
	loop_find(&loop, events, count, (struct loop_clocks){ .has_start_up = true });
	hazards_find(&loop, &(struct hazard_context){ &surroundings, no_prio }, &found);
	for (size_t i = 0; i < found.count; i++)
		times += kind == HAZARD_NONE || found.all[i].kind == kind;
	figures = loop.figures;
	free(found.all);
	free(loop.steps);
	return times;
}

static void compute(int cycle)
{
	(void)cycle;
	now_ns += 691 * US;
}

static void a_plain_loop_has_its_figures_and_no_hazard(void **state)
{
	(void)state;
	assert_int_equal(occurs(HAZARD_NONE, compute), 0);
	assert_int_equal(figures.cycles, CYCLES - START_UP_CYCLES - SHUTDOWN_CYCLES - 1);
	assert_int_equal(figures.period_ns, MILLISECOND_NS);
	assert_int_equal(figures.median_ns, 700 * US);
	assert_int_equal(figures.longest_ns, 700 * US);
}

static void fault_at_both_ends(int cycle)
{
	if (cycle >= START_UP_CYCLES && cycle != 50 && cycle < CYCLES - SHUTDOWN_CYCLES - 1)
		return;
	emit(EVENT_FAULT, US);
	emit(EVENT_FAULT_END, US);
}

static void start_up_and_shutdown_are_left_out(void **state)
{
	(void)state;
	assert_int_equal(occurs(HAZARD_FAULT, fault_at_both_ends), 1);
}

static void use_socket(int cycle)
{
	struct thread_event *call = enter(cycle % 3 ? SYS_sendto : SYS_recvfrom, US);

	call->arguments[0] = 4;
	call->arguments[3] = cycle == 50 ? 0 : cycle % 3 ? MSG_DONTWAIT : 0;
	emit(EVENT_RETURN, US);
}

static void a_read_after_a_poll_and_a_send_that_may_not_wait_are_no_hazard(void **state)
{
	const int key[] = { TID, 4 };

	(void)state;
	assert_int_equal(occurs(HAZARD_NONE, use_socket), 0);
	surroundings.descriptors = HASHMAP_OF(enum descriptor_kind);
	*(enum descriptor_kind *)hashmap_entry(&surroundings.descriptors, HASHMAP_KEY(key)) =
		DESCRIPTOR_SOCKET;
	assert_int_equal(occurs(HAZARD_BLOCKING_CALL, use_socket), 1);
	surroundings_free(&surroundings);
}

static void an_idle_state_counts_against_the_margin(void **state)
{
	(void)state;
	surroundings.deepest_idle.exit_us = 70;
	assert_int_equal(occurs(HAZARD_IDLE_STATE, compute), 0);
	surroundings.deepest_idle.exit_us = 80;
	assert_int_equal(occurs(HAZARD_IDLE_STATE, compute), 1);
	surroundings.deepest_idle.exit_us = 0;
}

static void a_budget_counts_when_it_is_near(void **state)
{
	const int tid = TID;
	struct seen_thread *thread;

	(void)state;
	surroundings.threads = HASHMAP_OF(struct seen_thread);
	thread = hashmap_entry(&surroundings.threads, HASHMAP_KEY(tid));
	thread->budget = 0.95;
	assert_int_equal(occurs(HAZARD_BUDGET, compute), 0);
	thread->budget = 0.8;
	assert_int_equal(occurs(HAZARD_BUDGET, compute), 1);
	surroundings_free(&surroundings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plain_loop_has_its_figures_and_no_hazard),
		cmocka_unit_test(start_up_and_shutdown_are_left_out),
		cmocka_unit_test(a_read_after_a_poll_and_a_send_that_may_not_wait_are_no_hazard),
		cmocka_unit_test(an_idle_state_counts_against_the_margin),
		cmocka_unit_test(a_budget_counts_when_it_is_near),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
