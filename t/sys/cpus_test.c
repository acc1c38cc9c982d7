/*
 * CPU lists, as shown and as parsed.
 */
#include "../helpers/unit.h"
#include "sys/cpus.h"

static void any_set_of_cpus_reads_back(void **state)
{
	(void)state;
	for (int round = 0; round < 200; round++) {
		cpu_set_t set = cpus_only(CPUS_MAX - 1);
		struct error error;
		cpu_set_t parsed;

		for (int cpu = 0; cpu < CPUS_MAX; cpu++)
			if (round ? rand_r(&seed) % 200 < round : cpu % 3)
				cpus_add(&set, cpu);
		assert_int_equal(cpus_parse(text_of(cpus_format(&set).string), &parsed, &error), 0);
		assert_true(CPU_EQUAL(&set, &parsed));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_set_of_cpus_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
