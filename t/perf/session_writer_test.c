/*
 * Both ways of writing a session, with a shell script in place of perf script.
 */
#include <fcntl.h>

#include "../helpers/unit.h"
#include "perf/session_writer.h"
#include "sys/files.h"
#include "sys/workspace.h"

#define PRINT_SAMPLES                                                                              \
	"echo 'hog 7/7 [001] 5.000000001: 1000 cpu-clock: 4010 spin (/bin/hog)'\n"                 \
	"echo 'hog 7/7 [001] 5.000000002: 1000 cpu-clock: 4020 burn (/bin/hog)'\n"
#define FAIL "echo damaged >&2; exit 1\n"
#define BEFORE "# 2026-01-01 00:00:00: before\n"
#define AFTER "# 2026-01-01 00:00:00: after\n"

#define assert_in_order(string, ...) assert_all(string, (const char *const[]){ __VA_ARGS__, NULL })

static struct workspace workspace;
static struct session session;
static struct symbols symbols;
static struct session_writer writer;
static struct script_plan script = { .data_path = "/dev/null" };
static struct buffer written;
static struct error error;
static char *path, *perf;

static int add_row(void *state, const struct sample *sample, struct error *failure)
{
	return session_writer_add(state, sample, failure);
}

static const struct sink sink = { .sample = add_row, .state = &writer };

static int set_up(void **state)
{
	(void)state;
	assert_int_equal(workspace_create(&workspace, &error), 0);
	path = memory_format("%s/out", workspace.path);
	script.perf = perf = memory_format("%s/perf", workspace.path);
	session_init_here(&session, SESSION_ONESHOT);
	session_writer_init(&writer, &session, &symbols, 0);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	session_writer_free(&writer);
	session_free(&session);
	buffer_free(&written);
	workspace_remove(&workspace);
	free(path);
	free(perf);
	return 0;
}

static void make_perf(const char *commands)
{
	int fd = file_open_output(perf, O_EXCL, S_IRWXU, &error);

	assert_true(dprintf(fd, "#!/bin/sh\n%s", commands) > 0);
	file_close(&fd);
}

static void assert_all(const char *string, const char *const *pieces)
{
	for (; *pieces; pieces++) {
		const char *found = strstr(string, *pieces);

		if (found)
			string = found + strlen(*pieces);
		else
			fail_msg("no '%s' in: %s", *pieces, string);
	}
	assert_string_equal(string, "");
}

static int spool(void)
{
	assert_int_equal(session_writer_begin_spool(&writer, path, &error), 0);
	return session_writer_end_spool(
		&writer, session_writer_read(&writer, &script, &sink, &error), &error);
}

static const char *assemble(const struct error *failure)
{
	struct text parts[SESSION_PARTS];

	if (failure)
		session.failure = text_duplicate(text_of(failure->message));
	session_writer_assemble(&writer, TEXT(BEFORE), TEXT(AFTER), session.date.string, parts);
	for (int i = 0; i < SESSION_PARTS; i++)
		buffer_append(&written, parts[i]);
	return buffer_string(&written);
}

static void a_streamed_session_keeps_its_rows_and_notes_a_failure(void **state)
{
	int result;

	(void)state;
	make_perf(PRINT_SAMPLES FAIL);
	session_writer_begin(&writer, file_create(path, &error), path);
	session_writer_add_messages(&writer, TEXT(BEFORE));
	result = session_writer_read(&writer, &script, &sink, &error);
	assert_int_equal(session_writer_end(&writer, result, &error), -1);
	assert_int_equal(session.samples, 2);
	assert_int_equal(file_load(path, 1 << 20, &written, &error), 0);
	assert_in_order(buffer_string(&written), "host=", (BEFORE "$ "), ";spin\n", ";burn\n",
			"damaged", "done\n");
}

static void a_spooled_session_has_a_head_made_after_its_rows(void **state)
{
	(void)state;
	make_perf(PRINT_SAMPLES);
	assert_int_equal(spool(), 0);
	session.command = memory_format("saw%d", (int)session.samples);
	assert_in_order(assemble(NULL), "command=saw2", (BEFORE "$ "), ";spin\n", (";burn\n" AFTER),
			"done\n");
	assert_null(session.failure);
}

static void a_spooled_session_keeps_the_rows_before_a_failure(void **state)
{
	(void)state;
	make_perf(PRINT_SAMPLES FAIL);
	assert_int_equal(spool(), -1);
	assert_in_order(assemble(&error), (BEFORE "$ "), (";burn\n" AFTER), "damaged", "done\n");
}

static void a_session_without_a_recording_has_only_messages(void **state)
{
	(void)state;
	error_set(&error, "no recording");
	assert_in_order(assemble(&error), "host=", (BEFORE AFTER), "no recording", "done\n");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_streamed_session_keeps_its_rows_and_notes_a_failure),
		TEST(a_spooled_session_has_a_head_made_after_its_rows),
		TEST(a_spooled_session_keeps_the_rows_before_a_failure),
		TEST(a_session_without_a_recording_has_only_messages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
