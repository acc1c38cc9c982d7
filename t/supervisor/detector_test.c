/*
 * Hours of generated heartbeats through the detector.
 */
#include "supervisor/detect/detector.h"
#include "sys/clock.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS

/* A CPU that is taken from start_ns to end_ns, but for the last 50 ms of each second. */
struct hog {
	int64_t start_ns, end_ns;
};

struct simulation {
	struct timing timing;
	struct detector detector;
	int64_t due_ns, settles_ns;
	int beginnings, ends;
};

static void start(struct simulation *simulation, int64_t threshold_ns)
{
	*simulation = (struct simulation){ .timing = timing_for(threshold_ns,
								timing_period_ns(threshold_ns), 0),
					   .due_ns = SECOND_NS };
	detector_init(&simulation->detector, &simulation->timing, 3);
}

static void feed(struct simulation *simulation, int64_t due_ns, int64_t seen_ns, bool ran)
{
	enum finding finding;

	while ((finding = detector_step(&simulation->detector,
					&(struct beat){ due_ns, seen_ns, ran }, seen_ns)))
		++*(finding == FOUND_BEGINNING ? &simulation->beginnings : &simulation->ends);
}

static int64_t first_free_ns(struct hog hog, int64_t time_ns)
{
	int64_t into_ns = (time_ns - hog.start_ns) % SECOND_NS;

	if (time_ns < hog.start_ns || time_ns >= hog.end_ns || into_ns >= 950 * MS)
		return time_ns;
	return MIN(time_ns - into_ns + 950 * MS, hog.end_ns);
}

/* The heartbeat and the supervisor, as they behave, until the hog is well over. */
static void play(struct simulation *simulation, struct hog hog)
{
	const struct timing *timing = &simulation->timing;

	while (simulation->due_ns < hog.end_ns + 3 * timing->settle_ns + timing->period_ns) {
		int64_t due_ns = simulation->due_ns;
		int64_t ran_ns = first_free_ns(hog, due_ns) + 10 * MICROSECOND_NS;

		for (int64_t look_ns = due_ns; look_ns < ran_ns;
		     look_ns = detector_deadline(&simulation->detector, due_ns, look_ns))
			feed(simulation, due_ns, look_ns, false);
		feed(simulation, due_ns, ran_ns, true);
		if (ran_ns - due_ns > timing->threshold_ns)
			simulation->settles_ns = ran_ns + timing->settle_ns;
		simulation->due_ns =
			ran_ns + (ran_ns < simulation->settles_ns ? timing->settling_period_ns :
								    timing->period_ns);
	}
}

static void every_starvation_is_one_incident_of_its_true_length(void **state)
{
	static const int64_t thresholds_ns[] = { 2 * MS, 20 * MS, 500 * MS };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(thresholds_ns); i++) {
		struct simulation simulation;
		const struct stall *stall = &simulation.detector.stall;

		start(&simulation, thresholds_ns[i]);
		for (int round = 1; round <= 500; round++) {
			int64_t length_ns = 2 * thresholds_ns[i] +
					    rand_r(&seed) % (round % 2 ? 100 : 20000) * MS;
			int64_t start_ns =
				simulation.due_ns + rand_r(&seed) % 1000000 * MICROSECOND_NS;

			play(&simulation, (struct hog){ start_ns, start_ns + length_ns });
			assert_int_equal(simulation.beginnings, round);
			assert_int_equal(simulation.ends, round);
			assert_true(llabs(stall->end_ns - stall->start_ns - length_ns) <=
				    MAX(length_ns / 10, simulation.timing.period_ns * 5 / 4));
			assert_in_range(stall->trigger_ns - start_ns, thresholds_ns[i],
					thresholds_ns[i] + simulation.timing.period_ns + MS);
			assert_true(llabs(stall->start_ns - start_ns) <=
				    simulation.timing.period_ns / 2 + 10 * MICROSECOND_NS);

			/* All but the kernel's 50 ms of each second, and the doubt about the start.
			 */
			assert_in_range(stall->starved_ns,
					length_ns * 9 / 10 - simulation.timing.period_ns / 2 -
						simulation.timing.settling_threshold_ns,
					stall->end_ns - stall->start_ns);
		}
	}
}

static void lateness_below_the_threshold_is_no_stall(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	for (int round = 0; round < 5000; round++)
		play(&simulation, (struct hog){ simulation.due_ns, simulation.due_ns + 499 * MS });
	assert_int_equal(simulation.beginnings, 0);
}

static void short_stalls_are_told_apart_until_they_crowd(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 2 * MS);
	for (int round = 1; round <= 3000; round++) {
		int64_t due_ns = SECOND_NS + 20 * MS * round;

		feed(&simulation, due_ns, due_ns + 5 * MS, true);
		if (round > 50)
			continue;
		assert_int_equal(simulation.beginnings, round);
		assert_in_range(simulation.detector.stall.starved_ns, 5 * MS, 6 * MS);
	}
	assert_in_range(simulation.beginnings, 51, 70);
	assert_true(simulation.detector.stall.ongoing);
}

