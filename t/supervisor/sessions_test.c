/*
 * When sessions begin, grow and end, on a clock that the test drives and with a recorder that does
 * at once what it is asked.
 */
#include "supervisor/record/sessions.h"
#include "ui/log.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS
#define START_NS (100 * SECOND_NS)

static struct settings settings;
static struct recorder_kind kind;
static struct sessions sessions;
static int64_t now_ns;
static struct job *complete[64];
static int64_t completed_ns[64];
static size_t complete_count;

static int begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	(void)recorder, (void)error;
	recording->sampling_ns = now_ns;
	return 0;
}

static void poll_recordings(struct recorder *recorder, struct wakeups *wakeups)
{
	(void)wakeups;
	for (struct recording *each = recorder->recordings; each; each = each->next)
		if (now_ns >= each->job->window.until_ns)
			each->state = RECORDING_OVER;
}

static void close_recorder(struct recorder *recorder)
{
	(void)recorder;
}

static void drop_line(enum log_level level, struct text line)
{
	(void)level, (void)line;
}

static int set_up(void **state)
{
	struct error error;

	(void)state;
	/* A oneshot opens no recorder of its own. */
	settings = (struct settings){ .duration_ns = 100 * MS, .period_ns = 10 * MS, .oneshot = 1 };
	kind = (struct recorder_kind){ "instant", .sees_all_cpus = true, .begin = begin,
				       .poll = poll_recordings, .close = close_recorder };
	now_ns = START_NS;
	log_redirect(drop_line);
	assert_int_equal(sessions_open(&sessions, &settings, NULL, NULL, -1, &error), 0);
	sessions.recorders.waiting = (struct recorder){ &kind, &settings };
	settings.oneshot = false;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	while (complete_count)
		job_free(complete[--complete_count]);
	sessions_close(&sessions);
	return 0;
}

/* Polls only when the sessions ask for it, as the loop does. */
static void pass(int64_t length_ns)
{
	int64_t until_ns = now_ns + length_ns;

	for (struct wakeups wakeups;; now_ns = MAX(now_ns, MIN(wakeups.deadline_ns, until_ns))) {
		wakeups_clear(&wakeups);
		for (struct job *job = sessions_poll(&sessions, now_ns, &wakeups); job;
		     job = job->next) {
			completed_ns[complete_count] = now_ns;
			complete[complete_count++] = job;
		}
		if (now_ns == until_ns)
			return;
	}
}

static struct incident stall_on(int cpu)
{
	struct incident incident;

	incident_init(&incident, &(struct stall){ cpu, now_ns - 20 * MS, now_ns, now_ns });
	return incident;
}

static void take(struct incident incident)
{
	if (!sessions_join(&sessions, &incident, now_ns))
		sessions_begin(&sessions, &incident, 0, now_ns);
}

static void a_session_lasts_for_its_duration(void **state)
{
	(void)state;
	take(stall_on(1));
	pass(SECOND_NS);
	assert_int_equal(complete_count, 1);
	assert_int_equal(completed_ns[0], START_NS + 100 * MS);
	assert_int_equal(complete[0]->window.kind, WINDOW_STALLS);
	assert_int_equal(complete[0]->window.from_ns, START_NS - 25 * MS);
	assert_int_equal(sessions.last_end_ns, START_NS + 100 * MS);
}

static void each_of_thirty_stalls_is_recorded_in_one_session_for_the_duration(void **state)
{
	size_t seen = 0;

	(void)state;
	for (int i = 0; i < 30; i++) {
		take(stall_on(1));
		pass(70 * MS);
	}
	pass(SECOND_NS);
	assert_int_equal(complete_count, 10);
	for (size_t i = 0; i < complete_count; i++) {
		const struct job *job = complete[i];

		assert_true(job_is_profiled(job));
		assert_int_equal(job->session.incident_count, 3);
		for (size_t j = 0; j < 3; j++, seen++)
			assert_int_equal(job->session.incidents[j].stall.trigger_ns,
					 START_NS + (int64_t)seen * 70 * MS);
		assert_int_equal(job->window.until_ns,
				 job->session.incidents[2].stall.trigger_ns + 100 * MS);
	}
}

static void a_full_session_takes_no_more_stalls(void **state)
{
	(void)state;
	for (int i = 0; i <= WINDOW_MOST_STALLS; i++)
		take(stall_on(1));
	pass(SECOND_NS);
	assert_int_equal(complete_count, 2);
	assert_int_equal(complete[0]->session.incident_count, WINDOW_MOST_STALLS);
	assert_int_equal(complete[1]->session.incident_count, 1);
}

static void another_cpu_joins_only_where_the_recorder_sees_it(void **state)
{
	(void)state;
	for (int sees_all_cpus = 0; sees_all_cpus < 2; sees_all_cpus++) {
		kind.sees_all_cpus = sees_all_cpus;
		take(stall_on(1));
		pass(10 * MS);
		take(stall_on(2));
		pass(SECOND_NS);
	}
	assert_int_equal(complete_count, 3);
	assert_string_equal(cpus_format(&complete[0]->window.cpus).string, "1");
	assert_string_equal(cpus_format(&complete[1]->window.cpus).string, "2");
	assert_string_equal(cpus_format(&complete[2]->window.cpus).string, "1-2");
}

