#include "perf/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/signals.h"

#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_BY_SIGNAL 128

/* Where execvp() looks when PATH is unset. */
#define DEFAULT_PATH "/bin:/usr/bin"

enum { READ_END, WRITE_END };

/* 0, or the errno that an exec of path would fail with. */
static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == ENOTDIR ? ENOENT : errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return access(path, X_OK) < 0 ? errno : 0;
}

static int search_path(const char *name)
{
	const char *list = getenv("PATH");
	int failure = ENOENT;

	for (const char *entry = list ? list : DEFAULT_PATH; entry && failure;) {
		const char *end = strchrnul(entry, ':');
		char *path = memory_format("%.*s%s%s", (int)(end - entry), entry,
					   end == entry ? "" : "/", name);
		int outcome = check_program(path);

		/* A directory that we may not search says nothing about the command. */
		if (!outcome || (outcome == EACCES && access(path, F_OK) == 0))
			failure = outcome;
		free(path);
		entry = *end ? end + 1 : NULL;
	}
	return failure;
}

static int failure_status(const struct error *error)
{
	return error->number == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

int workload_find(const char *name, struct error *error)
{
	bool is_path = strchr(name, '/');

	errno = is_path ? check_program(name) : search_path(name);
	if (!errno)
		return 0;
	if (errno == ENOENT && !is_path) {
		error_set(error, "%s: command not found; check its spelling and PATH", name);
		return EXIT_NOT_FOUND;
	}
	error_errno(error, "cannot run %s", name);
	return failure_status(error);
}

static int wait_at_gate(void *context)
{
	struct workload *workload = context;
	ssize_t got;
	char go;

	file_close(&workload->gate_fds[WRITE_END]);
	do
		got = read(workload->gate_fds[READ_END], &go, 1);
	while (got < 0 && errno == EINTR);
	return got == 1 ? 0 : ECANCELED;
}

static void close_descriptors(struct workload *workload)
{
	file_close(&workload->gate_fds[READ_END]);
	file_close(&workload->gate_fds[WRITE_END]);
	file_close(&workload->signal_fd);
}

int workload_hold(struct workload *workload, const char *const *argv,
		  const struct child_stream outputs[2], struct error *error)
{
	const struct child_stream ours = { .kind = CHILD_INHERIT };
	const struct child_plan plan = { .argv = (char *const *)argv,
					 .in = ours,
					 .out = outputs ? outputs[0] : ours,
					 .err = outputs ? outputs[1] : ours,
					 .same_group = true,
					 .without_wait = true,
					 .in_child = wait_at_gate,
					 .context = workload };

	*workload = (struct workload){ .name = argv[0], .gate_fds = { -1, -1 } };
	workload->signal_fd =
		signals_open(error, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2);
	if (workload->signal_fd < 0)
		return -1;
	if (pipe2(workload->gate_fds, O_CLOEXEC) < 0)
		error_errno(error, "cannot start %s", workload->name);
	else if (child_start(&workload->child, &plan, error) == 0)
		return 0;
	close_descriptors(workload);
	return -1;
}

int workload_release(struct workload *workload, struct error *error)
{
	/* We still hold the reading end, so this succeeds even if the child is gone. */
	file_write_all(workload->gate_fds[WRITE_END], TEXT("!"));

	/* Until the child is reaped, its exec is all that can be found to have failed. */
	if (child_result(&workload->child, workload->name, error) == 0)
		return 0;
	if (error->number == ENOENT)
		error_advise(error, "its interpreter or loader is missing");
	return failure_status(error);
}

/* The command shares our process group, so what went to the whole group has reached it already. */
static bool reached_command(const struct workload *workload, const struct signalfd_siginfo *info)
{
	/* A terminal signals its foreground group; but a hangup, only the session's leader. */
	if (info->ssi_code == SI_KERNEL)
		return info->ssi_signo != SIGHUP || getsid(0) != getpid();
	return (pid_t)info->ssi_pid == workload->child.pid;
}

bool workload_poll(struct workload *workload)
{
	struct signalfd_siginfo info;

	if (!workload->child.pid)
		return false;
	while (read(workload->signal_fd, &info, sizeof(info)) == sizeof(info))
		if (info.ssi_signo != SIGCHLD && !reached_command(workload, &info))
			child_signal(&workload->child, (int)info.ssi_signo);
	return child_poll(&workload->child);
}

void workload_close(struct workload *workload)
{
	if (!workload->child.pid)
		return;
	child_release(&workload->child);
	close_descriptors(workload);
}

int workload_pass_on(const struct workload *workload)
{
	int number = WTERMSIG(workload->child.status);
	sigset_t only;

	if (!WIFSIGNALED(workload->child.status))
		return WEXITSTATUS(workload->child.status);

	/* A shell ends a loop only if its child died of SIGINT. Our core must not replace its. */
	fflush(NULL);
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return EXIT_BY_SIGNAL + number;
}
