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

static void a_list_has_a_first_event_and_may_have_others(void **state)
{
	static const struct {
		const char *list, *first;
		bool several;
	} cases[] = {
		{ "", "", false },
		{ "cycles:u", "cycles:u", false },
		{ "cpu/event=0x3c,umask=1/", "cpu/event=0x3c,umask=1/", false },
		{ "cpu_core/cycles/,cpu_atom/cycles/", "cpu_core/cycles/", false },
		{ "cpu/event=1,umask=1/u,faults", "cpu/event=1,umask=1/u", true },
		{ "{cycles,instructions}:S", "cycles", true },
		{ "sched:*", "sched:*", true },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(text_is(event_first(text_of(cases[i].list)), cases[i].first));
		assert_int_equal(event_is_several(text_of(cases[i].list)), cases[i].several);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_has_a_first_event_and_may_have_others),
		cmocka_unit_test(spellings_of_one_event_have_one_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
