#include "perf/measure.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/control.h"
#include "perf/perf.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/log.h"
#include "ui/quote.h"

#define START_TIMEOUT_NS (60 * SECOND_NS)
#define DISABLE_TIMEOUT_NS (2 * SECOND_NS)
#define EXIT_TIMEOUT_NS (60 * SECOND_NS)
#define COMMAND_GRACE_NS (5 * SECOND_NS)
#define CHUNK_BYTES 16384

enum phase { STARTING, MEASURING, DISABLING, EXITING };

struct run {
	struct measure *measure;
	char name[16]; /* "perf stat" */
	struct child perf;
	struct control control;
	int signal_fd;
	enum phase phase;
	int64_t deadline_ns; /* of the phase */
	int64_t silence_ns;
	bool heard;
};

void measure_describe(const struct measure *measure, struct buffer *out)
{
	struct args shown = { 0 };

	args_add_all(&shown, (const char *const *)measure->args.argv);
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

	measure_describe(measure, &line);
	puts(buffer_string(&line));
	buffer_free(&line);
}

static int start_perf(struct run *run, struct error *error)
{
	const struct measure *measure = run->measure;
	struct child_plan plan = { .out.kind = measure->listener ? CHILD_PIPE : CHILD_DEFAULT };
	struct args args = { 0 };
	int result;

	args_add_all(&args, (const char *const *)measure->args.argv);
	if (measure->scope->command && scope_follows_threads(measure->scope)) {
		args_add(&args, "-p");
		args_printf(&args, "%d", (int)measure->workload.child.pid);
	}
	control_attach(&run->control, &args, &plan);
	result = perf_start(&run->perf, &args, &plan, error);
	args_free(&args);

	/* Any answer will do; but "enable" would make perf stat cut an interval short. */
	control_send(&run->control, measure->listener ? "ping" : "enable");
	return result;
}

static int start(struct run *run, struct error *error)
{
	struct measure *measure = run->measure;
	const char *const *command = measure->scope->command;

	if (command && workload_hold(&measure->workload, command, NULL, error) < 0)
		return -1;
	run->signal_fd = command ? measure->workload.signal_fd :
				   signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM);
	if (run->signal_fd < 0 || control_open(&run->control, error) < 0)
		return -1;
	run->deadline_ns = clock_now_ns() + START_TIMEOUT_NS;
	return start_perf(run, error);
}

static int begin_measuring(struct run *run, struct error *error)
{
	struct measure *measure = run->measure;
	int64_t duration_ns = measure->ends_by_itself ? 0 : measure->scope->duration_ns;

	run->phase = MEASURING;
	measure->start_ns = clock_now_ns();
	run->deadline_ns = duration_ns ? measure->start_ns + duration_ns : NEVER_NS;
	if (measure->listener)
		measure->listener->ready(measure->listener->state);
	else if (duration_ns)
		log_info("recording for %s; Ctrl-C ends it sooner",
			 clock_duration(duration_ns).string);
	if (measure->scope->command)
		measure->failure_status = workload_release(&measure->workload, error);
	return measure->failure_status ? -1 : 0;
}

static void note_end(struct run *run)
{
	if (run->phase == MEASURING)
		run->measure->elapsed_ns = clock_now_ns() - run->measure->start_ns;
}

static void begin_stopping(struct run *run)
{
	if (run->phase >= DISABLING)
		return;
	note_end(run);
	run->phase = DISABLING;
	run->deadline_ns = clock_now_ns() + DISABLE_TIMEOUT_NS;
	control_send(&run->control, "disable");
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
			begin_stopping(run);
		else
			return;
	}
	for (int number; (number = signals_next(run->signal_fd));)
		if (number != SIGCHLD)
			begin_stopping(run);
}

/* perf stat prints its last, partial interval only if the SIGINT finds it in poll(). */
static bool is_asleep(pid_t pid)
{
	char status[512] = "";

	file_peek(status, sizeof(status), "/proc/%d/status", (int)pid);
	return !strstr(status, "State:\tR") && !strstr(status, "State:\tD");
}

