/*
 * Cutting top's recording, on a clock that the test drives. In place of perf a child
 * reports the signals that it gets, and the test says what perf would say.
 */
#include "top/segments.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/workspace.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS
#define MIB ((off_t)1 << 20)

static struct workspace workspace;
static struct segments segments;
static struct wakeups wakeups;
static int64_t now_ns;
static int cuts;

/* Since the last call. Of two pending signals the lower is delivered first. */
static int signals_sent(void)
{
	int count = 0;

	child_signal(&segments.perf.child, SIGWINCH);
	for (char byte; read(segments.perf.child.out_fd, &byte, 1) == 1 && byte == '!';)
		count++;
	return count;
}

/* Writes "!" for a SIGUSR2, and "." for a SIGWINCH and when it is ready. */
static int echo_signals(void *context)
{
	sigset_t signals;

	(void)context;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	sigaddset(&signals, SIGWINCH);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	file_write_all(STDOUT_FILENO, TEXT("."));
	for (int number; sigwait(&signals, &number) == 0;)
		file_write_all(STDOUT_FILENO, number == SIGUSR2 ? TEXT("!") : TEXT("."));
	return 1;
}

static void grow_to(off_t bytes)
{
	assert_int_equal(truncate(segments.path, bytes), 0);
}

static void begin_file(void)
{
	fclose(fopen(segments.path, "w"));
	grow_to(1000);
}

static int set_up(void **state)
{
	const struct child_plan plan = { .in_child = echo_signals, .out.kind = CHILD_PIPE };
	struct error error;
	char byte;

	(void)state;
	segments = (struct segments){ 0 };
	segments_init(&segments);
	assert_int_equal(workspace_create(&workspace, &error), 0);
	snprintf(segments.path, sizeof(segments.path), "%s/data", workspace_directory(&workspace));
	begin_file();
	assert_int_equal(child_start(&segments.perf.child, &plan, &error), 0);
	assert_int_equal(read(segments.perf.child.out_fd, &byte, 1), 1);

	/* Far ahead of the real clock, by which a perf is given up. */
	segments.perf.ready_ns = now_ns = clock_now_ns() + 1000 * MINUTE_NS;
	segments.perf.deadline_ns = NEVER_NS;
	cuts = 0;
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	segments_halt(&segments);
	segments_free(&segments);
	workspace_remove(&workspace);
	return 0;
}

static void pass(int64_t length_ns)
{
	now_ns += length_ns;
	wakeups_clear(&wakeups);
	assert_true(segments_poll(&segments, now_ns, &wakeups));
}

static bool cover(int64_t until_ns)
{
	return segments_cover(&segments, until_ns, now_ns, &wakeups);
}

static const char *path_of_cut(int number)
{
	static char path[PATH_MAX + 16];

	snprintf(path, sizeof(path), "%s.%d", segments.path, number);
	return path;
}

static void say(const char *words, const char *path)
{
	struct child *child = &segments.perf.child;

	snprintf(child->last_words, sizeof(child->last_words), "[ perf record: %s%.999s ]\n", words,
		 path);
	pass(0);
}

static void begin_cut(void)
{
	say("dump data: Woken up 1 times", "");
}

static void end_cut(void)
{
	assert_int_equal(rename(segments.path, path_of_cut(++cuts)), 0);
	begin_file();
	say("Dump ", path_of_cut(cuts));
}

static void cut(void)
{
	assert_false(cover(now_ns));
	begin_cut();
	end_cut();
}

static void a_time_is_covered_once_perf_has_closed_the_file(void **state)
{
	int64_t wanted_ns = now_ns;
	uint64_t taken = 0;

	(void)state;
	assert_false(cover(wanted_ns));
	assert_int_equal(signals_sent(), 1);
	assert_false(cover(wanted_ns));
	begin_cut();
	assert_false(cover(wanted_ns));
	assert_int_equal(signals_sent(), 0);
	assert_null(segments_next(&segments, &taken));
	end_cut();
	assert_true(cover(wanted_ns));
	assert_string_equal(segments_next(&segments, &taken), path_of_cut(1));
	assert_null(segments_next(&segments, &taken));
	assert_int_equal(segments.perf.deadline_ns, NEVER_NS);
}

