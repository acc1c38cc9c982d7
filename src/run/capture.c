#include "run/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "offcpu/thread_time.h"
#include "perf/permission.h"
#include "sys/priority.h"

/* perf has a ring for each CPU. At its default size, events are lost when threads switch fast. */
#define RING_BYTES (4 << 20)
#define DWARF_RING_BYTES (16 << 20)
#define LEAST_RING_BYTES (512 << 10)
#define ALL_RINGS_BYTES (128 << 20)

/* Tracepoints give the host's tids. The user's own event would have the wake-ups of interrupts. */
bool capture_has_wakings(const struct capture *capture, const struct run_plan *plan)
{
	for (const char *const *event = plan->events; *event; event++)
		if (strstr(*event, WAKING_EVENT) || text_matches(TEXT(WAKING_EVENT), *event))
			return false;
	return capture->coverage == COVERAGE_FULL && !priority_in_pid_namespace();
}

struct perf_plan capture_plan(const struct capture *capture, const struct run_plan *plan,
			      const char *pids, const char *data_path)
{
	const enum coverage coverage = capture->coverage;
	struct record_spec spec = {
		plan->perf,
		data_path,
		.scope = { .pids = pids,
			   .mode = coverage == COVERAGE_USER_ONLY ? SCOPE_USER : SCOPE_BOTH_MODES },
		.call_graph = plan->call_graph,
		.stack_bytes = plan->options.stack_bytes,
		.limit_bytes = run_limit_bytes(plan),
		.build_ids = capture->build_ids,
		.without_build_ids = capture->without_build_ids,
	};

	/* A clock, not cycles: samples must be evenly spaced in time, whatever the CPU's speed. */
	char *clock = memory_format("cpu-clock/period=%" PRId64 ",name=" RUNNING_EVENT "/",
				    run_period_ns(plan));

	/*
	 * Forks get dwarf stacks: they are rare, and libc seldom has frame pointers. perf records
	 * the mappings that its unwinder needs only if this event comes first.
	 */
	if (coverage == COVERAGE_FULL)
		record_spec_add_event(&spec, FORK_EVENT "/call-graph=dwarf/", NULL);
	record_spec_add_event(&spec, clock, NULL);
	record_spec_add_switches(&spec, coverage == COVERAGE_USER_ONLY ? NULL : WAITS_SWITCH_EVENT);
	if (capture_has_wakings(capture, plan))
		record_spec_add_event(&spec, WAKING_EVENT, WAKING_FILTER);
	for (const char *const *event = plan->events; *event; event++)
		if (strcmp(*event, FORK_EVENT) != 0 || coverage != COVERAGE_FULL)
			record_spec_add_event(&spec, *event, NULL);

	/* Only root may lock that much memory. */
	if (geteuid() == 0 && coverage != COVERAGE_USER_ONLY)
		spec.ring_bytes = record_spec_fit_ring(
			plan->call_graph == CALL_GRAPH_DWARF ? DWARF_RING_BYTES : RING_BYTES,
			LEAST_RING_BYTES, ALL_RINGS_BYTES);
	free(clock);
	return (struct perf_plan){ .record = spec };
}

/* After a failed start. False if nothing is left to try. */
static bool reduce_coverage(struct capture *capture, const struct error *error)
{
	if (!capture->perf.child.pid || capture->perf.child.timed_out)
		return false;
	if (capture->coverage == COVERAGE_FULL)
		/* perf reports an unusable tracepoint in too many ways to recognise them all. */
		capture->coverage = COVERAGE_NO_TRACEPOINTS;
	else if (capture->coverage == COVERAGE_NO_TRACEPOINTS && error->number == EACCES)
		capture->coverage = COVERAGE_USER_ONLY;
	else
		return false;
	return true;
}

int capture_start(struct capture *capture, const struct run_plan *plan, const char *pids,
		  const char *data_path, struct error *error)
{
	capture->build_ids = plan->command && perf_record_takes(plan->perf, BUILD_IDS_OPTION);
	capture->without_build_ids = !plan->command && record_spec_can_omit_build_ids(plan->perf);
	if (permission_denies_kernel(plan->perf))
		capture->coverage = COVERAGE_USER_ONLY;
	for (bool again = true; again;) {
		struct perf_plan perf = capture_plan(capture, plan, pids, data_path);
		int result = perf_session_start(&capture->perf, &perf, error);

		perf_plan_free(&perf);
		if (result == 0 && perf_session_await(&capture->perf, error) == 0)
			return 0;
		again = reduce_coverage(capture, error);
		perf_session_release(&capture->perf);
		unlink(data_path);
	}
	return -1;
}
