/*
 * Durations, as shown and as parsed.
 */
#include "../helpers/unit.h"
#include "sys/clock.h"

#define ROUNDS 2000

static void a_duration_as_shown_reads_back_to_three_digits(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		int64_t ns = (int64_t)(rand_r(&seed) % 100000) << rand_r(&seed) % 32;
		struct error error;
		int64_t parsed;

		assert_int_equal(clock_parse_duration(clock_duration(ns).string, &parsed, &error),
				 0);
		assert_true(llabs(parsed - ns) <= ns / 199);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_duration_as_shown_reads_back_to_three_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
