#include "run/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/waits.h"

/* perf has a ring for each CPU. Its own size loses events when threads switch fast. */
#define RING_BYTES (4 << 20)
#define DWARF_RING_BYTES (16 << 20)
#define LEAST_RING_BYTES (512 << 10)
#define ALL_RINGS_BYTES (128 << 20)

bool run_asks_for_event(const struct run_plan *plan, const char *event)
{
	for (const char *const *asked = plan->events; *asked; asked++)
		if (!strcmp(*asked, event))
			return true;
	return false;
}

struct perf_plan capture_plan(const struct run_plan *plan, enum reach reach, const char *pids,
			      const char *data_path)
{
	struct record_spec spec = { plan->perf, data_path, .scope.pids = pids,
				    .call_graph = plan->call_graph };

	/* A clock, not cycles: samples must be evenly spaced in time, whatever the CPU's speed. */
	char *clock = memory_format("cpu-clock/period=%" PRId64 ",name=" RUNNING_EVENT "/%s",
				    run_period_ns(plan), reach == REACH_USER_ONLY ? "u" : "");

	/*
	 * Forks are few, and made deep in a C library that seldom has frame pointers. perf records
	 * the mappings that its unwinder needs only if this event is the first.
	 */
	if (reach == REACH_ALL)
		record_spec_add_event(&spec, FORK_EVENT "/call-graph=dwarf/", NULL);
	record_spec_add_event(&spec, clock, NULL);
	record_spec_add_switches(&spec, reach == REACH_USER_ONLY ? NULL : WAITS_SWITCH_EVENT);
	for (const char *const *event = plan->events; *event; event++)
		if (strcmp(*event, FORK_EVENT) != 0 || reach != REACH_ALL)
			record_spec_add_event(&spec, *event, NULL);

	/* Others may not lock that much memory. */
	if (geteuid() == 0 && reach != REACH_USER_ONLY)
		spec.ring_bytes = record_spec_fit_ring(
			plan->call_graph == CALL_GRAPH_DWARF ? DWARF_RING_BYTES : RING_BYTES,
			LEAST_RING_BYTES, ALL_RINGS_BYTES);
	free(clock);
	return (struct perf_plan){ .record = spec };
}

/* After a failed start. False if nothing is left to try. */
static bool ask_for_less(struct capture *capture, const struct error *error)
{
	if (!capture->perf.child.pid || capture->perf.child.timed_out)
		return false;
	if (capture->reach == REACH_ALL)
		/* perf has too many ways to say that a tracepoint is out of reach. */
		capture->reach = REACH_NO_TRACEPOINTS;
	else if (capture->reach == REACH_NO_TRACEPOINTS && error->number == EACCES)
		capture->reach = REACH_USER_ONLY;
	else
		return false;
	return true;
}

int capture_start(struct capture *capture, const struct run_plan *plan, const char *pids,
		  const char *data_path, struct error *error)
{
	for (bool again = true; again;) {
		struct perf_plan perf = capture_plan(plan, capture->reach, pids, data_path);
		int result = perf_session_start(&capture->perf, &perf, error);

		perf_plan_free(&perf);
		if (result == 0 && perf_session_await(&capture->perf, error) == 0)
			return 0;
		again = ask_for_less(capture, error);
		perf_session_release(&capture->perf);
		unlink(data_path);
	}
	return -1;
}
