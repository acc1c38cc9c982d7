/*
 * Which of a CPU's time was our own processes'.
 */
#include "scan/own_time.h"

#include "../helpers/unit.h"

enum { SUPERVISOR = 10, ITS_THREAD, WORKER, SCRIPT, APPLICATION };

static struct own_time own;
static int64_t now_ns;
static int on_tid, on_pid;

static int set_up(void **state)
{
	(void)state;
	own_time_init(&own, SUPERVISOR);
	descendants_add_fork(&own.ours, WORKER, SUPERVISOR);
	descendants_add_fork(&own.ours, SCRIPT, WORKER);
	descendants_add_fork(&own.ours, APPLICATION, 1);
	now_ns = 1000;
	on_tid = on_pid = 0;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	own_time_free(&own);
	return 0;
}

static void run(int tid, int pid, int64_t length_ns)
{
	own_time_add_event(&own, &(struct trace_event){ now_ns, TRACE_SWITCH, 1, on_tid, on_pid,
							.other_tid = tid });
	on_tid = tid;
	on_pid = pid;
	now_ns += length_ns;
}

static void our_threads_and_descendants_count_and_only_on_their_cpu(void **state)
{
	(void)state;
	run(ITS_THREAD, SUPERVISOR, 100);
	run(APPLICATION, APPLICATION, 1000);
	run(SCRIPT, SCRIPT, 20);
	run(WORKER, -1, 3);
	run(0, 0, 0);
	assert_int_equal(own_time_between(&own, 1, 0, now_ns), 123);
	assert_int_equal(own_time_between(&own, 1, 1040, 2110), 70);
	assert_int_equal(own_time_between(&own, 0, 0, now_ns), 0);
}

static void a_pid_that_is_used_again_is_no_longer_ours(void **state)
{
	(void)state;
	descendants_add_fork(&own.ours, SCRIPT, APPLICATION);
	run(SCRIPT, SCRIPT, 20);
	run(0, 0, 0);
	assert_int_equal(own_time_between(&own, 1, 0, now_ns), 0);
}

static void a_turn_whose_start_was_not_traced_is_not_taken_for_ours(void **state)
{
	(void)state;
	run(APPLICATION, APPLICATION, 1000);
	on_tid = on_pid = WORKER;
	run(0, 0, 0);
	assert_int_equal(own_time_between(&own, 1, 0, now_ns), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(our_threads_and_descendants_count_and_only_on_their_cpu),
		TEST(a_pid_that_is_used_again_is_no_longer_ours),
		TEST(a_turn_whose_start_was_not_traced_is_not_taken_for_ours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
