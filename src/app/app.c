#include "app/app.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "app/app_summary.h"
#include "perf/workload.h"
#include "supervisor/watchdog_child.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"
#include "sys/processes.h"
#include "sys/signals.h"
#include "sys/workspace.h"
#include "ui/log.h"

#define PIDS_POLL_NS (250 * MILLISECOND_NS)

struct app {
	struct settings settings;
	struct args threads;
	struct workload workload;
	struct process processes[MOST_THREADS]; /* of --pid, as they were at the start */
	struct workspace workspace;
	char *copy;
	struct child watchdog;
	int signal_fd;
	struct app_summary summary;
};

/* A filter in the kernel knows no process, and keeps the threads that it is given by id. */
static void name_threads(struct app *app)
{
	const int *pids = app->settings.rules.pids;
	char pattern[32];
	glob_t found;
	int tid;

	for (const int *pid = pids; *pid; pid++)
		args_printf(&app->threads, "%d", *pid);
	for (const int *pid = pids; *pid; pid++) {
		snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", *pid);
		if (glob(pattern, 0, NULL, &found) != 0)
			continue;
		for (size_t i = 0; i < found.gl_pathc && app->threads.count < MOST_THREADS; i++)
			if (text_to_int(text_basename(text_of(found.gl_pathv[i])), &tid) &&
			    tid != *pid && priority_is_realtime(tid))
				args_printf(&app->threads, "%d", tid);
		globfree(&found);
	}
	app->settings.threads = (const char *const *)app->threads.argv;
}

static int find_processes(struct app *app, struct error *error)
{
	const int *pids = app->settings.rules.pids;

	for (size_t i = 0; pids[i]; i++)
		if (!process_read(pids[i], &app->processes[i]))
			return error_set(error, "--pid: process %d has ended", pids[i]);
	app->signal_fd = signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2);
	return MIN(app->signal_fd, 0);
}

static int hold_command(struct app *app, const char *const *command, struct error *error)
{
	if (workload_hold(&app->workload, command, NULL, NULL, error) < 0)
		return -1;
	app->settings.rules.pids[0] = app->workload.child.pid;
	app->settings.rules.is_command = true;
	app->signal_fd = app->workload.signal_fd;
	return 0;
}

/* It begins as a profile does, so that it is one even if nothing is added. */
static int create_copy(struct app *app, struct error *error)
{
	FILE *copy;

	if (workspace_create(&app->workspace, error) < 0)
		return -1;
	app->settings.copy = app->copy = memory_format("%s/profile", app->workspace.path);
	copy = file_create(app->copy, error);
	if (!copy)
		return -1;
	fprintf(copy, "# %s: watching\n", clock_date(clock_wall_ns()).string);
	return file_finish(copy, app->copy, error);
}

/* A pid that is used again is another process. */
static bool processes_have_ended(const struct app *app)
{
	struct process now;

	for (const struct process *process = app->processes;
	     process < app->processes + MOST_THREADS && process->pid; process++)
		if (process_read(process->pid, &now) && now.start_ns == process->start_ns)
			return false;
	return app->processes[0].pid;
}

/* Passes signals on to the watchdog until it has ended. */
static void await_watchdog(struct app *app, bool is_stopping)
{
	for (struct wakeups wakeups; child_poll(&app->watchdog); wakeups_wait(&wakeups)) {
		for (int number; (number = signals_next(app->signal_fd));) {
			if (number == SIGCHLD || number == SIGQUIT)
				continue;
			child_signal(&app->watchdog, number);
			is_stopping |= number != SIGUSR1 && number != SIGUSR2;
		}
		if (!is_stopping && processes_have_ended(app)) {
			child_signal(&app->watchdog, SIGTERM);
			is_stopping = true;
		}
		if (!is_stopping || !app->summary.watched.until_ns)
			app->summary.watched.until_ns = clock_now_ns();
		wakeups_clear(&wakeups);
		wakeups_on(&wakeups, app->signal_fd);
		wakeups_at(&wakeups, clock_now_ns() + PIDS_POLL_NS);
	}
}

/* Returns 0, or the status of a command that cannot be run. */
static int run_command(struct app *app, struct error *error)
{
	int status = workload_release(&app->workload, error);
	int64_t left_ns = 0;

	for (struct wakeups wakeups; !status && workload_poll(&app->workload);
	     wakeups_wait(&wakeups)) {
		if (!left_ns && !child_poll(&app->watchdog))
			left_ns = clock_now_ns();
		wakeups_clear(&wakeups);
		wakeups_on(&wakeups, app->signal_fd);
	}
	app->summary.watched.until_ns = clock_now_ns();
	app->summary.unwatched_ns = left_ns ? clock_now_ns() - left_ns : 0;
	child_signal(&app->watchdog, SIGTERM);
	return status;
}

static int prepare(struct app *app, const char *const *command, struct error *error)
{
	if ((command ? hold_command(app, command, error) : find_processes(app, error)) < 0 ||
	    create_copy(app, error) < 0)
		return -1;
	if (app->settings.rules.by_policy)
		name_threads(app);
	return watchdog_child_start(&app->watchdog, &app->settings, error);
}

/* The status that the watch itself has earned. */
static int watch(struct app *app, bool fails, struct error *error)
{
	int status = 0;

	app->summary = (struct app_summary){ &app->settings, .watched.from_ns = clock_now_ns() };
	if (app->workload.child.pid)
		status = run_command(app, error);
	await_watchdog(app, app->workload.child.pid);
	if (status) {
		log_error("%s", error->message);
		return status;
	}
	if (app_summary_print(&app->summary, stderr, error) < 0)
		return -1;
	return (fails ? app->summary.status : 0) ?: app->watchdog.status != 0;
}

int app_watch(const struct settings *settings, const char *const *command, bool fails,
	      struct error *error)
{
	/* Static, because the watchdog's threads read its settings until that process is gone. */
	static struct app app;
	int status = command ? workload_find(command[0], error) : 0;
	bool has_run;

	if (status) {
		log_error("%s", error->message);
		return status;
	}
	app.settings = *settings;
	status = prepare(&app, command, error);
	if (status == 0)
		status = watch(&app, fails, error);
	has_run = app.summary.settings && command && !app.workload.child.exec_errno;
	workload_close(&app.workload);
	child_release(&app.watchdog);
	workspace_remove(&app.workspace);
	if (!has_run || !app.workload.child.status)
		return status;
	if (status < 0)
		log_error("%s", error->message);
	return workload_propagate_status(&app.workload);
}
