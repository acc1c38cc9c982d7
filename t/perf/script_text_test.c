/*
 * Random samples, printed as perf script does and read back.
 */
#include "../helpers/samples.h"

#define ROUNDS 300

static void what_perf_prints_is_read_back_from_any_chunks(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct expected expected = { .columns = ALL_COLUMNS };
		struct buffer text = { 0 };
		struct feed_output output;

		seed = round;
		for (size_t i = 0; i < SAMPLES; i++)
			print_as_perf(&expected, i, &text);
		assert_read_back(FEED_SCRIPT, (struct feed){ buffer_text(&text), round, round },
				 &expected, &output);
		hashmap_free(&expected.store);
		buffer_free(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_perf_prints_is_read_back_from_any_chunks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
