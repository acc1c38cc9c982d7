/*
 * A session's messages, written and read back.
 */
#include "../helpers/unit.h"
#include "profile/blindness.h"
#include "profile/session.h"

#define ROUNDS 2000

static void read_back(struct text lines, struct session_list *list)
{
	while (lines.length) {
		struct text date;
		struct text body;

		assert_true(message_split(text_cut(&lines, '\n'), &date, &body));
		session_list_message(list, date, body);
	}
}

static void a_session_reads_back_with_any_bytes_in_its_names(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		const struct stall stall = { 2, rand_r(&seed), INT64_MAX, -1, 0, 1 };
		struct suspect suspect = { rand_r(&seed), -1, .policy = POLICY_RR };
		struct session_list list = { 0 };
		struct buffer lines = { 0 };
		struct session session;
		struct incident *incident;
		const int64_t alike = random_below(3), alike_ns = (int64_t)(random_number() >> 1);
		char function[200];

		random_string(suspect.comm, sizeof(suspect.comm));
		random_string(function, sizeof(function));
		session_init_here(&session, SESSION_WATCHDOG);
		incident = session_add_incident(&session, &stall);
		incident_add_suspect(incident, &suspect);
		incident->judged = true;
		incident->verdict.function = memory_format("f%s", function);
		incident->alike = alike;
		incident->alike_ns = alike_ns;
		session_write_head(&session, &lines);
		session_write_tail(&session, session.date.string, &lines);

		read_back(buffer_text(&lines), &list);
		assert_int_equal(list.count, 1);
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): asserted just above */
		assert_false(list.sessions[0]->cut_short);
		assert_int_equal(list.sessions[0]->incident_count, 1);
		incident = list.sessions[0]->incidents;
		assert_true(incident->stall.start_ns == stall.start_ns &&
			    incident->stall.end_ns == -1 &&
			    incident->stall.trigger_ns == INT64_MAX);
		assert_string_equal(incident->suspects[0].comm, suspect.comm);
		assert_int_equal(incident->suspects[0].policy, POLICY_RR);
		assert_string_equal(incident->verdict.function + 1, function);
		assert_int_equal(incident->alike, alike);
		assert_true(incident->alike_ns == (alike ? alike_ns : 0));
		assert_int_equal(text_contains(buffer_text(&lines), ": alike: "), alike > 0);
		session_list_free(&list);
		session_free(&session);
		buffer_free(&lines);
	}
}

static void a_blind_span_reads_back_with_its_host_and_its_time_zone(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		const int64_t zone_seconds = ((int64_t)random_below(105) - 48) * 900;
		struct blind_span span = { .start_ns = (int64_t)(random_number() >> 2),
					   .wall_ns = (int64_t)(random_number() >> 3),
					   .reason = random_below(BLIND_REASON_COUNT) };
		struct buffer line = { 0 };
		struct dated_span dated;
		struct blind_span read;
		struct text date, body;
		struct label written;

		span.end_ns = span.start_ns + (int64_t)(random_number() >> 2);
		random_string(span.host, sizeof(span.host));

		/* The message is dated up to seven minutes after the span began. */
		written = dated_span_date(
			&(struct dated_span){ span, zone_seconds + random_below(420) });
		message_write(&line, written.string, &blind_form, &span);
		line.length--;

		assert_true(message_split(buffer_text(&line), &date, &body));
		assert_true(message_read(body, &blind_form, &read));
		assert_true(dated_span_init(&dated, &read, date));
		assert_true(
			dated.span.start_ns == span.start_ns && dated.span.end_ns == span.end_ns &&
			dated.span.wall_ns == span.wall_ns && dated.zone_seconds == zone_seconds);
		assert_int_equal(dated.span.reason, span.reason);
		assert_string_equal(dated.span.host, span.host);
		buffer_free(&line);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_session_reads_back_with_any_bytes_in_its_names),
		cmocka_unit_test(a_blind_span_reads_back_with_its_host_and_its_time_zone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
