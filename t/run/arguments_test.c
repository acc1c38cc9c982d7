/*
 * The arguments of a run's processes, read from /proc.
 */
#include "run/arguments.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../helpers/unit.h"
#include "sys/clock.h"

static struct arguments arguments;
static struct thread child;

/* Looks at least once at this process and its child, which is known to have become cat. */
static int set_up(void **state)
{
	char pid[16], byte = 'x';
	int in[2], out[2];
	struct error error;

	(void)state;
	assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
	child.start_ns = clock_now_ns();
	child.pid = child.tid = fork();
	if (!child.pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execlp("cat", "cat", "-u", "-", NULL);
		_exit(1);
	}
	close(out[1]);
	assert_int_equal(write(in[1], &byte, 1), 1);
	assert_int_equal(read(out[0], &byte, 1), 1);
	snprintf(pid, sizeof(pid), "%d", getpid());
	assert_int_equal(arguments_start(&arguments, text_of(pid), &error), 0);
	arguments_stop(&arguments);
	close(in[1]);
	waitpid(child.pid, NULL, 0);
	child.end_ns = clock_now_ns();
	return close(in[0]) | close(out[0]);
}

static int tear_down(void **state)
{
	(void)state;
	arguments_free(&arguments);
	return 0;
}

static void a_descendant_has_its_arguments_and_an_ancestor_has_none(void **state)
{
	const struct thread parent = { getppid(), getppid(), .end_ns = child.end_ns };

	(void)state;
	assert_string_equal(arguments_of(&arguments, &child), "cat -u -");
	assert_null(arguments_of(&arguments, &parent));
}

static void those_of_an_earlier_process_or_program_are_not_given(void **state)
{
	struct thread later = child;

	(void)state;
	later.start_ns = later.end_ns = child.end_ns + SECOND_NS;
	assert_null(arguments_of(&arguments, &later));
	arguments_add_exec(&arguments, &(struct thread_exec){ child.pid, .time_ns = child.end_ns });
	assert_null(arguments_of(&arguments, &child));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_descendant_has_its_arguments_and_an_ancestor_has_none),
		cmocka_unit_test(those_of_an_earlier_process_or_program_are_not_given),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down) != 0;
}
