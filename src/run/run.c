#include "run/run.h"

#include <signal.h>
#include <stdlib.h>

#include "perf/session_writer.h"
#include "perf/workload.h"
#include "profile/thread.h"
#include "run/postprocess.h"
#include "run/relay.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/log.h"

struct run {
	const struct run_plan *plan;
	struct run_recording recording;
	struct capture capture;
	struct workload workload;
	struct relay relay;
	struct buffer pids;
};

/* Checks that there is something to profile, and names the session and its directory after it. */
static int prepare(struct run *run, struct error *error)
{
	const struct run_plan *plan = run->plan;
	struct session *session = &run->recording.session;
	char name[TASK_NAME_BYTES] = "", later_name[TASK_NAME_BYTES];
	int pid;

	for (struct text pids = text_of(plan->pids); text_to_int(text_item(&pids), &pid);)
		if (proc_threads_check_process(pid, *name ? later_name : name, error) < 0)
			return -1;
	buffer_append(&run->pids, text_of(plan->pids));
	session_init_here(session, SESSION_RUN);
	if (plan->command)
		session->command = workload_describe(plan->command);
	else
		session->command = memory_format("%s (pid %s)", name, buffer_string(&run->pids));
	session->event = text_duplicate(TEXT(WALL_CLOCK_EVENT));
	session->frequency_hz = plan->frequency_hz;
	return results_name(&run->recording.results, plan->output,
			    text_of(plan->command ? plan->command[0] : name), error);
}

static int start_capture(struct run *run, struct error *error)
{
	return capture_start(&run->capture, run->plan, buffer_string(&run->pids),
			     results_path(&run->recording.results, RESULTS_DATA).string, error);
}

static void start_reading_arguments(struct run *run)
{
	struct error error;

	if (run->plan->keeps_arguments &&
	    arguments_start(&run->recording.arguments, buffer_text(&run->pids), &error) < 0)
		log_warning("%s", error.message);
}

/* Returns 0 once the command has run; otherwise -1, or the status for one that cannot be run. */
static int record_command(struct run *run, struct error *error)
{
	const struct run_plan *plan = run->plan;
	int status;

	if (plan->logs_output &&
	    relay_start(&run->relay, &run->recording.results, plan->log_bytes, error) < 0)
		return -1;
	if (workload_hold(&run->workload, plan->command,
			  own_recording_environment(&run->recording.own, plan->command),
			  plan->logs_output ? run->relay.outputs : NULL, error) < 0)
		return -1;
	relay_close_outputs(&run->relay);
	run->recording.command_pid = run->workload.child.pid;
	buffer_printf(&run->pids, "%d", run->workload.child.pid);
	if (start_capture(run, error) < 0)
		return -1;

	run->recording.begin_ns = NEVER_NS;
	status = workload_release(&run->workload, error);
	if (status)
		return status;
	start_reading_arguments(run);

	/* The command runs to its end, even if perf fails meanwhile. */
	workload_wait(&run->workload, &run->capture.perf, NEVER_NS);
	return 0;
}

/* Until the deadline, a signal, or the end of perf, which exits when the last thread does. */
static void wait_while_attached(struct perf_session *perf, int signal_fd, int64_t deadline_ns)
{
	int number = 0;

	while ((!number || number == SIGCHLD) && clock_now_ns() < deadline_ns) {
		struct wakeups wakeups;

		wakeups_clear(&wakeups);
		if (!perf_session_poll(perf, &wakeups))
			return;
		wakeups_on(&wakeups, signal_fd);
		wakeups_at(&wakeups, deadline_ns);
		wakeups_wait(&wakeups);
		number = signals_next(signal_fd);
	}
}

