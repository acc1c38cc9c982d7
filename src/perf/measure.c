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
#define LEAST_LOOK_INTERVAL_NS (20 * MILLISECOND_NS)
#define MOST_LOOK_INTERVAL_NS (500 * MILLISECOND_NS)
#define CHUNK_BYTES 16384

struct loop {
	struct measure *measure;
	struct perf_session perf;
	int signal_fd;
	int64_t end_ns; /* of the scope's duration */
	int64_t listener_deadline_ns;
	int64_t look_ns;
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

static int start(struct loop *loop, struct error *error)
{
	struct measure *measure = loop->measure;
	const char *const *command = measure->scope->command;

	if (command &&
	    workload_hold(&measure->workload, command, measure->environment, NULL, error) < 0)
		return -1;
	loop->signal_fd = command ? measure->workload.signal_fd :
				    signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM);
	if (loop->signal_fd < 0)
		return -1;
	if (command && scope_follows_threads(measure->scope))
		measure->perf.follows_pid = measure->workload.child.pid;
	measure->perf.pipes_output = measure->listener;
	return perf_session_start(&loop->perf, &measure->perf, error);
}

static int begin_measuring(struct loop *loop, struct error *error)
{
	struct measure *measure = loop->measure;
	int64_t duration_ns = measure->ends_by_itself ? 0 : measure->scope->duration_ns;

	measure->start_ns = clock_now_ns();
	loop->end_ns = duration_ns ? measure->start_ns + duration_ns : NEVER_NS;
	if (measure->listener)
		measure->listener->ready(measure->listener->state);
	else if (duration_ns)
		log_info("recording for %s; Ctrl-C ends it sooner",
			 clock_duration(duration_ns).string);
	if (measure->scope->command)
		measure->failure_status = workload_release(&measure->workload, error);
	return measure->failure_status ? -1 : 0;
}

static void stop(struct loop *loop)
{
	struct measure *measure = loop->measure;

	if (measure->start_ns && !measure->elapsed_ns)
		measure->elapsed_ns = clock_now_ns() - measure->start_ns;
	loop->end_ns = NEVER_NS;
	perf_session_stop(&loop->perf);
}

