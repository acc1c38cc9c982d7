/*
 * The pure parts of the watchdog: hours of heartbeats through the detector, every cause and
 * alibi, and the budget.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "analysis/cause.h"
#include "sys/clock.h"
#include "watch/detect/detector.h"
#include "watch/detect/self_check.h"
#include "watch/record/budget.h"

#include <cmocka.h>

#define MS MILLISECOND_NS

/* A CPU that is taken from start_ns to end_ns, but for the last 50 ms of each second. */
struct hog {
	int64_t start_ns, end_ns;
};

struct simulation {
	struct rhythm rhythm;
	struct detector detector;
	int64_t due_ns, hurry_until_ns;
	int beginnings, ends;
};

static void start(struct simulation *simulation, int64_t threshold_ns)
{
	*simulation =
		(struct simulation){ .rhythm = rhythm_for(threshold_ns, 0), .due_ns = SECOND_NS };
	detector_init(&simulation->detector, &simulation->rhythm, 3);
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
	const struct rhythm *rhythm = &simulation->rhythm;

	while (simulation->due_ns < hog.end_ns + 3 * rhythm->settle_ns + rhythm->period_ns) {
		int64_t due_ns = simulation->due_ns;
		int64_t ran_ns = first_free_ns(hog, due_ns) + 10 * MICROSECOND_NS;

		for (int64_t look_ns = due_ns; look_ns < ran_ns;
		     look_ns = detector_deadline(&simulation->detector, due_ns, look_ns))
			feed(simulation, due_ns, look_ns, false);
		feed(simulation, due_ns, ran_ns, true);
		if (ran_ns - due_ns > rhythm->threshold_ns)
			simulation->hurry_until_ns = ran_ns + rhythm->settle_ns;
		simulation->due_ns =
			ran_ns + (ran_ns < simulation->hurry_until_ns ? rhythm->hurried_period_ns :
									rhythm->period_ns);
	}
}

static void every_starvation_is_one_incident_of_its_true_length(void **state)
{
	static const int64_t thresholds_ns[] = { 2 * MS, 20 * MS, 500 * MS };
	unsigned seed = 1;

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
				    MAX(length_ns / 10, simulation.rhythm.period_ns * 5 / 4));
			assert_in_range(stall->trigger_ns - start_ns, thresholds_ns[i],
					thresholds_ns[i] + simulation.rhythm.period_ns + MS);
			assert_in_range(stall->starved_ns, length_ns * 2 / 3,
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
		feed(&simulation, now_ns + simulation.rhythm.period_ns, now_ns, false);
	}
	assert_int_equal(simulation.ends, 0);
	feed(&simulation, 2900 * MS, 2850 * MS, false);
	assert_int_equal(simulation.ends, 1);
	assert_int_equal(simulation.detector.stall.end_ns, 2700 * MS);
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

