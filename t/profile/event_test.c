/*
 * The names of events.
 */
#include "../helpers/unit.h"
#include "profile/event.h"

static void spellings_of_one_event_have_one_name(void **state)
{
	static const char *const cases[][2] = {
		{ "cycles:uppp", "cycles" },
		{ "cpu_core/cycles/", "cycles" },
		{ "cpu_atom/cycles/P", "cycles" },
		{ "cpu_atom/cycles:Pu/", "cycles" },
		{ "cpu/cycles,period=9/", "cycles" },
		{ "armv8_cortex_a53/cycles/", "cycles" },
		{ "cpu-clock/overwrite/", "cpu-clock" },
		{ "cpu-clock/freq=99/u", "cpu-clock" },
		{ "cpu_core/event=0x3c,umask=1/", "event=0x3c,umask=1" },
		{ "sched:sched_switch", "sched:sched_switch" },
		{ "msr/tsc/u", "msr/tsc" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_text_equal(event_plain_name(text_of(cases[i][0])), text_of(cases[i][1]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spellings_of_one_event_have_one_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
