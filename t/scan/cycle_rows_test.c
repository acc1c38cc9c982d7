/*
 * The times of a thread's cycles, from the scanner's table to the message in a profile.
 */
#include "scan/cycle_rows.h"

#include <sys/mman.h>

#include "../helpers/unit.h"
#include "worker/cycle_news.h"

#define START_NS (100 * SECOND_NS)

static struct cycle_rows rows;
static struct job job;
static struct buffer lines;

static int set_up(void **state)
{
	struct error error;

	(void)state;
	rows = (struct cycle_rows){ 0 };
	job.cycles_fd = memfd_create("cycles", MFD_CLOEXEC);
	return cycle_rows_open(&rows, job.cycles_fd, &error);
}

static int tear_down(void **state)
{
	(void)state;
	buffer_free(&lines);
	munmap(rows.all, CYCLE_TABLE_ROWS * sizeof(*rows.all));
	return close(job.cycles_fd);
}

static struct cycle_row *take_row(int tid)
{
	return cycle_rows_take(&rows, &(struct suspect){ .tid = tid }, START_NS);
}

static void add_cycle(struct cycle_row *row, int64_t at_ms, int64_t ns)
{
	const int64_t start_ns = START_NS + at_ms * MILLISECOND_NS;

	cycle_row_add(row, &(struct cycle){ start_ns, start_ns + ns,
					    .facts.deadline_ns = MILLISECOND_NS });
}

/* The rest of the lines, from the first "cycle times:" on; or "". */
static const char *written_times(void)
{
	cycle_news_write(&job, &lines);
	return strstr(buffer_string(&lines), "cycle times:") ?: "";
}

static void each_slot_has_its_count_mean_and_longest(void **state)
{
	struct cycle_row *row = take_row(7);

	(void)state;
	add_cycle(row, 0, 1024);
	add_cycle(row, 0, 1100);
	add_cycle(row, 2, 5000);
	assert_string_equal(
		written_times(),
		"cycle times: tid=7 slot_ns=1000000 slots=2:1062:1100,0:0:0,1:5000:5000 "
		"histogram=2:1024:1152,1:4608:5120\n");
}

static void a_million_cycles_fit_and_the_longest_keeps_its_place(void **state)
{
	struct cycle_row *row = take_row(7);
	int64_t cycles = 0;

	(void)state;
	for (int ms = 0; ms < 1000000; ms++)
		add_cycle(row, ms, ms == 20000 ? 900000 : 1000);
	assert_int_equal(row->slot_ns, 8192 * MILLISECOND_NS);
	for (size_t i = 0; i < CYCLE_SLOTS; i++) {
		cycles += row->slots[i].cycles;
		assert_int_equal(row->slots[i].longest_ns == 900000, i == 20000 / 8192);
	}
	assert_int_equal(cycles, 1000000);
	assert_true(strlen(written_times()) < 4096);
}

static void a_row_that_is_used_again_has_no_times(void **state)
{
	struct cycle_row *row = take_row(7);

	(void)state;
	add_cycle(row, 5000, 1000);
	cycle_rows_leave(&rows, row, false);
	assert_ptr_equal(take_row(8), row);
	assert_string_equal(written_times(), "");
	assert_int_equal(row->slots[5000 / 64].cycles, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(each_slot_has_its_count_mean_and_longest, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(
			a_million_cycles_fit_and_the_longest_keeps_its_place, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_row_that_is_used_again_has_no_times, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
