/*
 * Where our perfs may run and how hard they may push, on machines that tests cannot starve.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "supervisor/record/placement.h"
#include "sys/clock.h"

#include <cmocka.h>

#define MS MILLISECOND_NS
#define NOW_NS HOUR_NS

static cpu_set_t set_of(unsigned mask)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int cpu = 0; cpu < 4; cpu++)
		if (mask & 1U << cpu)
			cpus_add(&cpus, cpu);
	return cpus;
}

/* Of four CPUs, as masks. */
static struct placement machine(unsigned watched, unsigned starved, unsigned taken)
{
	return (struct placement){ .allowed = set_of(0xf),
				   .watched = set_of(watched),
				   .starved = set_of(starved),
				   .taken = set_of(taken),
				   .threshold_ns = 500 * MS,
				   .priority = 99 };
}

static void assert_sampler(struct placement placement, const char *cpus, int priority)
{
	cpu_set_t chosen = placement_cpus(&placement, ROLE_SAMPLER);

	assert_string_equal(cpus_format(&chosen).string, cpus);
	assert_int_equal(placement_realtime_priority(&placement, ROLE_SAMPLER), priority);
	assert_int_equal(placement_realtime_priority(&placement, ROLE_WORKER), 0);
}

static void a_perf_is_real_time_only_when_others_have_taken_every_cpu(void **state)
{
	(void)state;
	assert_sampler(machine(0xc, 0x8, 0x8), "0-1", 0);
	assert_sampler(machine(0xf, 0x8, 0x8), "0-2", 0);
	assert_sampler(machine(0xf, 0xe, 0x8), "0", 0);
	assert_sampler(machine(0xf, 0xf, 0xd), "1", 0);
	assert_sampler(machine(0xf, 0xf, 0xf), "0-3", 99);
}

static void a_perf_on_a_watched_cpu_leaves_a_quarter_of_the_threshold(void **state)
{
	struct placement placement = machine(0xf, 0x8, 0x8);

	(void)state;
	for (int64_t threshold_ns = 40 * MS; threshold_ns < 10 * SECOND_NS; threshold_ns += MS) {
		double wait_ns = 10 * MS;
		int nice;

		placement.threshold_ns = threshold_ns;
		nice = placement_nice(&placement, ROLE_SAMPLER);
		assert_true(placement_nice(&placement, ROLE_TRACKER) >= nice + 5);
		while (nice++ < 0)
			wait_ns *= 1.25;
		wait_ns += (double)(placement_boost_until_ns(&placement, NOW_NS, 0) - NOW_NS);
		assert_true(wait_ns <= (double)threshold_ns * 0.75);
	}
	placement.threshold_ns = 10 * MS;
	assert_int_equal(placement_nice(&placement, ROLE_SAMPLER), 0);
	assert_true(placement_boost_until_ns(&placement, NOW_NS, 0) <= NOW_NS);
}

static void boostes_do_not_add_up_on_watched_cpus(void **state)
{
	struct placement placement = machine(0xf, 0x8, 0x8);
	int64_t until_ns = placement_boost_until_ns(&placement, NOW_NS, 0);
	int64_t later_ns = until_ns + SECOND_NS;

	(void)state;
	assert_true(until_ns > NOW_NS + 200 * MS);
	assert_int_equal(placement_boost_until_ns(&placement, until_ns - MS, until_ns), until_ns);
	assert_int_equal(placement_boost_until_ns(&placement, until_ns + MS, until_ns), until_ns);
	assert_true(placement_boost_until_ns(&placement, later_ns, until_ns) > later_ns);
}

static void a_spare_cpu_needs_no_restraint(void **state)
{
	struct placement placement = machine(0xe, 0x8, 0x8);

	(void)state;
	placement.threshold_ns = 2 * MS;
	assert_int_equal(placement_nice(&placement, ROLE_SAMPLER), -20);
	assert_int_equal(placement_boost_until_ns(&placement, NOW_NS, NOW_NS), NOW_NS + 400 * MS);
}

static void assert_worker(struct placement *placement, unsigned pinned, unsigned reserved,
			  unsigned polled, const char *cpus)
{
	const struct thread_places threads = { set_of(pinned), set_of(reserved), set_of(polled) };
	cpu_set_t chosen;

	assert_true(placement_follow(placement, &(cpu_set_t){ 0 }, &threads));
	assert_false(placement_follow(placement, &(cpu_set_t){ 0 }, &threads));
	chosen = placement_cpus(placement, ROLE_WORKER);
	assert_string_equal(cpus_format(&chosen).string, cpus);
	assert_int_equal(placement_has_idle_time(placement), polled != 0xf);
}

static void real_time_threads_and_pollers_keep_their_cpus_whatever_else_is_pinned(void **state)
{
	struct placement placement = machine(0, 0, 0);

	(void)state;
	assert_worker(&placement, 0x3, 0x4, 0x0, "3");
	assert_worker(&placement, 0xf, 0xe, 0x8, "0");
	assert_worker(&placement, 0xf, 0xf, 0x9, "1-2");
	assert_worker(&placement, 0xf, 0xf, 0xf, "0-3");
}

static void a_process_stops_yielding_only_while_it_lags_and_two_seconds_more(void **state)
{
	int64_t until_ns = 0;

	(void)state;
	assert_false(placement_follow_lag(&until_ns, 150 * MS, NOW_NS));
	assert_true(placement_follow_lag(&until_ns, 151 * MS, NOW_NS));
	assert_false(placement_follow_lag(&until_ns, 0, NOW_NS + 1999 * MS));
	assert_true(placement_follow_lag(&until_ns, 0, NOW_NS + 2000 * MS));
	assert_int_equal(until_ns, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_perf_is_real_time_only_when_others_have_taken_every_cpu),
		cmocka_unit_test(a_perf_on_a_watched_cpu_leaves_a_quarter_of_the_threshold),
		cmocka_unit_test(boostes_do_not_add_up_on_watched_cpus),
		cmocka_unit_test(a_spare_cpu_needs_no_restraint),
		cmocka_unit_test(
			real_time_threads_and_pollers_keep_their_cpus_whatever_else_is_pinned),
		cmocka_unit_test(a_process_stops_yielding_only_while_it_lags_and_two_seconds_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
