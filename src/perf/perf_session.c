#include "perf/perf_session.h"

#include <signal.h>
#include <sys/wait.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "ui/quote.h"

/* The perf of an everyday command may have many threads to attach to, and a large file to write. */
#define START_TIMEOUT_NS MINUTE_NS
#define DISABLE_TIMEOUT_NS (2 * SECOND_NS)
#define EXIT_TIMEOUT_NS (2 * MINUTE_NS)

/* Callers that block have no SIGCHLD to tell them of perf's end. */
#define BLOCKING_POLL_NS (5 * MILLISECOND_NS)

#define FILE_COMPLETE "Captured and wrote"

static void add_command(const struct perf_plan *plan, struct args *args)
{
	if (plan->stat.count)
		args_add_all(args, (const char *const *)plan->stat.argv);
	else
		record_spec_args(&plan->record, args);
}

void perf_plan_args(const struct perf_plan *plan, struct args *args)
{
	add_command(plan, args);
	if (plan->record.starts_disabled || text_is(text_of(plan->record.path), STREAM_PATH))
		args_add(args, "--control=fd:3,4");
	if (plan->tied)
		args_add(args, "--", "cat");
}

void perf_plan_print(struct perf_plan *plan)
{
	struct args args = { 0 };

	perf_plan_args(plan, &args);
	quote_print_command(&args);
	args_free(&args);
	perf_plan_free(plan);
}

void perf_plan_free(struct perf_plan *plan)
{
	record_spec_free(&plan->record);
	args_free(&plan->stat);
}

static int start_child(struct perf_session *perf, const struct perf_plan *plan, struct error *error)
{
	struct child_plan child = { .before_exec = plan->before_exec,
				    .context = plan->context,
				    .without_wait = plan->tied };
	struct args args = { 0 };
	int result;

	add_command(plan, &args);
	if (plan->follows_pid) {
		args_add(&args, "-p");
		args_printf(&args, "%d", (int)plan->follows_pid);
	}
	if (perf->control.open)
		control_attach(&perf->control, &args, &child);
	if (plan->tied) {
		args_add(&args, "--", "cat");
		child.in.kind = CHILD_PIPE;
	}
	if (plan->stream_fd)
		child.out = (struct child_stream){ CHILD_FD, plan->stream_fd };
	else if (plan->tied || plan->pipes_output)
		child.out.kind = CHILD_PIPE;
	result = perf_start(&perf->child, &args, &child, error);
	args_free(&args);
	return result;
}

/*
 * perf reads commands only in its main loop, when its events are open and counting. perf stat is
 * only woken, since "enable" and "disable" would make it cut an interval short.
 */
static void send_command(struct perf_session *perf, const char *command)
{
	if (perf->counts)
		control_wake(&perf->control);
	else
		control_send(&perf->control, command);
}

static bool has_taken_commands(struct perf_session *perf, struct wakeups *wakeups)
{
	if (control_settled(&perf->control) && control_was_read(&perf->control))
		return true;
	wakeups_on(wakeups, perf->control.ack_fds[0]);
	if (perf->counts || perf->streams)
		wakeups_at(wakeups,
			   clock_now_ns() + (perf->counts ? MILLISECOND_NS : BLOCKING_POLL_NS));
	return false;
}

int perf_session_start(struct perf_session *perf, const struct perf_plan *plan, struct error *error)
{
	bool controlled = !plan->tied || plan->stream_fd;

	*perf = (struct perf_session){ .name = plan->stat.count ? "perf stat" : "perf record",
				       .tied = plan->tied,
				       .counts = plan->stat.count,
				       .streams = plan->stream_fd };
	if ((controlled && control_open(&perf->control, error) < 0) ||
	    start_child(perf, plan, error) < 0) {
		perf_session_release(perf);
		return -1;
	}
	perf->deadline_ns = clock_now_ns() + (plan->tied ? PERF_TIMEOUT_NS : START_TIMEOUT_NS);
	if (plan->stream_fd)
		control_wake(&perf->control);
	else if (plan->tied)
		file_write_all(perf->child.in_fd, TEXT("\n"));
	else
		send_command(perf, "enable");
	return 0;
}

/* cat's echo, or an interval of perf stat. */
static bool has_output(struct perf_session *perf)
{
	struct pollfd output = { .fd = perf->child.out_fd, .events = POLLIN };

	if (poll(&output, 1, 0) > 0 && !(output.revents & POLLIN))
		file_close(&perf->child.out_fd);
	return output.revents & POLLIN;
}