static void a_history_waits_ten_seconds_for_the_end_of_its_stall(void **state)
{
	struct incident incident = stall_on(1);

	(void)state;
	kind.sees_the_past = true;
	settings.history_ns = 50 * MS;
	incident.stall.ongoing = true;
	take(incident);
	pass(3 * SECOND_NS);
	assert_int_equal(complete_count, 0);
	incident.stall.ongoing = false;
	incident.stall.end_ns = now_ns;
	assert_true(sessions_follow_stall(&sessions, &incident.stall));
	pass(SECOND_NS);
	assert_int_equal(complete[0]->window.from_ns, START_NS - 75 * MS);
	assert_int_equal(complete[0]->window.until_ns, START_NS + 3 * SECOND_NS);

	incident = stall_on(1);
	incident.stall.ongoing = true;
	take(incident);
	pass(MINUTE_NS);
	assert_int_equal(completed_ns[1], incident.stall.trigger_ns + 10 * SECOND_NS);
}

static void a_session_waits_for_a_look_at_its_stall_after_its_last_sample(void **state)
{
	struct incident incident = stall_on(1);

	(void)state;
	incident.stall.ongoing = true;
	take(incident);
	pass(120 * MS);
	assert_int_equal(complete_count, 0);
	incident.stall.end_ns = now_ns;
	assert_true(sessions_follow_stall(&sessions, &incident.stall));
	pass(SECOND_NS);
	assert_int_equal(completed_ns[0], START_NS + 120 * MS);
	assert_int_equal(complete[0]->window.until_ns, START_NS + 100 * MS);

	/* A stall that is settling gets no longer. */
	incident = stall_on(1);
	incident.stall.ongoing = true;
	take(incident);
	pass(SECOND_NS);
	assert_int_equal(completed_ns[1], incident.stall.trigger_ns + 200 * MS);
}

static void a_stall_without_a_profile_waits_two_seconds_for_its_end(void **state)
{
	struct incident incident = stall_on(1);

	(void)state;
	incident.stall.ongoing = true;
	sessions_note(&sessions, &incident, "the cooldown", now_ns);
	pass(MINUTE_NS);
	assert_int_equal(complete_count, 1);
	assert_int_equal(completed_ns[0], START_NS + 2 * SECOND_NS);
	assert_false(job_has_recording(complete[0]));
	assert_int_equal(sessions.last_end_ns, 0);
}

static void misses_are_gathered_until_a_second_has_none_and_for_at_most_four(void **state)
{
	const cpu_set_t cpus = cpus_only(1);
	struct job *job;

	(void)state;
	kind.sees_the_past = true;
	assert_null(sessions_gathering_misses(&sessions, now_ns));
	job = sessions_begin_misses(&sessions, &cpus, 0, now_ns);
	pass(400 * MS);
	assert_ptr_equal(sessions_gathering_misses(&sessions, now_ns), job);
	pass(2600 * MS);
	assert_int_equal(completed_ns[0], START_NS + 1400 * MS);
	assert_null(sessions_gathering_misses(&sessions, now_ns));

	sessions_begin_misses(&sessions, &cpus, 0, now_ns);
	do
		pass(600 * MS);
	while (sessions_gathering_misses(&sessions, now_ns));
	assert_int_equal(completed_ns[1], START_NS + 7 * SECOND_NS);
}

static void a_screened_window_is_recorded_for_as_long_again(void **state)
{
	const cpu_set_t cpus = cpus_only(1);

	(void)state;
	assert_int_equal(sessions_begin_screening(&sessions, &cpus, now_ns - 50 * MS, now_ns),
			 START_NS + SECOND_NS);
	pass(MINUTE_NS);
	assert_int_equal(complete[0]->window.kind, WINDOW_SCREENING);
	assert_int_equal(complete[0]->window.search_from_ns, START_NS - 50 * MS);
	assert_int_equal(complete[0]->window.until_ns, START_NS + 2 * SECOND_NS);
}

static void a_stop_ends_what_is_open(void **state)
{
	const cpu_set_t cpus = cpus_only(1);
	struct backlog backlog = { 0 };

	(void)state;
	settings.duration_ns = MINUTE_NS;
	sessions_begin_requested(&sessions, &cpus, WINDOW_LONGEST, now_ns);
	pass(SECOND_NS);
	sessions_count(&sessions, &backlog);
	assert_int_equal(backlog.requested, 1);
	sessions.stopped_ns = now_ns;
	pass(0);
	assert_int_equal(complete_count, 1);
	assert_int_equal(complete[0]->window.until_ns, START_NS + SECOND_NS);
	assert_int_equal(complete[0]->window.kind, WINDOW_STALLS); /* there is no trace to search */
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_session_lasts_for_its_duration),
		TEST(each_of_thirty_stalls_is_recorded_in_one_session_for_the_duration),
		TEST(a_full_session_takes_no_more_stalls),
		TEST(another_cpu_joins_only_where_the_recorder_sees_it),
		TEST(a_history_waits_ten_seconds_for_the_end_of_its_stall),
		TEST(a_session_waits_for_a_look_at_its_stall_after_its_last_sample),
		TEST(a_stall_without_a_profile_waits_two_seconds_for_its_end),
		TEST(misses_are_gathered_until_a_second_has_none_and_for_at_most_four),
		TEST(a_screened_window_is_recorded_for_as_long_again),
		TEST(a_stop_ends_what_is_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
