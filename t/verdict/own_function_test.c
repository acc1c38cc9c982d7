/*
 * Which frame of a stack a verdict names.
 */
#include "profile/frame.h"
#include "verdict/code_tally.h"

#include "../helpers/unit.h"

static void the_caller_of_a_library_or_of_its_stub_is_named(void **state)
{
	const struct frame leaves[] = {
		{ TEXT("/lib/libc.so.6"), TEXT("clock_gettime"), .kind = FRAME_USER },
		{ TEXT("/bin/robot"), TEXT("clock_gettime@plt"), .kind = FRAME_USER },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(leaves); i++) {
		const struct frame frames[] = {
			leaves[i],
			{ TEXT("/bin/robot"), TEXT("plan"), .kind = FRAME_USER },
			{ TEXT("/bin/robot"), TEXT("main"), .kind = FRAME_USER },
		};
		const struct sample sample = { .frames = frames, .depth = COUNT_OF(frames) };

		assert_int_equal(code_tally_telling_frame(&sample), 1);
		assert_true(text_is(sample_own_function(&sample), "plan"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_caller_of_a_library_or_of_its_stub_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
