/*
 * Seeded random lanes, merged, written and read back.
 */
#include "profile/spans.h"

#include "../helpers/unit.h"

/* Returns how many gaps it has. */
static size_t fill(struct lane *lane, unsigned count, bool backwards, int64_t *sum_ns)
{
	int64_t now_ns = (int64_t)1 << 50;
	size_t gaps = 0;

	*sum_ns = 0;
	while (count--) {
		int64_t ns = 1 + random_below(1U << random_below(24));
		int64_t gap_ns = random_below(2000) ? 0 : 1 + random_below(1000);
		struct span span;

		now_ns += backwards ? -gap_ns - ns : gap_ns;
		span = span_between(now_ns, now_ns + ns, random_below(SPAN_THROTTLED + 1),
				    TEXT(""));
		now_ns += backwards ? 0 : ns;
		span.tid = (int)random_below(3);
		lane_add(lane, span);
		*sum_ns += ns;
		gaps += gap_ns > 0;
	}
	return gaps;
}

static void merging_loses_no_time_and_bridges_no_gap(void **state)
{
	(void)state;
	for (int round = 0; round < 100; round++) {
		struct lane lane = lane_of_kind(LANE_CPU);
		const bool backwards = round % 2;
		const size_t most = 1 + random_below(400);
		int64_t sum_ns;
		size_t gaps = fill(&lane, round < 2 ? 200000 : 1 + random_below(3000), backwards,
				   &sum_ns);

		lane_merge(&lane, most);
		assert_in_range(lane.count, 1, most > gaps ? most : gaps + 1);
		for (size_t i = 0; i < lane.count; i++) {
			sum_ns -= lane.spans[i].ns;
			if (i)
				assert_true(span_end_ns(&lane.spans[i - !backwards]) <=
					    lane.spans[i - backwards].start_ns);
		}
		assert_int_equal(sum_ns, 0);
		free(lane.spans);
	}
}

static void a_span_is_read_back_whatever_its_name(void **state)
{
	(void)state;
	for (int round = 0; round < 2000; round++) {
		struct lane lane = lane_of_kind(LANE_THREAD), heading = { 0 };
		struct span span = span_between(1, 2 + (int64_t)(random_number() >> 2),
						random_below(SPAN_THROTTLED + 1), TEXT("")),
			    read = { 0 };
		struct buffer lines = { 0 };
		struct text rest, date, body;

		random_string(lane.name, sizeof(lane.name));
		random_string(span.name, sizeof(span.name));
		span.waker_tid = (int)random_below(3) - 1;
		lane_add(&lane, span);
		lane_write(&lane, "2026-01-01 00:00:00", &lines);
		rest = buffer_text(&lines);
		assert_true(message_split(text_cut(&rest, '\n'), &date, &body) &&
			    message_read(body, &lane_form, &heading));
		assert_true(message_split(text_cut(&rest, '\n'), &date, &body) &&
			    message_read(body, &span_form, &read));
		assert_int_equal(rest.length, 0);
		assert_string_equal(heading.name, lane.name);
		assert_string_equal(read.name, span.name);
		assert_true(heading.kind == LANE_THREAD && read.kind == span.kind &&
			    read.ns == span.ns && read.waker_tid == span.waker_tid);
		buffer_free(&lines);
		free(lane.spans);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_loses_no_time_and_bridges_no_gap),
		cmocka_unit_test(a_span_is_read_back_whatever_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
