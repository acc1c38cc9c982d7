#include "perf/tracing.h"

#include "perf/tracefs.h"
#include "profile/incident.h"
#include "sys/clock.h"
#include "sys/priority.h"

/* Some 20 s of an ordinary CPU that is sampled at 997 Hz, and 2 s at the highest rate. */
#define RING_BYTES ((int64_t)8 << 20)
#define LEAST_RING_BYTES ((int64_t)1 << 20)
#define ALL_RINGS_BYTES ((int64_t)256 << 20)

#define DRY_RUN_TIMEOUT_NS (10 * SECOND_NS)
#define ONLY_HEARTBEATS "comm ~ \"" HEARTBEAT_NAME "*\""

/*
 * The first is needed, and the others are taken where the kernel has them. Each costs some 40 ms
 * when perf ends, so vectors whose handlers do next to nothing are left out.
 */
static const struct {
	const char *name;
	const char *filter;
} tracepoints[] = {
	{ "sched:sched_switch", NULL },
	{ "sched:sched_waking", ONLY_HEARTBEATS },
	{ "timer:hrtimer_start", ONLY_HEARTBEATS },
	{ "timer:hrtimer_expire_entry", NULL },
	{ "irq:irq_handler_entry", NULL },
	{ "irq:irq_handler_exit", NULL },
	{ "irq:softirq_entry", NULL },
	{ "irq:softirq_exit", NULL },
	{ "csd:csd_function_entry", NULL },

	/* On x86 the timer and the interrupts between CPUs have no irq_handler; on ARM they do. */
	{ "irq_vectors:local_timer_entry", NULL },
	{ "irq_vectors:local_timer_exit", NULL },
	{ "irq_vectors:call_function_entry", NULL },
	{ "irq_vectors:call_function_exit", NULL },
	{ "irq_vectors:call_function_single_entry", NULL },
	{ "irq_vectors:call_function_single_exit", NULL },
};

/* perf before 5.16 reads all of /proc for each file, which the tracer has no use for. */
static bool can_skip_proc(const char *perf)
{
	struct args args = { 0 };
	struct error ignored;
	bool can;

	perf_args(&args, perf, "record");
	args_add(&args, "--synth=no", "--dry-run");
	can = perf_run(&args, DRY_RUN_TIMEOUT_NS, NULL, &ignored) == 0;
	args_free(&args);
	return can;
}

int tracing_prepare(struct tracing *tracing, const char *perf, struct error *error)
{
	struct record_spec *spec = &tracing->spec;

	if (priority_in_pid_namespace())
		return error_set(error,
				 "tracepoints give the host's pids, and this is a PID namespace");
	if (!tracefs_find(error))
		return -1;
	if (!tracefs_has_event(tracepoints[0].name))
		return error_set(error, "this kernel has no tracepoint %s", tracepoints[0].name);
	*spec = (struct record_spec){ perf, .every_occurrence = true, .names_last = true };
	spec->without_names = can_skip_proc(perf);
	for (size_t i = 0; i < COUNT_OF(tracepoints); i++)
		if (tracefs_has_event(tracepoints[i].name))
			record_spec_add_event(spec, tracepoints[i].name, tracepoints[i].filter);
	return 0;
}

struct record_spec tracing_spec(const struct tracing *tracing, const cpu_set_t *cpus)
{
	struct record_spec spec = tracing->spec;

	spec.scope.cpus = *cpus;
	spec.ring_bytes = LEAST_RING_BYTES;
	spec.events = (struct args){ 0 };
	args_add_all(&spec.events, (const char *const *)tracing->spec.events.argv);
	return spec;
}

int64_t tracing_ring_bytes(const cpu_set_t *cpus)
{
	int64_t bytes = RING_BYTES;

	while (bytes > LEAST_RING_BYTES && bytes * CPU_COUNT(cpus) > ALL_RINGS_BYTES)
		bytes /= 2;
	return bytes;
}
