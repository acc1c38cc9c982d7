/*
 * The rules that give a stall its cause.
 */
#include "sys/clock.h"
#include "verdict/cause.h"

#include "../helpers/unit.h"

#define MS MILLISECOND_NS

static void each_kind_of_evidence_gives_its_cause(void **state)
{
	static const struct {
		enum cause cause;
		enum policy policy; /* of the one suspect */
		int runnable, samples, culprit_samples, kernel_samples;
		int irq_ms, steal_ms;
		struct sample_counts counts;
	} cases[] = {
		{ CAUSE_UNKNOWN },
		{ CAUSE_UNKNOWN, POLICY_OTHER, 1, 4, 4 },
		{ CAUSE_UNKNOWN, POLICY_UNKNOWN, 9, 100, 95 },
		{ CAUSE_UNKNOWN, .steal_ms = 100 },
		{ CAUSE_REALTIME, POLICY_FIFO, 1 },
		{ CAUSE_REALTIME, POLICY_RR, 50, 100, 50, .counts = { .in_realtime = 100 } },
		{ CAUSE_REALTIME, POLICY_DEADLINE, 1, 100, 99, .counts = { .in_realtime = 99 },
		  .irq_ms = 20 },
		{ CAUSE_OVERLOAD, POLICY_OTHER, 300, 500, 4 },
		{ CAUSE_OVERLOAD, POLICY_FIFO, 300, 500, 50, .counts = { .in_realtime = 50 } },
		{ CAUSE_INTERRUPTS, .irq_ms = 450 },
		{ CAUSE_REALTIME, POLICY_FIFO, 1, 100, 60,
		  .counts = { .in_interrupts = 40, .in_realtime = 60 }, .irq_ms = 200 },
		{ CAUSE_INTERRUPTS, POLICY_FIFO, 1, 100, 99, .counts = { .in_interrupts = 50 } },
		{ CAUSE_KERNEL, POLICY_OTHER, 1, 100, 100, .kernel_samples = 100 },
		{ CAUSE_STEAL, .steal_ms = 480 },
		{ CAUSE_STEAL, POLICY_OTHER, 8, .steal_ms = 480 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct incident incident;

		incident_init(&incident, &(struct stall){ 0 });
		incident.load = (struct cpu_load){ .runnable = cases[i].runnable,
						   .window_ns = 900 * MS,
						   .idle_ns = 400 * MS,
						   .irq_ns = cases[i].irq_ms * MS,
						   .steal_ns = cases[i].steal_ms * MS };
		if (cases[i].policy)
			incident_add_suspect(&incident,
					     &(struct suspect){ 7, 7, .policy = cases[i].policy });
		incident.verdict.samples = cases[i].samples;
		incident.verdict.culprit_samples = cases[i].culprit_samples;
		incident.verdict.kernel_samples = cases[i].kernel_samples;
		if (cases[i].samples)
			incident.verdict.culprit.pid = incident.verdict.culprit.tid = 7;
		cause_decide(&incident, &cases[i].counts);
		assert_string_equal(cause_names[incident.verdict.cause],
				    cause_names[cases[i].cause]);
		incident_free(&incident);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_evidence_gives_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
