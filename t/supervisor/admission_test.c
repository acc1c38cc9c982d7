/*
 * Which stalls and requests get a session, and the hourly budgets.
 */
#include "supervisor/record/admission.h"
#include "supervisor/record/job.h"
#include "sys/clock.h"

#include "../helpers/unit.h"

static void a_budget_holds_in_every_hour_of_a_month(void **state)
{
	enum { LIMIT = 12 };
	int64_t spent_ns[LIMIT] = { 0 };
	struct budget budget = { 0 };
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

static void each_limit_refuses_a_session_with_its_own_reason(void **state)
{
	static const struct {
		struct settings settings;
		struct backlog backlog;
		int admitted; /* of 20 in a row */
		const char *reason;
	} cases[] = {
		{ .backlog = { .recording = 3, .sessions = 15 }, 20 },
		{ { .count = 2 }, .admitted = 2, "the last session has begun" },
		{ { .sessions_an_hour = 5 }, .admitted = 5, "beyond --max-sessions" },
		{ { .cooldown_ns = 1 }, { .recording = 1 }, 0, "within --cooldown" },
		{ { .cooldown_ns = SECOND_NS },
		  { .last_end_ns = HOUR_NS - SECOND_NS + 1 },
		  0,
		  "within --cooldown" },
		{ { .cooldown_ns = SECOND_NS }, { .last_end_ns = HOUR_NS - SECOND_NS }, 20 },
		{ .backlog.bytes = 513 << 20, .reason = "too many sessions wait to be written" },
		{ .backlog.recording = 4, .reason = "too many recordings at once" },
		{ .backlog.sessions = 16, .reason = "too many sessions wait to be written" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct admission admission = { &cases[i].settings };
		const char *reason = NULL;

		for (int round = 0; round < 20; round++)
			reason = admission_refuse_session(&admission, &cases[i].backlog, HOUR_NS);
		assert_int_equal(admission.sessions_begun, cases[i].admitted);
		assert_string_equal(reason ?: "", cases[i].reason ?: "");
	}
}

static void floods_of_requests_and_notes_cost_no_stall_its_session(void **state)
{
	const struct settings settings = { .sessions_an_hour = 3 };
	struct admission admission = { &settings };
	const struct backlog none = { 0 };
	int requests = 0, notes = 0;

	(void)state;
	for (int round = 0; round < 1000; round++) {
		requests +=
			admission_answer_request(&admission, &none, HOUR_NS) == REQUEST_ADMITTED;
		notes += admission_allow_note(&admission, &none, HOUR_NS);
	}
	assert_int_equal(requests, 3);
	assert_int_equal(notes, 600);
	assert_null(admission_refuse_session(&admission, &none, HOUR_NS));
}

static void a_request_waits_for_another_and_leaves_half_the_room_to_stalls(void **state)
{
	const struct settings settings = { 0 };
	struct admission admission = { &settings };

	(void)state;
	assert_int_equal(
		admission_answer_request(&admission, &(struct backlog){ .requested = 1 }, 1),
		REQUEST_MUST_WAIT);
	assert_int_equal(
		admission_answer_request(&admission, &(struct backlog){ .sessions = 8 }, 1),
		REQUEST_MUST_WAIT);
	assert_int_equal(
		admission_answer_request(&admission, &(struct backlog){ .sessions = 7 }, 1),
		REQUEST_ADMITTED);
	assert_true(admission_allow_note(&admission, &(struct backlog){ .jobs = 63 }, 1));
	assert_false(admission_allow_note(&admission, &(struct backlog){ .jobs = 64 }, 1));
}

static void no_note_puts_off_the_exit_once_the_last_session_is_written(void **state)
{
	const struct settings settings = { .count = 1 };
	struct admission ending[] = { { &settings, .stopping = true },
				      { &settings, .sessions_begun = 1 } };
	const struct backlog last_session = { .sessions = 1, .jobs = 1 }, notes = { .jobs = 1 };

	(void)state;
	assert_true(admission_allow_note(&(struct admission){ &settings }, &notes, 1));
	for (size_t i = 0; i < COUNT_OF(ending); i++) {
		assert_true(admission_allow_note(&ending[i], &last_session, 1));
		assert_false(admission_allow_note(&ending[i], &notes, 1));
	}
}

static void a_full_session_keeps_the_longest_and_counts_the_rest(void **state)
{
	enum { MISSES = 5000, KEPT = WINDOW_MOST_MISSES - 64 };
	struct job job = { .window.kind = WINDOW_MISSES };
	int64_t shortest_ns = NEVER_NS;
	int omitted_count = 0;

	(void)state;
	for (int i = 0; i < MISSES; i++) {
		const struct stall miss = { .start_ns = i,
					    .end_ns = i + 1 + i * 3001 % MISSES,
					    .source = SOURCE_LATE,
					    .tid = 7 };
		struct stall omitted = { 0 };

		job_add_miss(&job, &miss, &omitted);
		omitted_count += omitted.tid != 0;
	}
	assert_null(job_add_miss(&job, &job.session.incidents[KEPT - 3].stall, NULL));
	for (size_t i = 0; i < job.session.incident_count; i++)
		shortest_ns = MIN(shortest_ns, stall_length_ns(&job.session.incidents[i].stall));
	assert_int_equal(shortest_ns, MISSES - KEPT + 1);
	assert_int_equal(job.session.omitted_longest_ns, MISSES - KEPT);
	assert_int_equal(job.session.omitted_stalls, MISSES - KEPT);
	assert_int_equal(omitted_count, MISSES - KEPT);
	assert_non_null(job_add_miss(&job, &(struct stall){ .end_ns = 1, .tid = 8 }, NULL));
	assert_int_equal(job.session.incident_count, KEPT + 1);
	session_free(&job.session);
}

static void beyond_the_budget_the_longest_of_each_hour_is_kept(void **state)
{
	struct admission admission = { &(struct settings){ .sessions_an_hour = 1 } };
	const struct backlog none = { 0 };
	struct stall miss = { .end_ns = 500, .source = SOURCE_THREAD };

	(void)state;
	assert_null(admission_refuse_session(&admission, &none, HOUR_NS));
	admission_note_miss(&admission, &miss, HOUR_NS);
	assert_non_null(admission_refuse_session(&admission, &none, HOUR_NS));
	assert_false(admission_allow_longest(&admission, &none, &miss, HOUR_NS + 1));
	assert_true(admission_allow_longest(&admission, &none, &miss, 2 * HOUR_NS));
	miss.end_ns++;
	assert_true(admission_allow_longest(&admission, &none, &miss, HOUR_NS + 1));
	assert_true(admission_allow_longest(&admission, &(struct backlog){ .sessions = 20 }, &miss,
					    HOUR_NS + 1));
	admission_refund_session(&admission, HOUR_NS + MINUTE_NS);
	assert_null(admission_refuse_session(&admission, &none, HOUR_NS + MINUTE_NS));
}

/* Misses at that interval for so long, as the intake admits them. Returns the sessions begun. */
static int sessions_for_misses(struct admission *admission, int64_t *now_ns, int64_t interval_ns,
			       int64_t length_ns)
{
	const struct backlog none = { 0 };
	int64_t gathering_ns = 0;
	int sessions = 0;

	for (int64_t end_ns = *now_ns + length_ns; *now_ns < end_ns; *now_ns += interval_ns) {
		if (*now_ns > gathering_ns) {
			assert_null(admission_refuse_session(admission, &none, *now_ns));
			gathering_ns = *now_ns + admission_gather_ns(admission, &none, *now_ns);
			sessions++;
		}
		admission_note_miss(admission, &(struct stall){ .source = SOURCE_LATE }, *now_ns);
	}
	return sessions;
}

static void no_steady_rate_of_misses_spends_the_default_budget(void **state)
{
	(void)state;
	for (int64_t interval_ns = 10 * MILLISECOND_NS; interval_ns < MINUTE_NS;
	     interval_ns += interval_ns / 2) {
		struct admission admission = { &(struct settings){ .sessions_an_hour = 360 } };

		assert_in_range(sessions_for_misses(&admission, &(int64_t){ HOUR_NS }, interval_ns,
						    3 * HOUR_NS),
				1, 3 * 300 + 30);
	}
}

static void a_flood_begins_after_128_misses_and_ends_soon_after_them(void **state)
{
	struct admission admission = { &(struct settings){ .count = 0 } };
	int64_t now_ns = HOUR_NS;

	(void)state;
	sessions_for_misses(&admission, &now_ns, 1, 128);
	assert_false(admission_is_flooded(&admission, now_ns));
	sessions_for_misses(&admission, &now_ns, 1, 1);
	assert_true(admission_is_flooded(&admission, now_ns));
	assert_int_equal(sessions_for_misses(&admission, &now_ns, 10 * MILLISECOND_NS, MINUTE_NS),
			 5);
	assert_false(admission_is_flooded(&admission, now_ns + 2 * SECOND_NS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_budget_holds_in_every_hour_of_a_month),
		cmocka_unit_test(a_full_session_keeps_the_longest_and_counts_the_rest),
		cmocka_unit_test(beyond_the_budget_the_longest_of_each_hour_is_kept),
		cmocka_unit_test(each_limit_refuses_a_session_with_its_own_reason),
		cmocka_unit_test(floods_of_requests_and_notes_cost_no_stall_its_session),
		cmocka_unit_test(a_request_waits_for_another_and_leaves_half_the_room_to_stalls),
		cmocka_unit_test(no_note_puts_off_the_exit_once_the_last_session_is_written),
		cmocka_unit_test(no_steady_rate_of_misses_spends_the_default_budget),
		cmocka_unit_test(a_flood_begins_after_128_misses_and_ends_soon_after_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