static void a_cut_under_way_does_not_cover_a_later_time(void **state)
{
	(void)state;
	cover(now_ns);
	begin_cut();
	assert_int_equal(signals_sent(), 1);
	pass(MS);
	assert_false(cover(now_ns));
	assert_int_equal(signals_sent(), 1);
	end_cut();
	assert_false(cover(now_ns));
	begin_cut();
	end_cut();
	assert_true(cover(now_ns));
}

static void the_signal_is_repeated_until_perf_answers_and_it_has_ten_seconds(void **state)
{
	(void)state;
	cover(now_ns);
	assert_int_equal(segments.perf.deadline_ns, now_ns + 10 * SECOND_NS);
	assert_int_equal(signals_sent(), 1);
	pass(99 * MS);
	assert_int_equal(signals_sent(), 0);
	assert_int_equal(wakeups.deadline_ns, now_ns + MS);
	pass(MS);
	assert_int_equal(signals_sent(), 1);
	begin_cut();
	pass(SECOND_NS);
	assert_int_equal(signals_sent(), 0);
}

static void a_file_is_cut_when_it_has_grown_by_8_mib(void **state)
{
	(void)state;
	pass(0);
	grow_to(1000 + 8 * MIB);
	pass(SECOND_NS);
	assert_int_equal(signals_sent(), 0);
	grow_to(1001 + 8 * MIB);
	pass(SECOND_NS);
	assert_int_equal(signals_sent(), 1);
}

static void a_file_that_starts_larger_may_double(void **state)
{
	(void)state;
	grow_to(20 * MIB);
	pass(0);
	grow_to(40 * MIB);
	pass(SECOND_NS);
	assert_int_equal(signals_sent(), 0);
	grow_to(40 * MIB + 1);
	pass(SECOND_NS);
	assert_int_equal(signals_sent(), 1);
}

static void files_that_end_too_early_are_removed(void **state)
{
	uint64_t taken = 0;

	(void)state;
	cut();
	pass(MS);
	cut();
	segments_prune(&segments, now_ns);
	assert_int_equal(access(path_of_cut(1), F_OK), -1);
	assert_int_equal(access(path_of_cut(2), F_OK), 0);
	assert_string_equal(segments_next(&segments, &taken), path_of_cut(2));
}

static void a_reader_that_keeps_up_gets_every_file_though_only_32_are_kept(void **state)
{
	uint64_t taken = 0, late = 0;

	(void)state;
	for (int i = 1; i <= 40; i++) {
		pass(MS);
		cut();
		assert_string_equal(segments_next(&segments, &taken), path_of_cut(i));
	}
	assert_int_equal(access(path_of_cut(8), F_OK), -1);
	assert_string_equal(segments_next(&segments, &late), path_of_cut(9));
}

static void a_path_that_is_not_ours_is_no_segment(void **state)
{
	uint64_t taken = 0;

	(void)state;
	say("Dump ", "/elsewhere/data.1");
	assert_null(segments_next(&segments, &taken));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_time_is_covered_once_perf_has_closed_the_file),
		TEST(a_cut_under_way_does_not_cover_a_later_time),
		TEST(the_signal_is_repeated_until_perf_answers_and_it_has_ten_seconds),
		TEST(a_file_is_cut_when_it_has_grown_by_8_mib),
		TEST(a_file_that_starts_larger_may_double),
		TEST(files_that_end_too_early_are_removed),
		TEST(a_reader_that_keeps_up_gets_every_file_though_only_32_are_kept),
		TEST(a_path_that_is_not_ours_is_no_segment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
