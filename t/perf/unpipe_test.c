/*
 * From excerpts of generated streams to an ordinary perf.data, which is read back.
 */
#include "perf/data/unpipe.h"

#include <sys/mman.h>
#include <unistd.h>

#include "perf/data/features.h"
#include "perf/data/stream_reader.h"
#include "sys/clock.h"
#include "sys/files.h"

#include "../helpers/unit.h"

static int fd;
static struct datafile file;

static int set_up(void **state)
{
	(void)state;
	fd = memfd_create("stream", 0);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	datafile_close(&file);
	return close(fd);
}

static int64_t offset(void)
{
	return lseek(fd, 0, SEEK_CUR);
}

static void put(uint32_t type, struct text head, struct text rest)
{
	const struct perf_event_header header = {
		type, 0, (uint16_t)(sizeof(header) + head.length + rest.length)
	};

	file_write_all(fd, BYTES_OF(header));
	file_write_all(fd, head);
	file_write_all(fd, rest);
}

/* The second event's samples have more fields, so only their id tells where the time is. */
static struct excerpt put_head(uint64_t first_id, const char *host)
{
	const uint64_t size = PIPED_HEADER_BYTES, feature = FEATURE_HOSTNAME;
	struct excerpt excerpt = { { fd, offset(), 0 }, .until_ns = NEVER_NS };
	struct perf_event_attr event = { .size = sizeof(event),
					 .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME };

	file_write_all(fd, TEXT("PERFILE2"));
	file_write_all(fd, BYTES_OF(size));
	for (uint64_t id = first_id; id < first_id + 2; id++, event.sample_type |= PERF_SAMPLE_IP)
		put(RECORD_ATTR, BYTES_OF(event), BYTES_OF(id));
	put(RECORD_FEATURE, BYTES_OF(feature), text_of(host));
	excerpt.head.end = offset();
	excerpt.records = (struct byte_range){ fd, offset(), offset() };
	return excerpt;
}

/* At each of those times, and of the two events in turn. */
static void put_samples(struct excerpt *excerpt, uint64_t first_id, uint64_t from, uint64_t to)
{
	for (uint64_t time = from; time <= to; time++) {
		const uint64_t head[] = { first_id + time % 2, 0xffff };

		put(PERF_RECORD_SAMPLE, (struct text){ (const char *)head, 8 + time % 2 * 8 },
		    BYTES_OF(time));
	}
	excerpt->records.end = offset();
}

static void assert_times(const struct excerpt *excerpts, size_t count, int64_t from, int64_t to)
{
	FILE *stream = fdopen(memfd_create("perf.data", 0), "w");
	struct record record;
	struct error error;
	char path[32];

	unpipe_write(excerpts, count, stream);
	assert_int_equal(fflush(stream), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(stream));
	datafile_close(&file);
	assert_int_equal(datafile_open(&file, path, &error), 0);
	fclose(stream);
	assert_false(file.piped);
	for (size_t at = 0; datafile_next(&file, &at, &record);)
		if (record.header.type == PERF_RECORD_SAMPLE)
			assert_int_equal(record.time_ns, from++);
	assert_int_equal(from, to + 1);
}

static void the_head_and_later_records_make_a_file(void **state)
{
	struct excerpt excerpt = put_head(7, "web1");

	(void)state;
	assert_times(&excerpt, 1, 1, 0);
	put_samples(&excerpt, 7, 1, 10);
	excerpt.records.start = offset();
	put_samples(&excerpt, 7, 11, 200000);
	assert_times(&excerpt, 1, 11, 200000);
	assert_text_equal(datafile_feature(&file, FEATURE_HOSTNAME), TEXT("web1"));
}

static void a_stream_that_was_never_scanned_is_read_up_to_its_last_whole_record(void **state)
{
	struct excerpt excerpt = put_head(7, "web1");

	(void)state;
	put_samples(&excerpt, 7, 1, 9);
	excerpt.head.end = excerpt.records.start = 0;
	for (int cut = 1; cut < 32; cut++) {
		excerpt.records.end--;
		assert_times(&excerpt, 1, 1, 8);
	}
}

static void two_perfs_that_overlap_give_each_time_once(void **state)
{
	struct excerpt excerpts[2];

	(void)state;
	excerpts[0] = put_head(7, "old");
	put_samples(&excerpts[0], 7, 1, 60);
	excerpts[1] = put_head(40, "new");
	put_samples(&excerpts[1], 40, 30, 90);
	excerpts[0].until_ns = excerpts[1].from_ns = 45;
	assert_times(excerpts, 2, 1, 90);
	assert_int_equal(file.header.attrs.size / file.header.attr_size, 2);
	assert_text_equal(datafile_feature(&file, FEATURE_HOSTNAME), TEXT("new"));
}

static void follow_sample(void *next_ns, const struct record *record)
{
	if (record->header.type == PERF_RECORD_SAMPLE)
		assert_int_equal(record->time_ns, (*(int64_t *)next_ns)++);
}

static void a_stream_that_grows_by_any_steps_gives_each_record_once(void **state)
{
	struct excerpt excerpt = put_head(7, "web1");
	int64_t next_ns = 1, head_end = excerpt.head.end, end;
	struct stream_reader reader = { follow_sample, .context = &next_ns };

	(void)state;
	put_samples(&excerpt, 7, 1, 5000);
	end = excerpt.records.end;
	excerpt.head.end = excerpt.records.start = excerpt.records.end = 0;
	while (excerpt.records.end < end) {
		excerpt.records.end += random_below(100);
		while (stream_reader_next(&reader, &excerpt))
			;
	}
	assert_int_equal(next_ns, 5001);
	assert_int_equal(reader.head_end, head_end);
	assert_int_equal(reader.offset, end);
	stream_reader_free(&reader);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_head_and_later_records_make_a_file),
		TEST(a_stream_that_was_never_scanned_is_read_up_to_its_last_whole_record),
		TEST(two_perfs_that_overlap_give_each_time_once),
		TEST(a_stream_that_grows_by_any_steps_gives_each_record_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