/* Does not reap it: once the pid is gone, perf stat exits without printing its last interval. */
static bool command_has_ended(struct workload *workload)
{
	siginfo_t info = { 0 };

	waitid(P_PID, (id_t)workload->child.pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return info.si_pid || !workload_poll(workload);
}

static void handle_signals(struct loop *loop)
{
	if (loop->measure->scope->command) {
		if (!command_has_ended(&loop->measure->workload))
			return;
		stop(loop);
	}
	for (int number; (number = signals_next(loop->signal_fd));)
		if (number != SIGCHLD)
			stop(loop);
}

static int read_output(struct loop *loop, struct error *error)
{
	const struct measure_listener *listener = loop->measure->listener;
	char chunk[CHUNK_BYTES];
	ssize_t got = read(loop->perf.child.out_fd, chunk, sizeof(chunk));
	int64_t timeout_ns;

	if (got <= 0) {
		file_close(&loop->perf.child.out_fd);
		return 0;
	}
	if (listener->output(listener->state, (struct text){ chunk, (size_t)got }, error) < 0)
		return -1;
	timeout_ns = listener->timeout_ns(listener->state);
	loop->listener_deadline_ns = timeout_ns < 0 ? NEVER_NS : clock_now_ns() + timeout_ns;
	return 0;
}

static int serve_listener(struct loop *loop, bool has_output, struct error *error)
{
	const struct measure_listener *listener = loop->measure->listener;

	if (has_output)
		return read_output(loop, error);
	if (clock_now_ns() < loop->listener_deadline_ns)
		return 0;
	loop->listener_deadline_ns = NEVER_NS;
	return listener->timed_out(listener->state, error);
}

static void look_if_due(struct loop *loop, struct wakeups *wakeups)
{
	const struct measure *measure = loop->measure;
	int64_t now_ns = clock_now_ns();

	if (!measure->look || !measure->start_ns || measure->elapsed_ns)
		return;
	if (now_ns >= loop->look_ns) {
		measure->look(measure->look_state);
		loop->look_ns = clock_now_ns() +
				MIN(MAX((now_ns - measure->start_ns) / 2, LEAST_LOOK_INTERVAL_NS),
				    MOST_LOOK_INTERVAL_NS);
	}
	wakeups_at(wakeups, loop->look_ns);
}

/* Runs until perf has ended and all its output has been read. */
static int run_loop(struct loop *loop, struct error *error)
{
	const int *out_fd = &loop->perf.child.out_fd;
	bool has_output = false;
	struct wakeups wakeups;

	for (;;) {
		bool running;

		wakeups_clear(&wakeups);
		running = perf_session_poll(&loop->perf, &wakeups);
		if (loop->perf.ready_ns && !loop->measure->start_ns &&
		    begin_measuring(loop, error) < 0)
			return -1;
		if (serve_listener(loop, has_output && *out_fd >= 0, error) < 0)
			return -1;
		if (!running && *out_fd < 0)
			return 0;
		look_if_due(loop, &wakeups);
		wakeups_on(&wakeups, *out_fd);
		wakeups_on(&wakeups, loop->signal_fd);
		wakeups_at(&wakeups, MIN(loop->listener_deadline_ns, loop->end_ns));
		wakeups_wait(&wakeups);
		has_output = wakeups_fired(&wakeups, *out_fd);
		if (wakeups_fired(&wakeups, loop->signal_fd))
			handle_signals(loop);
		if (clock_now_ns() >= loop->end_ns)
			stop(loop);
	}
}

/* The command may outlive perf: by a moment as it exits, or for long if perf has failed. */
void measure_end_command(struct measure *measure, struct perf_session *perf, bool failed)
{
	struct workload *workload = &measure->workload;
	int64_t duration_ns = measure->scope->duration_ns;
	int64_t deadline_ns = duration_ns ? measure->start_ns + duration_ns : NEVER_NS;

	if (failed && !measure->failure_status && workload_poll(workload))
		log_warning("measuring has failed; waiting for %s to end", workload->name);
	workload_wait(workload, perf, deadline_ns);
	if (!workload->child.running)
		return;
	log_info("the time is up; ending %s", workload->name);
	measure->command_timed_out = true;
	child_stop(&workload->child, SIGTERM, COMMAND_GRACE_NS);
}

int measure_run(struct measure *measure, struct error *error)
{
	struct loop loop = { measure, .signal_fd = -1, .end_ns = NEVER_NS,
			     .listener_deadline_ns = NEVER_NS };
	const char *const *command = measure->scope->command;
	struct buffer shown = { 0 };
	int result;

	if (command && (measure->failure_status = workload_find(command[0], error)))
		return -1;
	describe(measure, &shown);
	log_info("running: %s", buffer_string(&shown));
	buffer_free(&shown);

	result = start(&loop, error);
	if (result == 0)
		result = run_loop(&loop, error);
	if (result == 0)
		result = perf_session_result(&loop.perf, error);
	stop(&loop);
	measure->perf_pid = loop.perf.child.pid;
	perf_session_release(&loop.perf);

	/* A command that has started runs to its end, even if perf has failed. */
	if (command && measure->start_ns)
		measure_end_command(measure, &loop.perf, result < 0);
	if (command)
		workload_close(&measure->workload);
	else
		file_close(&loop.signal_fd);
	return result;
}

int measure_finish(struct measure *measure, int result, const struct error *error)
{
	perf_plan_free(&measure->perf);
	if (measure->failure_status) {
		log_error("%s", error->message);
		return measure->failure_status;
	}
	if (result < 0 || !measure->workload.child.pid || measure->command_timed_out)
		return result;
	return workload_propagate_status(&measure->workload);
}
