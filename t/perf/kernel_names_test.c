/*
 * Which module a kernel frame belongs to. t/vm/names.bats has the modules of real kernels.
 */
#include "perf/names/kernel.h"

#include "../helpers/unit.h"

#define MODULES 0xffffffffc0000000

static void add_module(struct recording_facts *facts, const char *name, uint64_t offset,
		       uint64_t length)
{
	*MEMORY_PUSH(facts->mappings, facts->mapping_count, facts->mapping_capacity) =
		(struct recorded_mapping){ .head = { .start = MODULES + offset, .length = length },
					   .path = text_of(name),
					   .of_kernel = true };
}

static void assert_module_at(struct kernel_check *check, uint64_t offset, const char *name)
{
	struct frame frame = { text_of(name), .kind = FRAME_MODULE, .address = MODULES + offset };

	kernel_check_frame(check, &frame);
	assert_string_equal(frame.build->path, name);
}

static void a_module_ends_where_the_next_begins(void **state)
{
	struct recording_facts facts = { 0 };
	struct symbols symbols = { 0 };
	struct kernel_check check = { &facts, .symbols = &symbols };

	(void)state;
	add_module(&facts, "[journal]", 0x1000, 0x9000);
	add_module(&facts, "[checksum]", 0x8000, 0x1000);
	add_module(&facts, "[filesystem]", 0x4000, 0x9000);
	kernel_check_begin(&check);
	assert_module_at(&check, 0x3fff, "[journal]");
	assert_module_at(&check, 0x4000, "[filesystem]");
	assert_module_at(&check, 0x8010, "[checksum]");
	kernel_check_free(&check);
	symbols_free(&symbols);
	free(facts.mappings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_module_ends_where_the_next_begins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
