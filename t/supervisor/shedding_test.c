/*
 * Which CPUs lose their detail, in which steps, and when they get it back.
 */
#include "supervisor/record/shedding.h"

#include "sys/clock.h"

#include "../helpers/unit.h"

static struct shedding shedding;
static int64_t now_ns, events;

static int set_up(void **state)
{
	(void)state;
	shedding = (struct shedding){ 0 };
	now_ns = HOUR_NS;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	return 0;
}

static int64_t count_events(void)
{
	return events;
}

/* A second in which those CPUs were busy, and the machine had so many events. */
static void pass(const char *busy, int64_t count)
{
	const struct trace_detail detail = shedding.wanted;
	cpu_set_t cpus = { 0 };
	struct error error;

	if (*busy)
		assert_int_equal(cpus_parse(text_of(busy), &cpus, &error), 0);
	now_ns += SECOND_NS;
	events += count;
	shedding_note_busy(&shedding, &detail, &cpus, now_ns);
	shedding_poll(&shedding, count_events, now_ns);
}

static void assert_detail(const char *reduced, const char *minimal)
{
	assert_string_equal(cpus_format(&shedding.wanted.reduced).string, reduced);
	assert_string_equal(cpus_format(&shedding.wanted.minimal).string, minimal);
}

static void only_a_busy_cpu_loses_detail_and_in_two_steps(void **state)
{
	(void)state;
	pass("", 900000);
	assert_detail("", "");
	pass("2,5", 900000);
	assert_detail("2,5", "");
	pass("2,5", 900000);
	assert_detail("2,5", "");
	pass("5", 900000);
	assert_detail("2,5", "5");
	pass("2", 900000);
	assert_detail("2,5", "5");
}

static void detail_comes_back_when_the_machine_has_half_the_events(void **state)
{
	(void)state;
	pass("1", 900000);
	pass("", 900000);
	pass("", 450000);
	assert_detail("1", "");
	pass("", 449999);
	assert_detail("", "");
}

static void detail_comes_back_after_a_burst_that_is_over_already(void **state)
{
	(void)state;
	pass("1", 900000);
	pass("", 3000);
	assert_detail("", "");
}

static void on_a_machine_that_stays_busy_it_is_tried_after_five_minutes(void **state)
{
	(void)state;
	pass("1", 900000);
	for (int second = 1; second < 300; second++)
		pass("", 900000);
	assert_detail("1", "");
	pass("", 900000);
	assert_detail("", "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_a_busy_cpu_loses_detail_and_in_two_steps),
		TEST(detail_comes_back_when_the_machine_has_half_the_events),
		TEST(detail_comes_back_after_a_burst_that_is_over_already),
		TEST(on_a_machine_that_stays_busy_it_is_tried_after_five_minutes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