static int advance(struct run *run, struct error *error)
{
	bool answered = control_settled(&run->control);
	bool late = clock_now_ns() >= run->deadline_ns;

	/* perf before 5.12 knows no "ping", but its first interval says as much. */
	if (run->phase == STARTING && (answered || run->heard))
		return begin_measuring(run, error);
	if (run->phase == MEASURING && late) {
		begin_stopping(run);
	} else if (run->phase == DISABLING && ((answered && is_asleep(run->perf.pid)) || late)) {
		run->phase = EXITING;
		run->deadline_ns = clock_now_ns() + EXIT_TIMEOUT_NS;
		child_signal(&run->perf, SIGINT);
	} else if (late) {
		child_abandon(&run->perf);
		file_close(&run->perf.out_fd);
		run->deadline_ns = NEVER_NS;
	}
	return 0;
}

static int take_output(struct run *run, struct error *error)
{
	const struct measure_listener *listener = run->measure->listener;
	char chunk[CHUNK_BYTES];
	ssize_t got = read(run->perf.out_fd, chunk, sizeof(chunk));
	int64_t patience_ns;

	if (got <= 0) {
		file_close(&run->perf.out_fd);
		return 0;
	}
	run->heard = true;
	if (listener->output(listener->state, (struct text){ chunk, (size_t)got }, error) < 0)
		return -1;
	patience_ns = listener->patience_ns(listener->state);
	run->silence_ns = patience_ns < 0 ? NEVER_NS : clock_now_ns() + patience_ns;
	return 0;
}

static int step(struct run *run, struct error *error)
{
	const struct measure_listener *listener = run->measure->listener;
	struct pollfd fds[] = { { .fd = run->perf.out_fd, .events = POLLIN },
				{ .fd = run->signal_fd, .events = POLLIN },
				{ .fd = run->control.ack_fds[0], .events = POLLIN },
				{ .fd = run->perf.err_fd, .events = POLLIN } };
	int64_t wake_ns = run->silence_ns < run->deadline_ns ? run->silence_ns : run->deadline_ns;

	poll(fds, COUNT_OF(fds), run->phase == DISABLING ? 1 : clock_timeout_ms(wake_ns));
	if (listener && fds[0].revents) {
		if (take_output(run, error) < 0)
			return -1;
	} else if (listener && clock_now_ns() >= run->silence_ns) {
		run->silence_ns = NEVER_NS;
		if (listener->silence(listener->state, error) < 0)
			return -1;
	}
	if (fds[1].revents)
		take_signals(run);
	return advance(run, error);
}

static int judge_perf(struct run *run, struct error *error)
{
	const struct child *perf = &run->perf;

	/* perf ends by raising the signal that stopped it. */
	if (run->phase == EXITING && WIFSIGNALED(perf->status) && WTERMSIG(perf->status) == SIGINT)
		return 0;
	if (perf_result(&run->perf, run->name, error) < 0)
		return -1;
	if (run->phase == STARTING)
		return error_set(error, "%s ended before it had measured anything", run->name);
	note_end(run);
	return 0;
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
	struct run run = { .measure = measure, .signal_fd = -1, .silence_ns = NEVER_NS };
	const char *const *command = measure->scope->command;
	struct buffer shown = { 0 };
	int result;

	if (command && (measure->failure_status = workload_find(command[0], error)))
		return -1;
	snprintf(run.name, sizeof(run.name), "perf %s", measure->args.argv[1]);
	measure_describe(measure, &shown);
	log_info("running: %s", buffer_string(&shown));
	buffer_free(&shown);

	result = start(&run, error);
	while (result == 0 && (child_poll(&run.perf) || run.perf.out_fd >= 0))
		result = step(&run, error);
	measure->perf_pid = run.perf.pid;
	child_release(&run.perf);
	control_close(&run.control);
	if (result == 0)
		result = judge_perf(&run, error);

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
	args_free(&measure->args);
	if (measure->failure_status) {
		log_error("%s", error->message);
		return measure->failure_status;
	}
	if (result < 0 || !measure->workload.child.pid || measure->command_was_cut)
		return result;
	return workload_pass_on(&measure->workload);
}
