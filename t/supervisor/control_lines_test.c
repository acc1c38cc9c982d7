/*
 * What is made of the bytes on the control FIFO, however they are cut up.
 */
#include <inttypes.h>
#include <stdio.h>

#include "supervisor/detect/control_lines.h"
#include "sys/clock.h"

#include "../helpers/unit.h"

static struct buffer seen;

static void take(void *context, const struct trigger *trigger)
{
	(void)context;
	if (trigger->kind == TRIGGER_MISS)
		buffer_printf(&seen, "%d:%" PRId64 "-%" PRId64 " ", trigger->tid, trigger->from_ns,
			      trigger->to_ns);
	else
		buffer_append(&seen, TEXT("request "));
}

static void refuse(void *context, struct text line, const char *reason)
{
	(void)context, (void)line, (void)reason;
	buffer_append(&seen, TEXT("refused "));
}

/* A '|' ends a read, and a '~' is a NUL. */
static void assert_outcome(const char *input, const char *expected)
{
	struct control_lines lines = { take, refuse };
	struct buffer bytes = { 0 };

	for (const char *byte = input; *byte; byte++)
		buffer_append_byte(&bytes, (char)(*byte == '~' ? '\0' : *byte));
	for (struct text rest = buffer_text(&bytes); rest.length;)
		control_lines_add(&lines, text_cut(&rest, '|'), 1);
	control_lines_add(&lines, TEXT(""), 1 + CONTROL_LINES_PATIENCE_NS);
	assert_string_equal(buffer_string(&seen), expected);
	buffer_free(&seen);
	buffer_free(&bytes);
}

static void a_line_as_people_write_it_is_one_miss(void **state)
{
	static const char *const lines[] = {
		"late tid=7 from=10 to=20\n",	   "late tid=7 from=10 to=20\r\n",
		"late tid=7 from=10 to=20",	   "  late \t tid=7  from=10 to=20 \n",
		"late to=20 from=10 tid=7\n",	   "late tid=7 from=10 to=20\n~",
		"l|ate |t|id=7 from=1|0 to=2|0\n", "late tid=7 from=10 to=20~",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		assert_outcome(lines[i], "7:10-20 ");
}

static void any_other_write_is_a_request(void **state)
{
	static const char *const writes[] = { "\n",	 "x",  "1\n",	       "late\n",
					      "later\n", "la", "late again\n", "~" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(writes); i++)
		assert_outcome(writes[i], "request ");
}

static void a_malformed_line_is_refused(void **state)
{
	static const char *const lines[] = {
		"late tid=7 from=10\n",
		"late tid=x from=10 to=20\n",
		"late tid=0 from=10 to=20\n",
		"late tid=7 from=-10 to=20\n",
		"late tid=7 from=1.5 to=20\n",
		"late tid=7 from=10 to=20 to=30\n",
		"late tid=4294967303 from=1 to=2\n",
		"late tid=7 from=1 to=99999999999999999999\n",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		assert_outcome(lines[i], "refused ");
	assert_outcome(
		"late tid=7 from=10 to=20                                                    "
		"                                                                         0\n",
		"refused ");
}

static void pieces_of_two_lines_make_no_miss(void **state)
{
	(void)state;
	assert_outcome("late tid=7 |late tid=8 |from=10 to=20\n|from=30 to=40\n",
		       "refused refused ");
	assert_outcome(
		"late tid=7 from=1|late tid=8 from=30 to=40\n|0 to=20\nlate tid=9 from=5 to=6\n",
		"refused refused 9:5-6 ");
}

static void whole_lines_survive_any_cutting(void **state)
{
	(void)state;
	for (int round = 0; round < 500; round++) {
		struct buffer input = { 0 }, expected = { 0 };

		for (int left = 1 + (int)random_below(6); left; left--) {
			uint64_t from_ns = random_number() >> 1, to_ns = random_number() >> 1;
			int tid = 1 + (int)random_below(1 << 22);
			char line[128];

			snprintf(line, sizeof(line),
				 "late tid=%d from=%" PRIu64 " to=%" PRIu64 "\n", tid, from_ns,
				 to_ns);
			buffer_printf(&expected, "%d:%" PRIu64 "-%" PRIu64 " ", tid, from_ns,
				      to_ns);
			for (const char *byte = line; *byte; byte++)
				buffer_printf(&input, random_below(6) ? "%c" : "%c|", *byte);
		}
		assert_outcome(buffer_string(&input), buffer_string(&expected));
		buffer_free(&input);
		buffer_free(&expected);
	}
}

static void of_stale_bytes_only_the_late_lines_count(void **state)
{
	struct control_lines lines = { take, refuse };

	(void)state;
	control_lines_add_stale(&lines, TEXT("\nx\nlate tid=7 from=10 to=20\nlate\nla"), 1);
	control_lines_add(&lines, TEXT("late tid=8 from=30 to=40\n\n"), 1);
	assert_string_equal(buffer_string(&seen), "7:10-20 8:30-40 request ");
	buffer_free(&seen);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_as_people_write_it_is_one_miss),
		cmocka_unit_test(any_other_write_is_a_request),
		cmocka_unit_test(a_malformed_line_is_refused),
		cmocka_unit_test(pieces_of_two_lines_make_no_miss),
		cmocka_unit_test(whole_lines_survive_any_cutting),
		cmocka_unit_test(of_stale_bytes_only_the_late_lines_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
