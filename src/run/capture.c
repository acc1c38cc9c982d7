#include "run/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/waits.h"

#define START_TIMEOUT_NS (30 * SECOND_NS)
#define STOP_TIMEOUT_NS (2 * MINUTE_NS)
#define FILE_COMPLETE "Captured and wrote"

/* perf has a ring for each CPU. Its own size loses events when threads switch fast. */
#define RING_LEAST_KIB 512
#define RING_MOST_KIB 4096
#define RINGS_BUDGET_KIB (128L * 1024)
#define DWARF_RING_FACTOR 4

bool run_asks_for_event(const struct run_plan *plan, const char *event)
{
	for (const char *const *asked = plan->events; *asked; asked++)
		if (!strcmp(*asked, event))
			return true;
	return false;
}

static long ring_kib(const struct run_plan *plan)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	long kib = RING_MOST_KIB;

	if (plan->call_graph == CALL_GRAPH_DWARF)
		kib *= DWARF_RING_FACTOR;
	while (kib > RING_LEAST_KIB && kib * cpus > RINGS_BUDGET_KIB)
		kib /= 2;
	return kib;
}

void capture_args(const struct run_plan *plan, enum reach reach, const char *pids,
		  const char *data_path, struct args *args)
{
	perf_record_args(args, plan->perf, plan->call_graph);

	/*
	 * Forks are few, and made deep in a C library that seldom has frame pointers. perf records
	 * the mappings that its unwinder needs only if this event is the first.
	 */
	if (reach == REACH_ALL)
		args_add(args, "-e", FORK_EVENT "/call-graph=dwarf/");

	/* A clock, not cycles: samples must be evenly spaced in time, whatever the CPU's speed. */
	args_add(args, "-e");
	args_printf(args, "cpu-clock/period=%" PRId64 ",name=" RUNNING_EVENT "/%s",
		    run_period_ns(plan), reach == REACH_USER_ONLY ? "u" : "");
	waits_record_args(args, reach != REACH_USER_ONLY);
	for (const char *const *event = plan->events; *event; event++)
		if (strcmp(*event, FORK_EVENT) != 0 || reach != REACH_ALL)
			args_add(args, "-e", *event);

	/* Others may not lock that much memory. */
	if (geteuid() == 0 && reach != REACH_USER_ONLY) {
		args_add(args, "-m");
		args_printf(args, "%ldK", ring_kib(plan));
	}
	args_add(args, "-p", pids, "-o", data_path);
}

void capture_close(struct capture *capture)
{
	child_release(&capture->perf);
	control_close(&capture->control);
}

static int try_start(struct capture *capture, const struct run_plan *plan, const char *pids,
		     const char *data_path, struct error *error)
{
	struct child_plan child_plan = { 0 };
	struct args args = { 0 };
	int result;

	if (control_open(&capture->control, error) < 0)
		return -1;
	capture_args(plan, capture->reach, pids, data_path, &args);
	control_attach(&capture->control, &args, &child_plan);
	result = perf_start(&capture->perf, &args, &child_plan, error);
	args_free(&args);

	/* perf answers only from its main loop, when its events are open and counting. */
	if (result == 0)
		result = control_ask(&capture->control, &capture->perf, "enable", START_TIMEOUT_NS,
				     error);
	if (result < 0) {
		capture_close(capture);
		unlink(data_path);
	}
	return result;
}

/* After a failed start. False if nothing is left to try. */
static bool ask_for_less(struct capture *capture, const struct error *error)
{
	if (!capture->perf.pid || capture->perf.timed_out)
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
	while (try_start(capture, plan, pids, data_path, error) < 0)
		if (!ask_for_less(capture, error))
			return -1;
	return 0;
}

int capture_stop(struct capture *capture, struct error *error)
{
	int64_t deadline_ns = clock_now_ns() + STOP_TIMEOUT_NS;
	struct child *perf = &capture->perf;

	/* The kernel takes a while to let go of a tracepoint, and nothing need wait for that. */
	child_signal(perf, SIGINT);
	while (!child_wait(perf, clock_now_ns() + MILLISECOND_NS)) {
		if (text_contains(text_of(perf->last_words), FILE_COMPLETE))
			return 0;
		if (clock_now_ns() > deadline_ns)
			child_abandon(perf);
	}

	/* Having finished its file, perf raises the signal that stopped it. */
	if (WIFSIGNALED(perf->status) && WTERMSIG(perf->status) == SIGINT)
		return 0;
	return perf_result(perf, "perf record", error);
}
