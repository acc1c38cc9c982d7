#include "run/run.h"

#include <signal.h>
#include <stdlib.h>

#include "perf/workload.h"
#include "profile/thread.h"
#include "run/postprocess.h"
#include "run/relay.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/log.h"
#include "ui/quote.h"

struct run {
	const struct run_plan *plan;
	struct run_recording recording;
	struct capture capture;
	struct workload workload;
	struct relay relay;
	struct buffer pids;
};

static void list_pids(const struct run_plan *plan, struct buffer *list)
{
	for (size_t i = 0; i < plan->pid_count; i++)
		buffer_printf(list, "%s%d", i ? "," : "", plan->pids[i]);
}

/* Checks that there is something to profile, and names the session and its directory after it. */
static int prepare(struct run *run, struct error *error)
{
	const struct run_plan *plan = run->plan;
	struct session *session = &run->recording.session;
	char name[TASK_NAME_BYTES] = "";
	struct buffer command = { 0 };

	for (size_t i = plan->pid_count; i--;)
		if (proc_threads_check_process(plan->pids[i], name, error) < 0)
			return -1;
	list_pids(plan, &run->pids);
	if (plan->command) {
		struct args words = { 0 };

		args_add_all(&words, plan->command);
		quote_command(&words, &command);
		args_free(&words);
	} else {
		buffer_printf(&command, "%s (pid %s)", name, buffer_string(&run->pids));
	}
	session_init_here(session, SESSION_RUN);
	session->command = (char *)buffer_string(&command);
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

/* Sleeps until fd is readable, perf needs attention, or the deadline. True while perf runs. */
static bool wait_beside_perf(struct run *run, int fd, int64_t deadline_ns)
{
	struct wakeups wakeups;
	bool running;

	wakeups_clear(&wakeups);
	running = perf_session_poll(&run->capture.perf, &wakeups);
	wakeups_on(&wakeups, fd);
	wakeups_at(&wakeups, deadline_ns);
	if (running || run->plan->command)
		wakeups_wait(&wakeups);
	return running;
}

/* Returns 0 once the command has run; otherwise -1, or the status for one that cannot be run. */
static int record_command(struct run *run, struct error *error)
{
	const struct run_plan *plan = run->plan;
	int status;

	if (plan->logs_output && relay_start(&run->relay, &run->recording.results, error) < 0)
		return -1;
	if (workload_hold(&run->workload, plan->command,
			  plan->logs_output ? run->relay.inlets : NULL, error) < 0)
		return -1;
	relay_close_inlets(&run->relay);
	buffer_printf(&run->pids, "%d", run->workload.child.pid);
	if (start_capture(run, error) < 0)
		return -1;

	run->recording.begin_ns = NEVER_NS;
	status = workload_release(&run->workload, error);

	/* The command is not ours to disturb: it runs to its end even if perf fails meanwhile. */
	while (!status && workload_poll(&run->workload))
		wait_beside_perf(run, run->workload.signal_fd, NEVER_NS);
	return status;
}

static int record_processes(struct run *run, struct error *error)
{
	const struct run_plan *plan = run->plan;
	int signal_fd = signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGTERM);
	int64_t deadline_ns;
	int number = 0;

	if (signal_fd < 0 || start_capture(run, error) < 0) {
		file_close(&signal_fd);
		return -1;
	}
	/* Whatever changes while we count is in the recording, and so is put right. */
	for (size_t i = 0; i < plan->pid_count; i++)
		proc_threads_read(&run->recording.proc_threads, plan->pids[i]);
	run->recording.begin_ns = clock_now_ns();
	if (__builtin_add_overflow(run->recording.begin_ns, plan->duration_ns, &deadline_ns))
		deadline_ns = NEVER_NS;
	log_info("profiling %s for %s", run->recording.session.command,
		 clock_duration(plan->duration_ns).string);

	/* perf ends by itself when the last of the threads does. */
	while ((!number || number == SIGCHLD) && clock_now_ns() < deadline_ns &&
	       wait_beside_perf(run, signal_fd, deadline_ns))
		number = signals_next(signal_fd);
	file_close(&signal_fd);
	return 0;
}

/* Ctrl-C was the command's, and may have been pressed twice. From now on it ends the digest. */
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
	struct error trouble;
	int status;

	if (results_create(&recording->results, error) < 0)
		return -1;
	status = run->plan->command ? record_command(run, error) : record_processes(run, error);
	recording->end_ns = clock_now_ns();
	recording->reach = run->capture.reach;
	workload_close(&run->workload);
	recording->command_status = run->workload.child.status;
	if (perf_session_finish(&run->capture.perf, &trouble) < 0)
		recording->session.failure = text_duplicate(text_of(trouble.message));
	become_interruptible();
	if (relay_finish(&run->relay, &trouble) < 0)
		log_warning("%s", trouble.message);
	if (status)
		results_discard(&recording->results);
	return status;
}

static void run_free(struct run *run)
{
	perf_session_release(&run->capture.perf);
	session_free(&run->recording.session);
	proc_threads_free(&run->recording.proc_threads);
	buffer_free(&run->pids);
}

int run_profile(const struct run_plan *plan, struct error *error)
{
	struct run run = { .plan = plan };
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

	/* That the command failed matters more to whoever started us than that its profile did. */
	if (status > 0 || (status < 0 && command_failed))
		log_error("%s", error->message);
	return command_failed ? workload_pass_on(&run.workload) : status;
}

int run_print_commands(const struct run_plan *plan, struct error *error)
{
	struct run run = { .plan = plan };
	int result = prepare(&run, error);

	if (result == 0) {
		struct path data = results_path(&run.recording.results, RESULTS_DATA);
		struct script_plan script = postprocess_script(plan, data.string);
		const char *pids = plan->command ? "PID" : buffer_string(&run.pids);
		struct perf_plan perf = capture_plan(plan, REACH_ALL, pids, data.string);
		struct args args = { 0 };

		perf_plan_print(&perf);
		script_args(&script, &args);
		quote_print_command(&args);
		args_free(&args);
	}
	run_free(&run);
	return result;
}