static void a_busy_cpu_does_not_keep_a_stall_open(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	feed(&simulation, SECOND_NS, 2 * SECOND_NS, true);
	for (int64_t due_ns = 2005 * MS; due_ns < 3 * SECOND_NS; due_ns += 75 * MS)
		feed(&simulation, due_ns, due_ns + 70 * MS, true);
	assert_int_equal(simulation.ends, 1);
	assert_in_range(simulation.detector.stall.end_ns, 2000 * MS, 2200 * MS);
}

static void a_hog_that_stays_keeps_it_open_through_punctual_beats(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	feed(&simulation, SECOND_NS, 2 * SECOND_NS, true);
	for (int64_t now_ns = 2025 * MS; now_ns <= 2700 * MS; now_ns += 25 * MS) {
		detector_hog_stays(&simulation.detector, now_ns);
		feed(&simulation, now_ns + simulation.timing.period_ns, now_ns, false);
	}
	assert_int_equal(simulation.ends, 0);
	feed(&simulation, 2900 * MS, 2850 * MS, false);
	assert_int_equal(simulation.ends, 1);
	assert_int_equal(simulation.detector.stall.end_ns, 2700 * MS);
}

/* The kernel lets punctual beats in from 1950 ms, and nobody looks at the hog until 2400 ms. */
static void follow_hog_without_a_look(struct simulation *simulation)
{
	start(simulation, 500 * MS);
	feed(simulation, SECOND_NS, 1501 * MS, false);
	simulation->detector.followed_ns = 1501 * MS;
	feed(simulation, SECOND_NS, 1950 * MS, true);
	for (int64_t now_ns = 1955 * MS; now_ns < 2400 * MS; now_ns += 5 * MS)
		feed(simulation, now_ns, now_ns, true);
	assert_int_equal(simulation->ends, 0);
}

static void a_hog_that_is_followed_keeps_it_open_however_late_the_next_look(void **state)
{
	struct simulation simulation;

	(void)state;
	follow_hog_without_a_look(&simulation);
	detector_hog_stays(&simulation.detector, 2400 * MS);
	feed(&simulation, 2400 * MS, 3200 * MS, true);
	simulation.detector.followed_ns = 0;
	detector_hog_left(&simulation.detector, 3205 * MS, 3201 * MS);
	feed(&simulation, 3205 * MS, 3205 * MS, true);
	assert_int_equal(simulation.beginnings, 1);
	assert_int_equal(simulation.ends, 1);
	assert_int_equal(simulation.detector.stall.start_ns, 900 * MS);
	assert_int_equal(simulation.detector.stall.end_ns, 3200 * MS);
}

static void a_late_look_that_finds_the_hog_resting_adds_nothing_to_the_stall(void **state)
{
	struct simulation simulation;

	(void)state;
	follow_hog_without_a_look(&simulation);
	simulation.detector.followed_ns = 0;
	feed(&simulation, 2400 * MS, 2400 * MS, true);
	assert_int_equal(simulation.ends, 1);
	assert_int_equal(simulation.detector.stall.end_ns, 1950 * MS);
}

static void the_hog_of_an_earlier_stall_keeps_no_later_one_open(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	feed(&simulation, SECOND_NS, 2000 * MS, true);
	feed(&simulation, 3000 * MS, 4000 * MS, true);
	simulation.detector.followed_ns = 2000 * MS;
	feed(&simulation, 4200 * MS, 4200 * MS, true);
	assert_int_equal(simulation.ends, 2);
}

static void a_hog_that_follows_another_at_once_is_a_stall_of_its_own(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	feed(&simulation, SECOND_NS, 1600 * MS, false);
	detector_hog_left(&simulation.detector, SECOND_NS, 1600 * MS);
	feed(&simulation, SECOND_NS, 1700 * MS, true);
	assert_int_equal(simulation.ends, 0);
	detector_hog_left(&simulation.detector, SECOND_NS, 1700 * MS);
	feed(&simulation, 1705 * MS, 2300 * MS, false);
	assert_int_equal(simulation.ends, 1);
	assert_int_equal(simulation.beginnings, 2);
}

static void so_it_is_when_the_first_is_seen_gone_before_the_heartbeat_runs(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	feed(&simulation, SECOND_NS, 1600 * MS, false);
	detector_hog_left(&simulation.detector, SECOND_NS, 1600 * MS);
	feed(&simulation, SECOND_NS, 1603 * MS, true);
	feed(&simulation, 1608 * MS, 2300 * MS, false);
	assert_int_equal(simulation.ends, 1);
	assert_int_equal(simulation.beginnings, 2);
}

