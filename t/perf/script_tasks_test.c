/*
 * The mappings of processes, and the bound on their memory.
 */
#include "../helpers/unit.h"
#include "perf/script/tasks.h"
#include "sys/memory.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mapping_replaces_what_it_covers),
		cmocka_unit_test(a_quiet_process_outlives_a_million_that_exit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
