/*
 * Telling our own delays from a starved CPU.
 */
#include "supervisor/detect/self_check.h"
#include "sys/clock.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS

static void only_our_own_absence_excuses_a_stall(void **state)
{
	const struct stall stall = { .start_ns = 10 * SECOND_NS, .end_ns = 12 * SECOND_NS };
	const struct absence overslept = { .overslept_ns = SECOND_NS };
	const struct snapshot hogged = { .suspects[0].policy = POLICY_FIFO, .count = 1 };
	const struct snapshot waiting = { .heartbeat_waiting = true };
	const struct growth calm = { 0 };
	const struct growth idle = { .load = { .window_ns = 2 * SECOND_NS, .idle_ns = 1500 * MS } };
	const struct growth busy = { .load = { .window_ns = 2 * SECOND_NS, .idle_ns = 200 * MS } };

	(void)state;
	assert_true(self_check_was_absent(&stall, &(struct absence){ .continued_ns = stall.end_ns },
					  &calm));
	assert_false(self_check_was_absent(&stall, &(struct absence){ .continued_ns = SECOND_NS },
					   &calm));
	assert_true(self_check_was_absent(&stall, &overslept, &calm));
	assert_false(self_check_was_absent(&stall, &overslept,
					   &(struct growth){ .queued_ns = SECOND_NS }));
	assert_false(
		self_check_was_absent(&stall, &overslept, &(struct growth){ .queued_ns = -1 }));
	assert_false(self_check_was_absent(&stall, &overslept,
					   &(struct growth){ .load.steal_ns = 2 * SECOND_NS }));

	assert_true(self_check_held_ourselves_up(&stall, &(struct snapshot){ 0 },
						 &(struct growth){ .throttles = 1 }));
	assert_false(
		self_check_held_ourselves_up(&stall, &hogged, &(struct growth){ .throttles = 1 }));
	assert_true(self_check_held_ourselves_up(&stall, &waiting, &idle));
	assert_false(self_check_held_ourselves_up(&stall, &waiting, &busy));
	assert_false(self_check_held_ourselves_up(
		&stall, &(struct snapshot){ .ours_running = true }, &calm));
	assert_true(self_check_held_ourselves_up(&(struct stall){ .end_ns = 3 * MS },
						 &(struct snapshot){ .ours_running = true },
						 &calm));
}

static void our_search_excuses_the_stall_that_it_fills(void **state)
{
	const struct absence search = { .search.cpu = 3,
					.search.end_ns = 140 * MS,
					.search.ran_ns = 40 * MS };
	const struct stall filled = { .cpu = 3, .start_ns = 105 * MS, .end_ns = 141 * MS };
	const struct stall elsewhere = { .cpu = 2, .start_ns = 105 * MS, .end_ns = 141 * MS };
	const struct stall longer = { .cpu = 3, .start_ns = 30 * MS, .end_ns = 141 * MS };
	const struct stall later = { .cpu = 3, .start_ns = 135 * MS, .end_ns = 160 * MS };
	const struct growth calm = { 0 };

	(void)state;
	assert_true(self_check_was_absent(&filled, &search, &calm));
	assert_false(self_check_was_absent(&elsewhere, &search, &calm));
	assert_false(self_check_was_absent(&longer, &search, &calm));
	assert_false(self_check_was_absent(&later, &search, &calm));
}

static void a_stall_beside_our_perf_is_doubted_without_a_hog_or_a_crowd(void **state)
{
	const struct snapshot hogged = { .suspects[0].policy = POLICY_FIFO,
					 .count = 1,
					 .ours_running = true };

	(void)state;
	assert_true(
		self_check_may_be_ours(&(struct snapshot){ .ours_running = true, .runnable = 2 }));
	assert_false(
		self_check_may_be_ours(&(struct snapshot){ .ours_running = true, .runnable = 50 }));
	assert_false(self_check_may_be_ours(&(struct snapshot){ .runnable = 2 }));
	assert_false(self_check_may_be_ours(&hogged));
	assert_false(self_check_has_lapsed(20 * MS, 5 * MS));
	assert_true(self_check_has_lapsed(100 * MS, 5 * MS));
}

static void a_quota_is_blamed_only_while_the_cpu_was_busy_for_under_a_third(void **state)
{
	const struct stall stall = { .end_ns = 900 * MS };
	const struct snapshot waiting = { .heartbeat_waiting = true };

	(void)state;
	for (int64_t busy_ns = 0; busy_ns <= 900 * MS; busy_ns += MS) {
		const struct growth growth = { .load = { .window_ns = 900 * MS,
							 .idle_ns = 900 * MS - busy_ns } };

		assert_int_equal(self_check_held_ourselves_up(&stall, &waiting, &growth),
				 busy_ns < 300 * MS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_our_own_absence_excuses_a_stall),
		cmocka_unit_test(our_search_excuses_the_stall_that_it_fills),
		cmocka_unit_test(a_stall_beside_our_perf_is_doubted_without_a_hog_or_a_crowd),
		cmocka_unit_test(a_quota_is_blamed_only_while_the_cpu_was_busy_for_under_a_third),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
