#include "perf/sampling.h"

#include "sys/clock.h"

#define LEAST_RING_BYTES ((int64_t)64 * 1024)

void sampling_args(const struct sampling *sampling, const cpu_set_t *cpus, struct args *args)
{
	perf_record_args(args, sampling->perf, sampling->call_graph);
	args_add(args, "-C", cpus_format(cpus).string, "-e", sampling->event, "-F");
	args_printf(args, "%d", sampling->frequency_hz);

	/* Sample first, and read /proc afterwards. */
	args_add(args, "--tail-synthesize");
}

void sampling_buffer_args(const struct sampling *sampling, struct args *args)
{
	if (sampling->call_graph == CALL_GRAPH_DWARF)
		args_add(args, "-m", "8M");
}

void sampling_tracker_args(const struct sampling *sampling, struct args *args)
{
	perf_record_args(args, sampling->perf, CALL_GRAPH_NONE);

	/* An event with a frequency, perf's default, keeps the tick going on nohz_full CPUs. */
	args_add(args, "-a", "-e", "dummy", "-c", "1", "-T");

	/* Unwinding a copied stack needs the unwind tables, which are in mappings without code. */
	if (sampling->call_graph == CALL_GRAPH_DWARF)
		args_add(args, "-d");
}

int64_t sampling_ring_bytes(const struct sampling *sampling, int64_t length_ns)
{
	/* With the kernel's limit of 127 frames, and perf's 8 KiB copy of the stack. */
	static const int sample_bytes[] = {
		[CALL_GRAPH_NONE] = 64,
		[CALL_GRAPH_FP] = 1100,
		[CALL_GRAPH_DWARF] = 9000,
		[CALL_GRAPH_LBR] = 1500,
	};
	double needed = (double)length_ns / SECOND_NS * sampling->frequency_hz *
			sample_bytes[sampling->call_graph];
	int64_t bytes = LEAST_RING_BYTES;

	while ((double)bytes < needed)
		bytes *= 2;
	return bytes;
}