static int record_processes(struct run *run, struct error *error)
{
	const struct run_plan *plan = run->plan;
	int signal_fd = signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGTERM);
	int64_t deadline_ns;
	int pid;

	if (signal_fd < 0 || start_capture(run, error) < 0) {
		file_close(&signal_fd);
		return -1;
	}
	/* perf is already recording, so it sees any change that races with this. */
	for (struct text pids = text_of(plan->pids); text_to_int(text_item(&pids), &pid);) {
		proc_threads_read(&run->recording.proc_threads, pid);
		own_recording_hold(&run->recording.own, pid);
	}
	run->recording.begin_ns = clock_now_ns();
	if (__builtin_add_overflow(run->recording.begin_ns, plan->duration_ns, &deadline_ns))
		deadline_ns = NEVER_NS;
	log_info("profiling %s for %s", run->recording.session.command,
		 clock_duration(plan->duration_ns).string);

	start_reading_arguments(run);
	wait_while_attached(&run->capture.perf, signal_fd, deadline_ns);
	file_close(&signal_fd);
	return 0;
}

/* Discards the pending signals, which were meant for the command. A new one ends us. */
static void become_interruptible(void)
{
	struct error ignored;
	int fd = signals_open(&ignored, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2);

	while (signals_next(fd))
		;
	file_close(&fd);
	signals_restore();
	signals_survive_failed_writes();
}

/* Returns 0 if there is a recording, though it may be cut short. Otherwise as record_command(). */
static int record(struct run *run, struct error *error)
{
	struct run_recording *recording = &run->recording;
	struct error failure;
	struct path data;
	int64_t cut_off_ns;
	int status;

	if (results_create(&recording->results, error) < 0)
		return -1;
	data = results_path(&recording->results, RESULTS_DATA);
	status = run->plan->command ? record_command(run, error) : record_processes(run, error);
	recording->end_ns = clock_now_ns();
	arguments_stop(&recording->arguments);
	recording->coverage = run->capture.coverage;
	recording->has_wakings = capture_has_wakings(&run->capture, run->plan);
	workload_close(&run->workload);
	recording->command_status = run->workload.child.status;
	if (perf_session_finish(&run->capture.perf, &failure) < 0)
		recording->session.failure = text_duplicate(text_of(failure.message));
	cut_off_ns = own_recording_note_size_limit(data.string, run_limit_bytes(run->plan),
						   &recording->session);

	/* What came after perf had stopped is no thread's time. */
	if (cut_off_ns)
		recording->end_ns = cut_off_ns;
	become_interruptible();
	if (relay_finish(&run->relay, &recording->relay, &failure) < 0)
		log_warning("%s", failure.message);
	if (status)
		results_discard(&recording->results);
	return status;
}

static void run_free(struct run *run)
{
	perf_session_release(&run->capture.perf);
	session_free(&run->recording.session);
	proc_threads_free(&run->recording.proc_threads);
	arguments_free(&run->recording.arguments);
	own_recording_free(&run->recording.own);
	buffer_free(&run->pids);
}

int run_profile(const struct run_plan *plan, struct error *error)
{
	struct run run = { .plan = plan, .recording.own.options = &plan->options };
	int status = plan->command ? workload_find(plan->command[0], error) : 0;
	bool command_failed = false;

	if (!status)
		status = prepare(&run, error);
	if (!status)
		status = record(&run, error);
	if (!status) {
		status = postprocess(plan, &run.recording, error);
		command_failed = run.workload.child.status != 0;
	}
	run_free(&run);

	/* If both failed, our error is only logged, and the exit status is the command's. */
	if (status > 0 || (status < 0 && command_failed))
		log_error("%s", error->message);
	return command_failed ? workload_propagate_status(&run.workload) : status;
}

int run_print_commands(const struct run_plan *plan, struct error *error)
{
	struct run run = { .plan = plan };
	int result = prepare(&run, error);

	if (result == 0) {
		struct path data = results_path(&run.recording.results, RESULTS_DATA);
		struct script_plan script = postprocess_script(plan, data.string);
		const char *pids = plan->command ? "PID" : buffer_string(&run.pids);
		const struct capture fullest = { .build_ids = plan->command,
						 .without_build_ids = !plan->command };
		struct perf_plan perf = capture_plan(&fullest, plan, pids, data.string);

		perf_plan_print(&perf);
		script_print_command(&script);
	}
	run_free(&run);
	return result;
}
