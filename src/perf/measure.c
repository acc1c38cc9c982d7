#include "perf/measure.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/log.h"
#include "ui/quote.h"

#define COMMAND_GRACE_NS (5 * SECOND_NS)
#define CHUNK_BYTES 16384

struct run {
	struct measure *measure;
	struct perf_session perf;
	int signal_fd;
	int64_t end_ns; /* of the scope's duration */
	int64_t silence_ns;
};

static void describe(const struct measure *measure, struct buffer *out)
{
	struct args shown = { 0 };

	perf_plan_args(&measure->perf, &shown);
	if (measure->scope->command) {
		args_add(&shown, "--");
		args_add_all(&shown, measure->scope->command);
	}
	quote_command(&shown, out);
	args_free(&shown);
}

void measure_print(const struct measure *measure)
{
	struct buffer line = { 0 };

	describe(measure, &line);
	puts(buffer_string(&line));
	buffer_free(&line);
}

static int start(struct run *run, struct error *error)
{
	struct measure *measure = run->measure;
	const char *const *command = measure->scope->command;

	if (command && workload_hold(&measure->workload, command, NULL, error) < 0)
		return -1;
	run->signal_fd = command ? measure->workload.signal_fd :
				   signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM);
	if (run->signal_fd < 0)
		return -1;
	if (command && scope_follows_threads(measure->scope))
		measure->perf.follows_pid = measure->workload.child.pid;
	measure->perf.pipes_output = measure->listener;
	return perf_session_start(&run->perf, &measure->perf, error);
}

static int begin_measuring(struct run *run, struct error *error)
{
	struct measure *measure = run->measure;
	int64_t duration_ns = measure->ends_by_itself ? 0 : measure->scope->duration_ns;

	measure->start_ns = clock_now_ns();
	run->end_ns = duration_ns ? measure->start_ns + duration_ns : NEVER_NS;
	if (measure->listener)
		measure->listener->ready(measure->listener->state);
	else if (duration_ns)
		log_info("recording for %s; Ctrl-C ends it sooner",
			 clock_duration(duration_ns).string);
	if (measure->scope->command)
		measure->failure_status = workload_release(&measure->workload, error);
	return measure->failure_status ? -1 : 0;
}

static void stop(struct run *run)
{
	struct measure *measure = run->measure;

	if (measure->start_ns && !measure->elapsed_ns)
		measure->elapsed_ns = clock_now_ns() - measure->start_ns;
	run->end_ns = NEVER_NS;
	perf_session_stop(&run->perf);
}

/* It is left unreaped: once the pid is gone, perf stat leaves without its last interval. */
static bool command_has_ended(struct workload *workload)
{
	siginfo_t info = { 0 };

	waitid(P_PID, (id_t)workload->child.pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return info.si_pid || !workload_poll(workload);
}

static void take_signals(struct run *run)
{
	if (run->measure->scope->command) {
		if (command_has_ended(&run->measure->workload))
			stop(run);
		else
			return;
	}
	for (int number; (number = signals_next(run->signal_fd));)
		if (number != SIGCHLD)
			stop(run);
}

static int take_output(struct run *run, struct error *error)
{
	const struct measure_listener *listener = run->measure->listener;
	char chunk[CHUNK_BYTES];
	ssize_t got = read(run->perf.child.out_fd, chunk, sizeof(chunk));
	int64_t patience_ns;

	if (got <= 0) {
		file_close(&run->perf.child.out_fd);
		return 0;
	}
	if (listener->output(listener->state, (struct text){ chunk, (size_t)got }, error) < 0)
		return -1;
	patience_ns = listener->patience_ns(listener->state);
	run->silence_ns = patience_ns < 0 ? NEVER_NS : clock_now_ns() + patience_ns;
	return 0;
}

static int listen_to_perf(struct run *run, bool has_output, struct error *error)
{
	const struct measure_listener *listener = run->measure->listener;

	if (has_output)
		return take_output(run, error);
	if (clock_now_ns() < run->silence_ns)
		return 0;
	run->silence_ns = NEVER_NS;
	return listener->silence(listener->state, error);
}

/* Until perf has ended, and its output has been read. */
static int follow_perf(struct run *run, struct error *error)
{
	const int *out_fd = &run->perf.child.out_fd;
	bool has_output = false;
	struct wakeups wakeups;

	for (;;) {
		bool running;

		wakeups_clear(&wakeups);
		running = perf_session_poll(&run->perf, &wakeups);
		if (run->perf.ready_ns && !run->measure->start_ns &&
		    begin_measuring(run, error) < 0)
			return -1;
		if (listen_to_perf(run, has_output && *out_fd >= 0, error) < 0)
			return -1;
		if (!running && *out_fd < 0)
			return 0;
		wakeups_on(&wakeups, *out_fd);
		wakeups_on(&wakeups, run->signal_fd);
		wakeups_at(&wakeups, MIN(run->silence_ns, run->end_ns));
		wakeups_wait(&wakeups);
		has_output = wakeups_fired(&wakeups, *out_fd);
		if (wakeups_fired(&wakeups, run->signal_fd))
			take_signals(run);
		if (clock_now_ns() >= run->end_ns)
			stop(run);
	}
}

/* The command may outlive perf: by a moment as it exits, or for long if perf has failed. */
static void end_command(struct run *run, bool failed)
{
	struct measure *measure = run->measure;
	struct workload *workload = &measure->workload;
	int64_t duration_ns = measure->scope->duration_ns;
	int64_t deadline_ns = duration_ns ? measure->start_ns + duration_ns : NEVER_NS;

	if (failed && !measure->failure_status && workload_poll(workload))
		log_warning("measuring has failed; waiting for %s to end", workload->name);
	while (workload_poll(workload) && clock_now_ns() < deadline_ns)
		poll(&(struct pollfd){ .fd = run->signal_fd, .events = POLLIN }, 1,
		     clock_timeout_ms(deadline_ns));
	if (!workload->child.running)
		return;
	log_info("the time is up; ending %s", workload->name);
	measure->command_was_cut = true;
	child_stop(&workload->child, SIGTERM, COMMAND_GRACE_NS);
}

int measure_run(struct measure *measure, struct error *error)
{
	struct run run = { measure, .signal_fd = -1, .end_ns = NEVER_NS, .silence_ns = NEVER_NS };
	const char *const *command = measure->scope->command;
	struct buffer shown = { 0 };
	int result;

	if (command && (measure->failure_status = workload_find(command[0], error)))
		return -1;
	describe(measure, &shown);
	log_info("running: %s", buffer_string(&shown));
	buffer_free(&shown);

	result = start(&run, error);
	if (result == 0)
		result = follow_perf(&run, error);
	if (result == 0)
		result = perf_session_result(&run.perf, error);
	stop(&run);
	measure->perf_pid = run.perf.child.pid;
	perf_session_release(&run.perf);

	/* A command that is under way does not pay for our failure. */
	if (command && measure->start_ns)
		end_command(&run, result < 0);
	if (command)
		workload_close(&measure->workload);
	else
		file_close(&run.signal_fd);
	return result;
}

int measure_finish(struct measure *measure, int result, const struct error *error)
{
	perf_plan_free(&measure->perf);
	if (measure->failure_status) {
		log_error("%s", error->message);
		return measure->failure_status;
	}
	if (result < 0 || !measure->workload.child.pid || measure->command_was_cut)
		return result;
	return workload_pass_on(&measure->workload);
}
