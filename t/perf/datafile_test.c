/*
 * The records of perf.data, encoded and read back.
 */
#include "../helpers/unit.h"
#include "perf/data/datafile.h"

#define ROUNDS 2000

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
		cmocka_unit_test(
			a_record_reads_back_under_any_sample_type_and_a_cut_one_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
