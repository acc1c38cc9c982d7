#include "perf/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "ui/quote.h"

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

void workload_path_candidates(const char *directories, const char *name, struct args *paths)
{
	char *copy = text_duplicate(text_of(directories));

	for (char *rest = copy, *directory; (directory = strsep(&rest, ":"));)
		args_printf(paths, "%s%s%s", directory, *directory ? "/" : "", name);
	free(copy);
}

static int search_path(const char *name, char found[PATH_MAX])
{
	struct args paths = { 0 };
	int failure = ENOENT;

	workload_path_candidates(getenv("PATH") ?: DEFAULT_PATH, name, &paths);
	for (size_t i = 0; i < paths.count && failure; i++) {
		int outcome = check_program(paths.argv[i]);

		/* A directory that we may not search says nothing about the command. */
		if (!outcome || (outcome == EACCES && access(paths.argv[i], F_OK) == 0))
			failure = outcome;
		text_copy(text_of(paths.argv[i]), found, PATH_MAX);
	}
	args_free(&paths);
	return failure;
}

static int failure_status(const struct error *error)
{
	return error->number == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}

int workload_find(const char *name, struct error *error)
{
	bool is_path = strchr(name, '/');
	char found[PATH_MAX];

	errno = is_path ? check_program(name) : search_path(name, found);
	if (!errno)
		return 0;
	if (errno == ENOENT && !is_path) {
		error_set(error, "%s: command not found; check its spelling and PATH", name);
		return EXIT_NOT_FOUND;
	}
	error_errno(error, "cannot run %s", name);
	return failure_status(error);
}

bool workload_locate(const char *name, char path[PATH_MAX])
{
	char found[PATH_MAX];

	text_copy(text_of(name), found, sizeof(found));
	return (strchr(name, '/') ? check_program(name) : search_path(name, found)) == 0 &&
	       realpath(found, path);
}

bool workload_changes_ids(const char *name)
{
	char path[PATH_MAX];
	struct statvfs mount;
	struct stat status;

	if (!workload_locate(name, path) || stat(path, &status) < 0 || statvfs(path, &mount) < 0 ||
	    mount.f_flag & ST_NOSUID || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	       (status.st_mode & S_ISGID && status.st_gid != getgid());
}

char *workload_describe(const char *const *argv)
{
	struct args words = { 0 };
	struct buffer line = { 0 };

	args_add_all(&words, argv);
	quote_command(&words, &line);
	args_free(&words);
	return (char *)buffer_string(&line);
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
		  const char *const *environment, const struct child_stream outputs[2],
		  struct error *error)
{
	const struct child_stream ours = { .kind = CHILD_INHERIT };
	const struct child_plan plan = { .argv = (char *const *)argv,
					 .environment = environment,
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

	/* The child has not been reaped, so the only failure that this can report is the exec's. */
	if (child_result(&workload->child, workload->name, error) == 0)
		return 0;
	if (error->number == ENOENT)
		error_advise(error, "its interpreter or loader is missing");
	return failure_status(error);
}

/* The command shares our process group, so what went to the whole group has reached it already. */
static bool reached_command(const struct workload *workload, const struct signalfd_siginfo *info)
{
	/* A terminal signals its foreground group, but sends SIGHUP only to the session leader. */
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

void workload_wait(struct workload *workload, struct perf_session *perf, int64_t deadline_ns)
{
	while (workload_poll(workload) && clock_now_ns() < deadline_ns) {
		struct wakeups wakeups;

		wakeups_clear(&wakeups);
		perf_session_poll(perf, &wakeups);
		wakeups_on(&wakeups, workload->signal_fd);
		wakeups_at(&wakeups, deadline_ns);
		wakeups_wait(&wakeups);
	}
}

void workload_close(struct workload *workload)
{
	if (!workload->child.pid)
		return;
	child_release(&workload->child);
	close_descriptors(workload);
}

int workload_propagate_status(const struct workload *workload)
{
	int number = WTERMSIG(workload->child.status);
	sigset_t only;

	if (!WIFSIGNALED(workload->child.status))
		return WEXITSTATUS(workload->child.status);

	/*
	 * A shell leaves a loop only if its child died of SIGINT, so we die of the same signal.
	 * We dump no core, which would overwrite the command's.
	 */
	fflush(NULL);
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return EXIT_BY_SIGNAL + number;
}
