/*
 * The mappings of processes, and the bound on their memory.
 */
#include "../helpers/unit.h"
#include "perf/script/tasks.h"
#include "sys/buffer.h"
#include "ui/log.h"

#define ROUNDS 300

static uint64_t offset_in(struct tasks *tasks, int pid, uint64_t address)
{
	struct frame frame = { .path = TEXT("/a"), .address = address };
	struct sample sample = { .pid = pid, .tid = pid, .frames = &frame, .depth = 1 };

	tasks_complete(tasks, &sample, &frame, true);
	return frame.address;
}

static void a_mapping_replaces_what_it_covers(void **state)
{
	(void)state;
	for (unsigned round = 0; round < ROUNDS; round++) {
		struct tasks tasks = { 0 };
		uint64_t model[64];

		seed = round;
		for (size_t address = 0; address < COUNT_OF(model); address++)
			model[address] = address;
		for (int i = 0; i < 12; i++) {
			struct mapping mapping = { random_below(48), 1 + random_below(16),
						   1000 + random_below(1000) };

			tasks_map(&tasks, 1, mapping, TEXT("/a"));
			for (uint64_t at = 0; at < mapping.length; at++)
				model[mapping.start + at] = mapping.offset + at;
			for (size_t address = 0; address < COUNT_OF(model); address++)
				assert_int_equal(offset_in(&tasks, 1, address), model[address]);
		}
		tasks_free(&tasks);
	}
}

static void a_quiet_process_outlives_a_million_that_exit(void **state)
{
	struct tasks tasks = { 0 };

	(void)state;
	tasks_map(&tasks, 1, (struct mapping){ 0x5000, 0x1000, 0 }, TEXT("/a"));
	tasks_map(&tasks, 2, (struct mapping){ 0x7000, 0x1000, 0 }, TEXT("/a"));
	for (int pid = 3; pid < 1000000; pid++) {
		struct task_event event = { TASK_FORK, 1, 0, pid, pid, 2, 2, TEXT("") };

		tasks_follow(&tasks, &event, TEXT("sh"));
		assert_int_equal(offset_in(&tasks, pid, 0x7010), 0x10);
		event.kind = TASK_EXIT;
		tasks_follow(&tasks, &event, TEXT("sh"));
	}
	assert_true(tasks.by_tid.count < 100000);
	assert_int_equal(offset_in(&tasks, 1, 0x5010), 0x10);
	tasks_free(&tasks);
}

static struct buffer logged;

static void keep_log(enum log_level level, struct text line)
{
	(void)level;
	buffer_append(&logged, line);
}

/* Returns whether the first of them still gives its name to its threads. */
static bool start_processes(struct tasks *tasks, int count)
{
	struct sample sample = { .pid = 1, .tid = count + 1, .thread = TEXT("thread") };

	for (int pid = 1; pid <= count; pid++)
		tasks_follow(tasks,
			     &(struct task_event){ TASK_EXEC, 1, 0, pid, pid, .name = TEXT("app") },
			     TEXT(""));
	tasks_complete(tasks, &sample, NULL, true);
	logged.length = 0;
	log_redirect(keep_log);
	tasks_warn(tasks, "input");
	return text_is(sample.comm, "app");
}

static void live_tasks_keep_their_names_up_to_a_limit_that_is_told(void **state)
{
	struct tasks tasks = { 0 };

	(void)state;
	assert_true(start_processes(&tasks, 400000));
	assert_int_equal(logged.length, 0);
	assert_false(start_processes(&tasks, 600000));
	assert_non_null(strstr(buffer_string(&logged), "were forgotten"));
	tasks_free(&tasks);
}

static void mappings_past_the_limit_are_told(void **state)
{
	struct tasks tasks = { 0 };

	(void)state;
	for (uint64_t page = 0; page < 16384 + 3; page++)
		tasks_map(&tasks, 2, (struct mapping){ page << 13, 4096, 0 }, TEXT("/a"));
	start_processes(&tasks, 1);
	assert_non_null(strstr(buffer_string(&logged), "so 3 were left out"));
	tasks_free(&tasks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_what_it_covers),
		cmocka_unit_test(a_quiet_process_outlives_a_million_that_exit),
		cmocka_unit_test(live_tasks_keep_their_names_up_to_a_limit_that_is_told),
		cmocka_unit_test(mappings_past_the_limit_are_told),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
