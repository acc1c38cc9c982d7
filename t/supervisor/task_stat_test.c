/*
 * A thread's stat and cgroup files.
 */
#include "supervisor/detect/task_stat.h"

#include "../helpers/unit.h"

#define AFTER_NAME                                                                                 \
	" R 41 1 1 0 -1 4194560 0 0 0 0 5 0 0 0 -51 0 3 0 99 0 0 18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 17 6 50 2 0 0 0\n"

static void no_name_is_mistaken_for_a_field(void **state)
{
	(void)state;
	for (int round = 0; round < 5000; round++) {
		char name[16] = ") S 1 (";
		struct buffer line = { 0 };
		struct task_stat task;

		if (round)
			random_string(name, sizeof(name));
		buffer_printf(&line, "42 (%s)" AFTER_NAME, name);
		assert_true(task_stat_parse(buffer_text(&line), &task));
		assert_string_equal(task.name, name);
		assert_int_equal(task.state, 'R');
		assert_int_equal(task.parent, 41);
		assert_int_equal(task.cpu, 6);
		assert_int_equal(task.priority, 50);
		assert_int_equal(task.policy, POLICY_RR);
		buffer_free(&line);
	}
}

static void a_line_without_a_name_or_a_state_is_refused(void **state)
{
	static const char *const lines[] = { "", "42", "42 (x", "42 (x)", "42 ) x (" };
	struct task_stat task;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		assert_false(task_stat_parse(text_of(lines[i]), &task));
}

static void any_cgroup_says_more_than_the_root(void **state)
{
	char cgroup[CGROUP_BYTES] = "";

	(void)state;
	task_stat_parse_cgroup(TEXT("2:pids:/\n1:cpu:/a:b\n0::/\n"), cgroup);
	assert_string_equal(cgroup, "/a:b");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_name_is_mistaken_for_a_field),
		cmocka_unit_test(a_line_without_a_name_or_a_state_is_refused),
		cmocka_unit_test(any_cgroup_says_more_than_the_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