static void note_readiness(struct perf_session *perf, struct wakeups *wakeups)
{
	if (has_output(perf) || (perf->control.open && has_taken_commands(perf, wakeups))) {
		perf->ready_ns = clock_now_ns();
		perf->deadline_ns =
			perf->phase == PERF_RUNNING ? NEVER_NS : perf->ready_ns + PERF_TIMEOUT_NS;
	} else {
		wakeups_on(wakeups, perf->child.out_fd);
	}
}

/* perf stat prints its last, partial interval only if the SIGINT finds it in poll(). */
static void interrupt_when_disabled(struct perf_session *perf, struct wakeups *wakeups)
{
	int64_t now_ns = clock_now_ns();

	if (now_ns < perf->deadline_ns &&
	    !(has_taken_commands(perf, wakeups) && child_is_asleep(&perf->child))) {
		wakeups_at(wakeups, now_ns + MILLISECOND_NS);
		return;
	}
	perf->phase = PERF_EXITING;
	perf->deadline_ns = now_ns + EXIT_TIMEOUT_NS;
	child_signal(&perf->child, SIGINT);
}

bool perf_session_poll(struct perf_session *perf, struct wakeups *wakeups)
{
	bool running = child_poll(&perf->child);

	/* A perf may have measured, and ended, since the last poll. */
	if (perf->child.pid && !perf->ready_ns && (perf->tied || perf->phase == PERF_RUNNING) &&
	    (running || has_output(perf)))
		note_readiness(perf, wakeups);
	if (!running)
		return false;
	if (perf->phase == PERF_DISABLING) {
		interrupt_when_disabled(perf, wakeups);
	} else if (clock_now_ns() >= perf->deadline_ns) {
		child_abandon(&perf->child);
		file_close(&perf->child.out_fd);
		perf->deadline_ns = NEVER_NS;
	}
	wakeups_on(wakeups, perf->child.err_fd);
	wakeups_at(wakeups, perf->deadline_ns);
	return true;
}

void perf_session_stop(struct perf_session *perf)
{
	if (!perf->child.running || perf->phase != PERF_RUNNING)
		return;
	if (perf->tied) {
		file_close(&perf->child.in_fd);
		perf->phase = PERF_EXITING;
		perf->deadline_ns = MIN(perf->deadline_ns, clock_now_ns() + PERF_TIMEOUT_NS);
	} else {
		send_command(perf, "disable");
		perf->phase = PERF_DISABLING;
		perf->deadline_ns = clock_now_ns() + DISABLE_TIMEOUT_NS;
	}
}

int perf_session_result(struct perf_session *perf, struct error *error)
{
	int number = WIFSIGNALED(perf->child.status) ? WTERMSIG(perf->child.status) : 0;

	/* perf finishes its file, then raises the signal again. Anyone may so end a tied one. */
	if ((number == SIGINT || number == SIGTERM) &&
	    (perf->tied ? perf->ready_ns != 0 : perf->phase == PERF_EXITING))
		return 0;
	if (perf_result(&perf->child, perf->tied || !perf->name ? "perf" : perf->name, error) < 0)
		return -1;
	if (!perf->tied && !perf->ready_ns && perf->phase == PERF_RUNNING)
		return error_set(error, "%s ended before it had measured anything", perf->name);
	return 0;
}

static bool is_ready(const struct perf_session *perf)
{
	return perf->ready_ns;
}

/* The kernel takes a while to let go of a tracepoint, and nothing need wait for that. */
static bool has_written_file(const struct perf_session *perf)
{
	return text_contains(text_of(perf->child.last_words), FILE_COMPLETE);
}

/* False if perf ends first. */
static bool wait_until(struct perf_session *perf, bool (*done)(const struct perf_session *))
{
	for (struct wakeups wakeups;; wakeups_wait(&wakeups)) {
		wakeups_clear(&wakeups);
		wakeups_at(&wakeups, clock_now_ns() + BLOCKING_POLL_NS);
		if (!perf_session_poll(perf, &wakeups))
			return false;
		if (done(perf))
			return true;
	}
}

int perf_session_await(struct perf_session *perf, struct error *error)
{
	if (wait_until(perf, is_ready))
		return 0;
	return perf_session_result(perf, error) < 0 ? -1 : error_set(error, "perf ended by itself");
}

int perf_session_finish(struct perf_session *perf, struct error *error)
{
	perf_session_stop(perf);
	return wait_until(perf, has_written_file) ? 0 : perf_session_result(perf, error);
}

void perf_session_release(struct perf_session *perf)
{
	child_release(&perf->child);
	control_close(&perf->control);
	*perf = (struct perf_session){ 0 };
}
