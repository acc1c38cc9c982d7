/*
 * Seeded properties of the small parsers and writers: messages, CPU lists, durations, safe text,
 * and the records of perf.data.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "perf/data/datafile.h"
#include "profile/session.h"
#include "ui/display.h"

#include <cmocka.h>

#define ROUNDS 2000

static unsigned seed = 3;

static void scramble(char *array, size_t size)
{
	/* NOLINTNEXTLINE(misc-misleading-bidirectional) */
	static const char awkward[] = " =;\\x41\n\r\t#:\x1b\xc3\xa9\xe2\x80\xae\xff";
	size_t length = (size_t)rand_r(&seed) % size;

	for (size_t i = 0; i < length; i++)
		array[i] =
			(char)(rand_r(&seed) % 4 ? awkward[rand_r(&seed) % (sizeof(awkward) - 1)] :
						   1 + rand_r(&seed) % 255);
	array[length] = '\0';
}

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

		scramble(suspect.comm, sizeof(suspect.comm));
		scramble(function, sizeof(function));
		session_init_here(&session, SESSION_WATCHDOG);
		incident = session_add_incident(&session, &stall);
		incident_add_suspect(incident, &suspect);
		incident->judged = true;
		incident->verdict.function = memory_format("f%s", function);
		session_write_head(&session, &lines);
		session_write_tail(&session, &lines);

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

static void any_set_of_cpus_reads_back(void **state)
{
	(void)state;
	for (int round = 0; round < 200; round++) {
		cpu_set_t set = cpus_only(CPUS_MAX - 1);
		struct error error;
		cpu_set_t parsed;

		for (int cpu = 0; cpu < CPUS_MAX; cpu++)
			if (round ? rand_r(&seed) % 200 < round : cpu % 3)
				cpus_add(&set, cpu);
		assert_int_equal(cpus_parse(text_of(cpus_format(&set).string), &parsed, &error), 0);
		assert_true(CPU_EQUAL(&set, &parsed));
	}
}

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

static void safe_text_has_no_controls_and_is_safe_already(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		char raw[40];
		char once[4 * sizeof(raw)];
		char twice[sizeof(once)];

		scramble(raw, sizeof(raw));
		display_copy(text_of(raw), once, sizeof(once));
		display_copy(text_of(once), twice, sizeof(twice));
		assert_string_equal(once, twice);
		assert_null(strpbrk(once, "\n\r\t\x1b\x7f\xff"));
		assert_null(
			strstr(once, "\xe2\x80\xae")); /* NOLINT(misc-misleading-bidirectional) */
		assert_true(display_width(display_head(text_of(once), 7)) <= 7);
	}
}

static void a_record_reads_back_under_any_sample_type_and_a_cut_one_not_at_all(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		const struct record record = { { PERF_RECORD_COMM },
					       TEXT("12345678name\0\0\0\0"),
					       .time_ns = rand_r(&seed),
					       .cpu = round };
		struct datafile file = { .sample_type =
						 (uint64_t)rand_r(&seed) | PERF_SAMPLE_TIME };
		struct buffer bytes = { 0 };
		struct record parsed;
		size_t offset = 0;

		datafile_encode(&record, file.sample_type, &bytes);
		file.bytes = buffer_text(&bytes);
		file.header.data.size = (size_t)rand_r(&seed) % bytes.length;
		assert_false(datafile_next(&file, &offset, &parsed));
		file.header.data.size = bytes.length;
		assert_true(datafile_next(&file, &offset, &parsed));
		assert_true(text_equal(parsed.body, record.body));
		assert_int_equal(parsed.time_ns, record.time_ns);
		assert_int_equal(parsed.cpu, file.sample_type & PERF_SAMPLE_CPU ? round : 0);
		buffer_free(&bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_session_reads_back_with_any_bytes_in_its_names),
		cmocka_unit_test(any_set_of_cpus_reads_back),
		cmocka_unit_test(a_duration_as_shown_reads_back_to_three_digits),
		cmocka_unit_test(safe_text_has_no_controls_and_is_safe_already),
		cmocka_unit_test(
			a_record_reads_back_under_any_sample_type_and_a_cut_one_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
