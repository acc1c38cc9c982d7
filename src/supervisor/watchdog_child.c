#include "supervisor/watchdog_child.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/supervisor.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "sys/wakeups.h"
#include "ui/log.h"

#define EXIT_USAGE 2
#define POLL_NS (100 * MILLISECOND_NS)

static int run_watchdog(void *settings)
{
	struct error error;
	int status = supervisor_run(settings, &error);

	if (status >= 0)
		return status;
	log_error("%s", error.message);
	return error.usage ? EXIT_USAGE : EXIT_FAILURE;
}

static bool is_interrupted(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

int watchdog_child_start(struct child *child, struct settings *settings, struct error *error)
{
	const struct child_plan plan = { .out.kind = CHILD_INHERIT,
					 .err.kind = CHILD_INHERIT,
					 .in_child = run_watchdog,
					 .context = settings };
	struct wakeups wakeups;
	int ready_fds[2], result;

	if (pipe2(ready_fds, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");
	settings->ready_fd = ready_fds[1];
	result = child_start(child, &plan, error);
	do {
		wakeups_clear(&wakeups);
		wakeups_on(&wakeups, ready_fds[0]);
		wakeups_at(&wakeups, clock_now_ns() + POLL_NS);
		wakeups_wait(&wakeups);
	} while (child_poll(child) && !wakeups_fired(&wakeups, ready_fds[0]) && !is_interrupted());
	file_close(&ready_fds[0]);
	file_close(&ready_fds[1]);
	if (result < 0 || child->running)
		return result;
	return WIFEXITED(child->status) ? WEXITSTATUS(child->status) ?: EXIT_FAILURE :
					  child_result(child, "the watchdog", error);
}
