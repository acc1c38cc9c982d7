/*
 * The records of perf.data, encoded and read back.
 */
#include "../helpers/unit.h"
#include "perf/data/losses.h"
#include "perf/data/splice.h"
#include "perf/data/trace_file.h"
#include "sys/files.h"
#include "sys/workspace.h"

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

static void add_loss(struct buffer *bytes, uint32_t type, int64_t time_ns, uint64_t count)
{
	const uint64_t words[] = { type == PERF_RECORD_LOST ? 0 : count, count };
	const struct text body = { (const char *)words, type == PERF_RECORD_LOST ? 16 : 8 };

	datafile_encode(&(struct record){ { type }, body, .time_ns = time_ns }, PERF_SAMPLE_TIME,
			bytes);
}

static void add_sample(struct buffer *bytes, int64_t time_ns)
{
	const struct perf_event_header head = { PERF_RECORD_SAMPLE, 0,
						sizeof(head) + sizeof(time_ns) };

	buffer_append(bytes, BYTES_OF(head));
	buffer_append(bytes, BYTES_OF(time_ns));
}

/*
 * Of a recording whose ring lost 5 between a sample at time 16 and time 20, and 2 at its end, and
 * whose PMU lost 100 at 10 and 30.
 */
static int64_t spliced_losses(struct splice splice)
{
	const struct perf_event_attr event = { .size = sizeof(event),
					       .sample_type = PERF_SAMPLE_TIME };
	const struct perf_event_header head = { RECORD_ATTR, 0, sizeof(head) + sizeof(event) };
	const uint64_t header_bytes = 16;
	struct args paths = { 0 }, none = { 0 };
	struct unnamed_file in;
	struct workspace workspace;
	struct buffer bytes = { 0 };
	struct losses losses = { 0 };
	struct datafile file;
	struct record record;
	struct error error;
	char *out;

	buffer_append(&bytes, TEXT("PERFILE2"));
	buffer_append(&bytes, BYTES_OF(header_bytes));
	buffer_append(&bytes, BYTES_OF(head));
	buffer_append(&bytes, BYTES_OF(event));
	add_loss(&bytes, PERF_RECORD_LOST_SAMPLES, 10, 100);
	add_sample(&bytes, 16);
	add_loss(&bytes, PERF_RECORD_LOST, 20, 5);
	add_loss(&bytes, PERF_RECORD_LOST_SAMPLES, 30, 100);
	add_loss(&bytes, PERF_RECORD_LOST_SAMPLES, 0, 7);
	assert_int_equal(unnamed_file_create(&in, NULL, &error), 0);
	assert_int_equal(file_write_all(in.fd, buffer_text(&bytes)), 0);
	assert_int_equal(workspace_create(&workspace, &error), 0);
	out = memory_format("%s/out", workspace.path);
	args_add(&paths, in.path);
	splice.samples = &paths;
	splice.tasks = &none;
	cpus_add(&splice.cpus, 0);
	assert_int_equal(splice_write(&splice, NULL, out, &error), 0);
	assert_int_equal(datafile_open(&file, out, &error), 0);
	for (size_t offset = 0; datafile_next(&file, &offset, &record);)
		losses_add_record(&losses, &record);
	datafile_close(&file);
	workspace_remove(&workspace);
	unnamed_file_close(&in);
	args_free(&paths);
	buffer_free(&bytes);
	free(out);
	return losses_total(&losses);
}

static void a_splice_has_the_losses_of_its_own_time(void **state)
{
	(void)state;
	assert_int_equal(spliced_losses((struct splice){ .until_ns = 40 }), 205);
	assert_int_equal(spliced_losses((struct splice){ .from_ns = 15, .until_ns = 25 }), 5);
	assert_int_equal(
		spliced_losses((struct splice){ .until_ns = 40, .is_whole_recording = true }), 207);
	assert_int_equal(
		spliced_losses((struct splice){ .until_ns = 15, .is_whole_recording = true }), 100);
}

static void a_ring_that_is_full_throughout_is_a_loss_although_it_is_told_later(void **state)
{
	(void)state;
	assert_int_equal(spliced_losses((struct splice){ .from_ns = 17, .until_ns = 19 }), 5);
	assert_int_equal(spliced_losses((struct splice){ .from_ns = 12, .until_ns = 15 }), 0);
}

static void a_loss_with_a_time_is_a_hole_in_the_trace(void **state)
{
	struct record record = { { PERF_RECORD_LOST_SAMPLES }, .time_ns = 10 };
	const struct tracepoints tracepoints = { 0 };
	struct trace_event event;

	(void)state;
	assert_true(trace_file_decode(&tracepoints, &record, &event));
	assert_int_equal(event.kind, TRACE_HOLE);
	record.time_ns = 0;
	assert_false(trace_file_decode(&tracepoints, &record, &event));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_record_reads_back_under_any_sample_type_and_a_cut_one_not_at_all),
		cmocka_unit_test(a_splice_has_the_losses_of_its_own_time),
		cmocka_unit_test(
			a_ring_that_is_full_throughout_is_a_loss_although_it_is_told_later),
		cmocka_unit_test(a_loss_with_a_time_is_a_hole_in_the_trace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