static void each_kind_of_evidence_gives_its_cause(void **state)
{
	static const struct {
		enum cause cause;
		enum policy policy; /* of the one suspect */
		int runnable, samples, culprit_samples;
		struct sample_counts counts;
		int irq_ms, steal_ms;
	} cases[] = {
		{ CAUSE_UNKNOWN },
		{ CAUSE_UNKNOWN, POLICY_OTHER, 1, 4, 4 },
		{ CAUSE_UNKNOWN, POLICY_UNKNOWN, 9, 100, 95 },
		{ CAUSE_UNKNOWN, .steal_ms = 100 },
		{ CAUSE_REALTIME, POLICY_FIFO, 1 },
		{ CAUSE_REALTIME, POLICY_RR, 50, 100, 50, { .in_realtime = 100 } },
		{ CAUSE_REALTIME, POLICY_DEADLINE, 1, 100, 99, { .in_kernel = 40 }, .irq_ms = 20 },
		{ CAUSE_OVERLOAD, POLICY_OTHER, 300, 500, 4 },
		{ CAUSE_OVERLOAD, POLICY_FIFO, 300, 500, 50, { .in_realtime = 50 } },
		{ CAUSE_INTERRUPTS, .irq_ms = 450 },
		{ CAUSE_INTERRUPTS,
		  POLICY_FIFO,
		  1,
		  100,
		  99,
		  { .in_interrupts = 50, .in_kernel = 99 } },
		{ CAUSE_KERNEL, POLICY_OTHER, 1, 100, 100, { .in_kernel = 100 } },
		{ CAUSE_STEAL, .steal_ms = 480 },
		{ CAUSE_STEAL, POLICY_OTHER, 8, .steal_ms = 480 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct incident incident;

		incident_init(&incident, &(struct stall){ 0 });
		incident.load = (struct cpu_load){ .runnable = cases[i].runnable,
						   .window_ns = 900 * MS,
						   .idle_ns = 400 * MS,
						   .irq_ns = cases[i].irq_ms * MS,
						   .steal_ns = cases[i].steal_ms * MS };
		if (cases[i].policy)
			incident_add_suspect(&incident,
					     &(struct suspect){ 7, 7, .policy = cases[i].policy });
		incident.verdict.samples = cases[i].samples;
		incident.verdict.culprit_samples = cases[i].culprit_samples;
		if (cases[i].samples)
			incident.verdict.culprit.pid = incident.verdict.culprit.tid = 7;
		cause_decide(&incident, &cases[i].counts);
		assert_string_equal(cause_names[incident.verdict.cause],
				    cause_names[cases[i].cause]);
		incident_free(&incident);
	}
}

static void only_our_own_absence_is_an_alibi(void **state)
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

static void our_search_is_an_alibi_for_the_stall_that_it_fills(void **state)
{
	const struct absence search = { .search_cpu = 3,
					.search_end_ns = 140 * MS,
					.search_ran_ns = 40 * MS };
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

static void a_budget_holds_in_every_hour_of_a_month(void **state)
{
	enum { LIMIT = 12 };
	int64_t spent_ns[LIMIT] = { 0 };
	struct budget budget = { 0 };
	unsigned seed = 2;
	int count = 0;

	(void)state;
	for (int64_t now_ns = 1; now_ns < HOUR_NS * 24 * 30;
	     now_ns += rand_r(&seed) % 30 * SECOND_NS) {
		if (!budget_spend(&budget, LIMIT, now_ns))
			continue;
		assert_true(count < LIMIT || now_ns - spent_ns[count % LIMIT] >= HOUR_NS);
		spent_ns[count++ % LIMIT] = now_ns;
	}
	assert_true(count > 30 * 23 * LIMIT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_starvation_is_one_incident_of_its_true_length),
		cmocka_unit_test(lateness_below_the_threshold_is_no_stall),
		cmocka_unit_test(short_stalls_are_told_apart_until_they_crowd),
		cmocka_unit_test(a_busy_cpu_does_not_keep_a_stall_open),
		cmocka_unit_test(a_hog_that_stays_keeps_it_open_through_punctual_beats),
		cmocka_unit_test(a_hog_that_follows_another_at_once_is_a_stall_of_its_own),
		cmocka_unit_test(so_it_is_when_the_first_is_seen_gone_before_the_heartbeat_runs),
		cmocka_unit_test(a_stall_lasts_until_its_hog_is_seen_gone_however_soon_that_is),
		cmocka_unit_test(stalls_heard_of_late_and_twice_are_each_counted_once),
		cmocka_unit_test(a_hog_that_outlasts_our_own_absence_is_a_stall_of_its_own),
		cmocka_unit_test(each_kind_of_evidence_gives_its_cause),
		cmocka_unit_test(only_our_own_absence_is_an_alibi),
		cmocka_unit_test(our_search_is_an_alibi_for_the_stall_that_it_fills),
		cmocka_unit_test(a_stall_beside_our_perf_is_doubted_without_a_hog_or_a_crowd),
		cmocka_unit_test(a_budget_holds_in_every_hour_of_a_month),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
