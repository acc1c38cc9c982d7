#include "stat/net_loop.h"

#include <unistd.h>

#include "stat/net_counters.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/log.h"

/* False if the command has ended before then, or a signal has come. */
static bool wait_until(struct measure *measure, int signal_fd, int64_t due_ns)
{
	struct wakeups wakeups;

	if (measure->scope->command) {
		workload_wait(&measure->workload, &(struct perf_session){ 0 }, due_ns);
		return measure->workload.child.running;
	}
	while (clock_now_ns() < due_ns) {
		wakeups_clear(&wakeups);
		wakeups_on(&wakeups, signal_fd);
		wakeups_at(&wakeups, due_ns);
		wakeups_wait(&wakeups);
		if (signals_next(signal_fd))
			return false;
	}
	return true;
}

static int count(struct measure *measure, struct net_counters *counters, int64_t interval_ns,
		 struct series *series, FILE *out, int signal_fd, struct error *error)
{
	const int64_t duration_ns = measure->scope->duration_ns ?: NEVER_NS;
	int64_t last_ns = 0;

	for (bool goes_on = true; goes_on && counters->readings.count; last_ns = series->time_ns) {
		const int64_t due_ns = MIN((last_ns / interval_ns + 1) * interval_ns, duration_ns);

		goes_on = wait_until(measure, signal_fd, measure->start_ns + due_ns) &&
			  due_ns < duration_ns;
		series->time_ns = clock_now_ns() - measure->start_ns;
		if (net_counters_read(counters, &series->tally, error) < 0)
			return -1;
		tally_close(&series->tally, (double)(series->time_ns - last_ns) / SECOND_NS,
			    &series->listener);
		if (fflush(out))
			return error_errno(error, "cannot write the counts");
	}
	return 0;
}

static int start_command(struct measure *measure, struct error *error)
{
	const char *const *command = measure->scope->command;

	if ((measure->failure_status = workload_find(command[0], error)) ||
	    workload_hold(&measure->workload, command, NULL, NULL, error) < 0)
		return -1;
	measure->failure_status = workload_release(&measure->workload, error);
	return measure->failure_status ? -1 : 0;
}

int net_loop_run(struct measure *measure, int64_t interval_ns, struct series *series, FILE *out,
		 struct error *error)
{
	struct net_counters counters = { .scope = measure->scope };
	int result = net_counters_read(&counters, &series->tally, error), signal_fd = -1;

	if (result == 0 && !counters.readings.count)
		result =
			error_set(error, "no process of that scope shows its network namespace; %s",
				  counters.refused ? "run as root" : "see `poor-perf stat net`");
	else if (counters.refused && geteuid() != 0)
		log_warning("the namespaces of %zu processes may not be seen; run as root",
			    counters.refused);
	measure->start_ns = clock_now_ns();
	if (result == 0 && measure->scope->command)
		result = start_command(measure, error);
	else if (result == 0 &&
		 (signal_fd = signals_open(error, SIGHUP, SIGINT, SIGQUIT, SIGTERM)) < 0)
		result = -1;
	if (result == 0)
		result = count(measure, &counters, interval_ns, series, out, signal_fd, error);
	if (measure->workload.child.pid) {
		measure_end_command(measure, &(struct perf_session){ 0 }, result < 0);
		workload_close(&measure->workload);
	}
	file_close(&signal_fd);
	net_counters_free(&counters);
	return result;
}
