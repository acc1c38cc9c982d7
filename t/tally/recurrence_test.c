/*
 * Periods and chance, on seeded random arrivals.
 */
#include "../helpers/unit.h"

#include "sys/clock.h"
#include "tally/chance.h"
#include "tally/recurrence.h"

#define MOST_TIMES 2000

static int64_t times_ns[MOST_TIMES];

static int64_t random_ns(int64_t limit_ns)
{
	return (int64_t)(random_number() % (uint64_t)limit_ns);
}

static void periods_are_found_through_gaps_bursts_and_strays(void **state)
{
	(void)state;
	for (int round = 0; round < 400; round++) {
		const int64_t period_ns = MILLISECOND_NS + random_ns(HOUR_NS);
		const unsigned missing = round % 4 * 10, burst = 1 + round / 4 % 3;
		const int turns = 60 + (int)random_below(200);
		size_t count = 0;

		for (int turn = 0; turn < turns; turn++) {
			int64_t ns = turn * period_ns + random_ns(period_ns / 50);

			for (unsigned i = random_below(100) < missing ? burst : 0; i < burst; i++)
				times_ns[count++] = ns + i * random_ns(period_ns / 40);
			if (round % 5 == 0 && turn % 20 == 0)
				times_ns[count++] = ns + random_ns(period_ns);
		}
		assert_in_range(recurrence_period_ns(times_ns, count), period_ns - period_ns / 200,
				period_ns + period_ns / 200);
	}
}

static void five_steady_turns_are_enough_and_four_are_not(void **state)
{
	int64_t steady_ns[] = { 100, 5100, 10090, 15110, 20100 };

	(void)state;
	assert_int_equal(recurrence_period_ns(steady_ns, 5), 5000);
	assert_int_equal(recurrence_period_ns(steady_ns, 4), -1);
}

/* Of five random arrivals, about one set in 5,000 looks steady. */
static void random_arrivals_have_no_period(void **state)
{
	int found = 0;

	(void)state;
	for (int round = 0; round < 5000; round++) {
		size_t count = 5 + random_below(round % 10 ? 30 : MOST_TIMES - 5);

		for (size_t i = 0; i < count; i++)
			times_ns[i] = round % 3 || i % 3 == 0 ?
					      random_ns(HOUR_NS) :
					      times_ns[i - 1] + random_ns(SECOND_NS);
		found += recurrence_period_ns(times_ns, count) >= 0;
	}
	assert_in_range(found, 0, 2);
}

static void chance_is_the_binomial_tail(void **state)
{
	(void)state;
	assert_float_equal(chance_of_hits(0, 6, 0.5), 1.0 / 64, 1e-6);
	assert_float_equal(chance_of_hits(9, 10, 0.5), 11.0 / 1024, 1e-6);
	assert_float_equal(chance_of_hits(1, 1, 0.1), 0.1, 1e-6);
	assert_float_equal(chance_of_hits(50, 100, 0.5), 1, 1e-6);
	assert_true(chance_of_hits(4e8, 1e9, 0.5) < 1e-9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(periods_are_found_through_gaps_bursts_and_strays),
		cmocka_unit_test(five_steady_turns_are_enough_and_four_are_not),
		cmocka_unit_test(random_arrivals_have_no_period),
		cmocka_unit_test(chance_is_the_binomial_tail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
