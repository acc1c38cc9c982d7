/*
 * Blind spans cover all that was added, and no time twice.
 */
#include "supervisor/blind_spans.h"

#include "profile/trace.h"
#include "ui/log.h"

#include "../helpers/unit.h"

#define S SECOND_NS

static struct metrics metrics;
static struct blind_spans blind;
static struct blind_span written[4096];
static size_t written_count;

static void drop_line(enum log_level level, struct text line)
{
	(void)level, (void)line;
}

static int set_up(void **state)
{
	(void)state;
	metrics = (struct metrics){ 0 };
	blind = (struct blind_spans){ &metrics };
	written_count = 0;
	log_redirect(drop_line);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	return 0;
}

static void write_at(int64_t now_ns)
{
	struct buffer lines = { 0 };
	struct text date, body;

	blind_spans_write(&blind, &lines, now_ns);
	for (struct text rest = buffer_text(&lines); rest.length;)
		assert_true(message_split(text_cut(&rest, '\n'), &date, &body) &&
			    message_read(body, &blind_form, &written[written_count++]));
	buffer_free(&lines);
}

static void assert_span(size_t index, enum blind_reason reason, int64_t start_ns, int64_t end_ns)
{
	assert_true(index < written_count);
	assert_string_equal(blind_reason_names[written[index].reason], blind_reason_names[reason]);
	assert_int_equal(written[index].start_ns, start_ns);
	assert_int_equal(written[index].end_ns, end_ns);
}

static void an_empty_time_is_no_span(void **state)
{
	(void)state;
	blind_spans_add(&blind, BLIND_PERF, 5 * S, 5 * S, 9 * S);
	blind_spans_add(&blind, BLIND_PERF, 5 * S, 0, 9 * S);
	assert_int_equal(blind_spans_due_ns(&blind), NEVER_NS);
}

static void a_long_span_is_counted_at_once_and_written_in_pieces(void **state)
{
	(void)state;
	for (int64_t now_ns = 101 * S; now_ns <= 122 * S; now_ns += S) {
		blind_spans_add(&blind, BLIND_PERF, now_ns - S, now_ns, now_ns);
		assert_int_equal(metrics.blind_ns[BLIND_PERF], now_ns - 100 * S);
		if (now_ns >= blind_spans_due_ns(&blind))
			write_at(now_ns);
	}
	assert_int_equal(written_count, 3);
	assert_span(0, BLIND_PERF, 100 * S, 102 * S);
	assert_span(1, BLIND_PERF, 102 * S, 112 * S);
	assert_span(2, BLIND_PERF, 112 * S, 122 * S);
}

static void a_span_that_is_learnt_later_gets_what_others_left(void **state)
{
	(void)state;
	blind_spans_add(&blind, BLIND_BUDGET, 12 * S, 13 * S, 13 * S);
	write_at(14 * S);
	blind_spans_add(&blind, BLIND_READER, 10 * S, 15 * S, 15 * S);
	write_at(30 * S);
	assert_span(1, BLIND_READER, 10 * S, 12 * S);
	assert_span(2, BLIND_READER, 13 * S, 15 * S);
	assert_int_equal(metrics.blind_ns[BLIND_READER], 4 * S);
}

static void every_time_that_was_added_is_in_a_span_however_seldom_they_are_written(void **state)
{
	struct time_range added[2000];
	int64_t now_ns = HOUR_NS;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(added); i++) {
		now_ns += random_below(3000) * MILLISECOND_NS;
		added[i].until_ns = now_ns - random_below(2000) * MILLISECOND_NS;
		added[i].from_ns = added[i].until_ns - (1 + random_below(2000)) * MILLISECOND_NS;
		blind_spans_add(&blind, BLIND_START + random_below(3), added[i].from_ns,
				added[i].until_ns, now_ns);
		if (!random_below(80) || i + 1 == COUNT_OF(added))
			write_at(now_ns);
	}
	for (size_t i = 0; i < COUNT_OF(added); i++) {
		int64_t covered_ns = 0;

		for (const struct blind_span *span = written; span < written + written_count;
		     span++)
			covered_ns += MAX(MIN(span->end_ns, added[i].until_ns) -
						  MAX(span->start_ns, added[i].from_ns),
					  0);
		assert_int_equal(covered_ns, added[i].until_ns - added[i].from_ns);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_empty_time_is_no_span),
		TEST(a_long_span_is_counted_at_once_and_written_in_pieces),
		TEST(a_span_that_is_learnt_later_gets_what_others_left),
		TEST(every_time_that_was_added_is_in_a_span_however_seldom_they_are_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