static void a_stall_lasts_until_its_hog_is_seen_gone_however_soon_that_is(void **state)
{
	struct simulation simulation;

	(void)state;
	for (int64_t gone_ns = 1004 * MS; gone_ns <= 1008 * MS; gone_ns += MS) {
		start(&simulation, 3 * MS);
		feed(&simulation, SECOND_NS, 1003 * MS + 1, false);
		detector_hog_left(&simulation.detector, SECOND_NS, gone_ns);
		feed(&simulation, SECOND_NS, gone_ns, false);
		feed(&simulation, SECOND_NS, gone_ns, true);
		feed(&simulation, gone_ns + MS, gone_ns + MS, true);
		assert_int_equal(simulation.beginnings, 1);
		assert_int_equal(simulation.ends, 1);
		assert_int_equal(simulation.detector.stall.end_ns, gone_ns);
	}
}

static void stalls_heard_of_late_and_twice_are_each_counted_once(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 10 * MS);
	feed(&simulation, 1000 * MS, 1050 * MS, true);
	feed(&simulation, 2000 * MS, 2050 * MS, true);
	feed(&simulation, 2000 * MS, 9000 * MS, false);
	feed(&simulation, NEVER_NS, 9000 * MS, false);
	assert_int_equal(simulation.beginnings, 2);
	assert_int_equal(simulation.ends, 2);
	assert_int_equal(simulation.detector.stall.end_ns, 2050 * MS);
}

static void a_hog_that_outlasts_our_own_absence_is_a_stall_of_its_own(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 500 * MS);
	feed(&simulation, SECOND_NS, 5 * SECOND_NS, false);
	detector_excuse(&simulation.detector, 5 * SECOND_NS);
	feed(&simulation, SECOND_NS, 5400 * MS, false);
	assert_int_equal(simulation.beginnings, 1);
	feed(&simulation, SECOND_NS, 5600 * MS, false);
	assert_int_equal(simulation.beginnings, 2);
	assert_int_equal(simulation.detector.stall.start_ns, 5 * SECOND_NS);
}

static void a_hog_that_is_gone_while_the_heartbeat_still_waits_ends_nothing(void **state)
{
	struct simulation simulation;

	(void)state;
	start(&simulation, 20 * MS);
	feed(&simulation, SECOND_NS, 1021 * MS, false);
	detector_hog_left(&simulation.detector, SECOND_NS, 1022 * MS);
	for (int64_t now_ns = 1022 * MS; now_ns <= 1300 * MS; now_ns += MS)
		feed(&simulation, SECOND_NS, now_ns, false);
	assert_int_equal(simulation.beginnings, 1);
	assert_int_equal(simulation.ends, 0);
}

static void a_trigger_holds_the_cpu_the_thread_and_the_interval(void **state)
{
	struct simulation simulation;
	struct trigger trigger;

	(void)state;
	start(&simulation, 20 * MS);
	feed(&simulation, SECOND_NS, 1021 * MS, false);
	trigger = detector_trigger(&simulation.detector, 77);
	assert_int_equal(trigger.kind, TRIGGER_HEARTBEAT);
	assert_int_equal(trigger.cpu, 3);
	assert_int_equal(trigger.tid, 77);
	assert_int_equal(trigger.from_ns, SECOND_NS - 2500 * MICROSECOND_NS);
	assert_int_equal(trigger.to_ns, 1021 * MS);
	assert_int_equal(trigger.to_ns - trigger.from_ns, simulation.detector.stall.starved_ns);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_starvation_is_one_incident_of_its_true_length),
		cmocka_unit_test(lateness_below_the_threshold_is_no_stall),
		cmocka_unit_test(short_stalls_are_told_apart_until_they_crowd),
		cmocka_unit_test(a_busy_cpu_does_not_keep_a_stall_open),
		cmocka_unit_test(a_hog_that_stays_keeps_it_open_through_punctual_beats),
		cmocka_unit_test(a_hog_that_is_followed_keeps_it_open_however_late_the_next_look),
		cmocka_unit_test(a_late_look_that_finds_the_hog_resting_adds_nothing_to_the_stall),
		cmocka_unit_test(the_hog_of_an_earlier_stall_keeps_no_later_one_open),
		cmocka_unit_test(a_hog_that_follows_another_at_once_is_a_stall_of_its_own),
		cmocka_unit_test(so_it_is_when_the_first_is_seen_gone_before_the_heartbeat_runs),
		cmocka_unit_test(a_stall_lasts_until_its_hog_is_seen_gone_however_soon_that_is),
		cmocka_unit_test(stalls_heard_of_late_and_twice_are_each_counted_once),
		cmocka_unit_test(a_hog_that_outlasts_our_own_absence_is_a_stall_of_its_own),
		cmocka_unit_test(a_hog_that_is_gone_while_the_heartbeat_still_waits_ends_nothing),
		cmocka_unit_test(a_trigger_holds_the_cpu_the_thread_and_the_interval),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
