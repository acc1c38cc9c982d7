/*
 * A waiting perf's stream, on a clock that the test drives. In place of perf a child only waits:
 * the test writes its records, and reads its commands.
 */
#include "supervisor/record/scanning.h"

#include <fcntl.h>
#include <unistd.h>

#include "sys/files.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS
#define PAGE INT64_C(65536)

static struct stream streams[JOB_PERFS];
static struct stream *const stream = streams;
static struct wakeups wakeups;
static int64_t now_ns;

static int wait_for_end_of_input(void *context)
{
	char byte;

	(void)context;
	return (int)read(STDIN_FILENO, &byte, 1);
}

static int set_up(void **state)
{
	struct error error;

	(void)state;

	/* Far ahead of the real clock, by which a perf is given up. */
	now_ns = clock_now_ns() + 1000 * MINUTE_NS;
	for (int i = 0; i < JOB_PERFS; i++)
		assert_int_equal(stream_open(&streams[i], &error), 0);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	for (int i = 0; i < JOB_PERFS; i++)
		stream_close(&streams[i]);
	return 0;
}

static struct stream_part *pass(int64_t length_ns)
{
	now_ns += length_ns;
	wakeups_clear(&wakeups);
	return stream_poll(stream, now_ns, &wakeups);
}

static const char *take_commands(const struct stream_part *part)
{
	static char commands[256];
	int fd = part->perf.control.command_fds[0];
	ssize_t got;

	fcntl(fd, F_SETFL, O_NONBLOCK);
	got = read(fd, commands, sizeof(commands) - 1);
	commands[MAX(got, 0)] = '\0';
	return commands;
}

/* A page of ones, which the scanner has read. */
static void record_page(struct stream_part *part)
{
	static char ones[PAGE];

	memset(ones, 1, sizeof(ones));
	file_write_all(part->whole.records.fd, (struct text){ ones, sizeof(ones) });
	assert_null(pass(SECOND_NS));
	stream_note_read(part, part->whole.head.start + PAGE,
			 (struct stream_mark){ now_ns, part->whole.records.end }, 0);
}

/* It has yet to read its first command. */
static struct stream_part *start_perf(void)
{
	const struct child_plan plan = { .in_child = wait_for_end_of_input,
					 .in.kind = CHILD_PIPE,
					 .close_others = true };
	struct stream_part *part = stream_add_part(stream, &(struct trace_detail){ 0 });
	struct error error;

	part->perf =
		(struct perf_session){ .tied = true, .streams = true, .deadline_ns = NEVER_NS };
	assert_int_equal(control_open(&part->perf.control, &error), 0);
	assert_int_equal(child_start(&part->perf.child, &plan, &error), 0);
	control_wake(&part->perf.control);
	assert_null(pass(0));
	return part;
}

/* With its head, of one page. */
static struct stream_part *run_perf(void)
{
	struct stream_part *part = start_perf();

	take_commands(part);
	assert_null(pass(0));
	record_page(part);
	return part;
}

static void await_end(struct stream_part *part)
{
	child_wait(&part->perf.child, NEVER_NS);
}

/* As "x..xx", with a dot for each page that was discarded. */
static const char *pages_left(const struct job *jobs)
{
	static char pages[32];
	struct scanning scanning = { 0 };
	size_t count = 0;

	scanning_discard(&scanning, streams, jobs);
	for (char byte; pread(stream->fds[0], &byte, 1, (off_t)count * PAGE) == 1;)
		pages[count++] = byte ? 'x' : '.';
	pages[count] = '\0';
	return pages;
}

static void a_time_is_covered_once_perf_has_read_both_commands(void **state)
{
	struct stream_part *part = run_perf();
	int64_t wanted_ns = now_ns;

	(void)state;
	stream_flush(stream, now_ns);
	pass(30 * MS);
	stream_flush(stream, now_ns);
	assert_false(stream_covers(stream, wanted_ns));
	assert_int_equal(stream_lag_ns(stream, now_ns), 30 * MS);
	assert_int_equal(part->perf.deadline_ns, wanted_ns + PERF_TIMEOUT_NS);
	assert_string_equal(take_commands(part), "wake\nwake\n");
	pass(0);
	assert_true(stream_covers(stream, wanted_ns));
	assert_false(stream_covers(stream, wanted_ns + 1));
	assert_int_equal(stream_lag_ns(stream, now_ns), 0);
	assert_int_equal(part->perf.deadline_ns, NEVER_NS);
}

static void a_perf_that_is_too_busy_for_commands_is_covered_by_its_rounds(void **state)
{
	struct stream_part *part = run_perf();

	(void)state;
	stream_flush(stream, now_ns);
	pass(9 * SECOND_NS);
	stream_note_read(part, 0, (struct stream_mark){ 0 }, now_ns - MS);
	assert_true(stream_covers(stream, now_ns - MS));
	assert_int_equal(stream_lag_ns(stream, now_ns), MS);
	assert_int_equal(part->perf.deadline_ns, now_ns - MS + PERF_TIMEOUT_NS);
}

static void an_excerpt_begins_at_the_last_mark_before_its_time(void **state)
{
	struct stream_part *part = run_perf();
	struct excerpt excerpts[MOST_EXCERPTS];

	(void)state;
	for (int i = 0; i < 4; i++)
		record_page(part);
	assert_int_equal(stream_since(stream, now_ns - SECOND_NS + 1, excerpts), 1);
	assert_int_equal(excerpts->head.end, PAGE);
	assert_int_equal(excerpts->records.start, 4 * PAGE);
	assert_int_equal(excerpts->records.end, 5 * PAGE);
	stream_since(stream, now_ns - SECOND_NS, excerpts);
	assert_int_equal(excerpts->records.start, 3 * PAGE);
	stream_since(stream, 0, excerpts);
	assert_int_equal(excerpts->records.start, PAGE);
}

