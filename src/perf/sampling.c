#include "perf/sampling.h"

#include "sys/clock.h"

#define LEAST_RING_BYTES ((int64_t)64 * 1024)

/* With perf's default ring, copies of stacks would be lost. */
#define DWARF_RING_BYTES ((int64_t)8 << 20)

struct sampling sampling_defaults(void)
{
	const cpu_set_t tickless = cpus_nohz_full();
	bool nohz_full = CPU_COUNT(&tickless);

	/* Only a clock has a steady rate without a frequency. */
	return (struct sampling){ .event = nohz_full ? "cpu-clock" : perf_default_event(),
				  .frequency_hz = PERF_DEFAULT_FREQUENCY_HZ,
				  .nohz_full = nohz_full };
}

/* One event, "NAME/TERMS/MODIFIERS", with a period among its terms. */
static bool has_own_period(const char *event)
{
	struct text rest = text_of(event);
	struct text name = text_cut(&rest, '/');
	struct text terms = text_cut(&rest, '/');

	return text_contains(terms, "period=") && !text_contains(name, ",") &&
	       !text_contains(rest, ",");
}

/* One event, whose period is in nanoseconds. */
static bool is_clock(const char *event)
{
	struct text rest = text_of(event);
	struct text name = text_cut(&rest, ':');

	return (text_is(name, "cpu-clock") || text_is(name, "task-clock")) &&
	       !text_contains(rest, ",");
}

bool sampling_restarts_tick(const struct sampling *sampling)
{
	return sampling->nohz_full && !is_clock(sampling->event) &&
	       !has_own_period(sampling->event);
}

int sampling_rate_hz(const struct sampling *sampling)
{
	return has_own_period(sampling->event) ? 0 : sampling->frequency_hz;
}

struct record_spec sampling_spec(const struct sampling *sampling, const cpu_set_t *cpus)
{
	struct record_spec spec = { .perf = sampling->perf,
				    .scope.cpus = *cpus,
				    .frequency_hz = sampling->frequency_hz,
				    .call_graph = sampling->call_graph,
				    .stack_bytes = sampling->options.stack_bytes,
				    .names_last = true };

	/* The kernel does the same for a clock, but older perfs give -F to a dummy event too. */
	if (sampling->nohz_full && !sampling_restarts_tick(sampling)) {
		spec.frequency_hz = 0;
		spec.period = SECOND_NS / sampling->frequency_hz;
	}
	if (sampling->call_graph == CALL_GRAPH_DWARF)
		spec.ring_bytes = DWARF_RING_BYTES;
	record_spec_add_event(&spec, sampling->event, NULL);
	return spec;
}

struct record_spec sampling_tracker_spec(const struct sampling *sampling, bool trace_has_stacks)
{
	/* An event with a frequency, perf's default, keeps the tick going on nohz_full CPUs. */
	struct record_spec spec = { sampling->perf, .every_occurrence = true, .timed_tasks = true };

	/* Unwinding a copied stack needs the unwind tables, which are in mappings without code. */
	spec.data_mappings = trace_has_stacks || sampling->call_graph == CALL_GRAPH_DWARF;
	record_spec_add_event(&spec, "dummy", NULL);
	return spec;
}

int64_t sampling_ring_bytes(const struct sampling *sampling, int64_t length_ns)
{
	/* With the kernel's limit of 127 frames, and without dwarf's copy of the stack. */
	static const int sample_bytes[] = {
		[CALL_GRAPH_NONE] = 64,
		[CALL_GRAPH_FP] = 1100,
		[CALL_GRAPH_DWARF] = 808,
		[CALL_GRAPH_LBR] = 1500,
	};
	int copied = sampling->call_graph != CALL_GRAPH_DWARF ? 0 :
		     sampling->options.stack_bytes	      ?:
								PERF_DEFAULT_STACK_BYTES;
	double needed = (double)length_ns / SECOND_NS * sampling->frequency_hz *
			(sample_bytes[sampling->call_graph] + copied);
	int64_t bytes = LEAST_RING_BYTES;

	while ((double)bytes < needed)
		bytes *= 2;
	return bytes;
}
