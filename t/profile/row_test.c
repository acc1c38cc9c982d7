/*
 * Random samples, written as rows and read back.
 */
#include "../helpers/samples.h"

#define ROUNDS 300

static void any_bytes_in_any_field_are_read_back_from_any_chunks(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct expected expected = { .columns = round % 2 ? ALL_COLUMNS : 0 };
		struct feed_output output = { 0 };
		FILE *out = open_memstream(&output.rows, &output.length);
		struct error error;

		seed = round;
		writer_init(&output.writer, out, expected.columns);
		for (size_t i = 0; i < SAMPLES; i++) {
			make_sample(&expected, i);
			assert_int_equal(writer_add(&output.writer, &expected.samples[i], &error),
					 0);
		}
		assert_int_equal(writer_finish(&output.writer, &error), 0);
		fclose(out);
		assert_read_back(FEED_PROFILE, (struct feed){ feed_rows(&output), round, round },
				 &expected, &output);
		hashmap_free(&expected.store);
		free(output.rows);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_in_any_field_are_read_back_from_any_chunks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