static void old_records_are_discarded_unless_a_job_has_them(void **state)
{
	static struct job job = { .is_streamed = true };
	struct stream_part *part = run_perf();

	(void)state;
	for (int i = 0; i < 3; i++)
		record_page(part);
	job.file_counts[0] = stream_since(stream, now_ns - 2 * SECOND_NS + 1, job.excerpts[0]);
	for (int i = 0; i < 4; i++)
		record_page(part);
	assert_string_equal(pages_left(&job), "xxxxxxxx");
	stream_forget(stream, now_ns - 2 * SECOND_NS + 1, INT64_MAX);
	assert_string_equal(pages_left(&job), "x.xx..xx");
	assert_string_equal(pages_left(NULL), "x.....xx");
	stream_forget(stream, 0, PAGE);
	assert_string_equal(pages_left(NULL), "x......x");
}

static void the_tasks_are_kept_whole(void **state)
{
	struct stream_part *part = start_perf();

	(void)state;
	part->is_kept_whole = true;
	take_commands(part);
	for (int i = 0; i < 4; i++)
		record_page(part);
	stream_forget(stream, now_ns, INT64_MAX);
	assert_string_equal(pages_left(NULL), "xxxx");
}

static void a_new_perf_takes_over_without_a_hole_and_only_once_it_records(void **state)
{
	struct stream_part *old = run_perf(), *new = start_perf();
	struct excerpt excerpts[MOST_EXCERPTS];
	int64_t handover_ns;

	(void)state;
	pass(SECOND_NS);
	assert_ptr_equal(stream_current(stream), old);
	assert_int_equal(old->perf.phase, PERF_RUNNING);
	assert_false(stream_can_grow(stream));
	take_commands(new);
	pass(MS);
	handover_ns = now_ns;
	assert_ptr_equal(stream_current(stream), new);
	assert_int_equal(stream_since(stream, handover_ns - 1, excerpts), 2);
	assert_int_equal(excerpts[0].until_ns, handover_ns);
	assert_int_equal(excerpts[1].from_ns, handover_ns);
	assert_int_not_equal(excerpts[0].records.fd, excerpts[1].records.fd);

	await_end(old);
	assert_null(pass(0));
	assert_true(stream_covers(stream, handover_ns - 1));
	assert_true(stream_can_grow(stream));
	stream_forget(stream, handover_ns, INT64_MAX);
	assert_string_equal(pages_left(NULL), "x");
	stream_forget(stream, handover_ns + 1, INT64_MAX);
	assert_string_equal(pages_left(NULL), ".");
}

static void a_perf_that_replaces_an_enabled_one_takes_over_once_it_is_enabled(void **state)
{
	struct stream_part *old = run_perf(), *new;

	(void)state;
	stream_enable(stream, true);
	assert_string_equal(take_commands(old), "enable\n");
	new = start_perf();
	take_commands(new);
	pass(MS);
	assert_string_equal(take_commands(new), "enable\n");
	assert_ptr_equal(stream_current(stream), old);
	file_write_all(new->perf.control.ack_fds[1], TEXT("ack\n"));
	pass(MS);
	assert_ptr_equal(stream_current(stream), new);
}

static void a_continuous_perf_counts_from_when_all_but_its_dummy_is_enabled(void **state)
{
	struct excerpt excerpts[MOST_EXCERPTS];
	struct stream_part *part;

	(void)state;
	stream->is_continuous = true;
	args_add(&stream->events, "one", "other");
	part = start_perf();
	take_commands(part);
	pass(MS);
	assert_string_equal(take_commands(part), "disable\nenable one\nenable other\n");
	file_write_all(part->perf.control.ack_fds[1], TEXT("ack\nack\n"));
	pass(MS);
	assert_null(stream_current(stream));
	file_write_all(part->perf.control.ack_fds[1], TEXT("ack\n"));
	pass(MS);
	assert_int_equal(stream_since(stream, 0, excerpts), 1);
	assert_int_equal(excerpts->from_ns, now_ns);
}

static void a_perf_that_ends_unasked_is_reported(void **state)
{
	struct stream_part *part = run_perf();

	(void)state;
	file_close(&part->perf.child.in_fd);
	await_end(part);
	assert_ptr_equal(pass(0), part);
	stream_halt(stream);
	assert_true(stream_is_gone(stream));
	stream_empty(stream);
	assert_int_equal(stream_file(stream, 0).end, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_time_is_covered_once_perf_has_read_both_commands),
		TEST(a_perf_that_is_too_busy_for_commands_is_covered_by_its_rounds),
		TEST(an_excerpt_begins_at_the_last_mark_before_its_time),
		TEST(old_records_are_discarded_unless_a_job_has_them),
		TEST(the_tasks_are_kept_whole),
		TEST(a_new_perf_takes_over_without_a_hole_and_only_once_it_records),
		TEST(a_perf_that_replaces_an_enabled_one_takes_over_once_it_is_enabled),
		TEST(a_continuous_perf_counts_from_when_all_but_its_dummy_is_enabled),
		TEST(a_perf_that_ends_unasked_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
