/*
 * A session's messages, written and read back.
 */
#include "../helpers/unit.h"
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
		char function[200];

		random_string(suspect.comm, sizeof(suspect.comm));
		random_string(function, sizeof(function));
		session_init_here(&session, SESSION_WATCHDOG);
		incident = session_add_incident(&session, &stall);
		incident_add_suspect(incident, &suspect);
		incident->judged = true;
		incident->verdict.function = memory_format("f%s", function);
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
		session_list_free(&list);
		session_free(&session);
		buffer_free(&lines);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_session_reads_back_with_any_bytes_in_its_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
