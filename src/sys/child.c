#include "sys/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/memory.h"
#include "sys/signals.h"

#define EXIT_NOT_RUN 127
#define READS_PER_POLL 64
#define POLL_WITHOUT_PIDFD_NS (5 * MILLISECOND_NS)

/* The three standard streams, and the pipe that carries the errno of a failed exec. */
enum { IN, OUT, ERR, EXEC, CHANNELS };

struct channel {
	int ours;
	int theirs;
	bool borrowed;
};

static _Atomic int *published_pid;

void child_publish_pid(_Atomic int *pid)
{
	published_pid = pid;
}

static int open_channel(struct channel *channel, int which, struct child_stream stream)
{
	int ends[2];

	if (stream.kind == CHILD_INHERIT || stream.kind == CHILD_FD) {
		channel->theirs = stream.kind == CHILD_FD ? stream.fd : which;
		channel->borrowed = true;
		return 0;
	}
	if (stream.kind == CHILD_DEFAULT && which != ERR) {
		channel->theirs = open("/dev/null", O_RDWR | O_CLOEXEC);
		return channel->theirs < 0 ? -1 : 0;
	}
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	channel->ours = ends[which == IN];
	channel->theirs = ends[which != IN];
	return which == ERR ? fcntl(channel->ours, F_SETFL, O_NONBLOCK) : 0;
}

/* Our environment with the changes. The caller frees the array, and none of its strings. */
static char **make_environment(const char *const *changes)
{
	char **result = NULL;
	size_t capacity = 0;
	size_t count = 0;
	size_t changed;

	for (; changes && *changes; changes++)
		*MEMORY_PUSH(result, count, capacity) = (char *)*changes;
	changed = count;
	for (char **ours = environ; *ours; ours++) {
		bool replaced = false;

		for (size_t i = 0; i < changed; i++)
			replaced |= !strncmp(*ours, result[i], strcspn(result[i], "=") + 1);
		if (!replaced)
			*MEMORY_PUSH(result, count, capacity) = *ours;
	}
	*MEMORY_PUSH(result, count, capacity) = NULL;
	return result;
}

static int set_up_child(const struct child_plan *plan, const struct channel *channels, pid_t parent)
{
	/* The parent may have died before the request was made. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
		return ESRCH;
	if (plan->own_session)
		setsid();
	else if (!plan->same_group)
		setpgid(0, 0);
	for (int which = IN; which <= ERR; which++)
		if (channels[which].theirs != which && dup2(channels[which].theirs, which) < 0)
			return errno;
	for (int which = IN; which < CHANNELS; which++)
		if (channels[which].ours >= 0)
			close(channels[which].ours);
	for (size_t i = 0; i < COUNT_OF(plan->keep_fds); i++)
		if (plan->keep_fds[i] && fcntl(plan->keep_fds[i], F_SETFD, 0) < 0)
			return errno;
	return 0;
}

static void close_between(unsigned first, unsigned last)
{
#ifdef SYS_close_range
	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return;
#endif
	for (; first <= last && first < FD_SETSIZE; first++)
		close((int)first);
}

static void close_others(const struct child_plan *plan)
{
	for (unsigned kept = STDERR_FILENO, next; kept < INT_MAX; kept = next) {
		next = ~0U;
		for (size_t i = 0; i < COUNT_OF(plan->keep_fds); i++)
			if ((unsigned)plan->keep_fds[i] > kept)
				next = MIN(next, (unsigned)plan->keep_fds[i]);
		close_between(kept + 1, next - 1);
	}
}

static _Noreturn void become_child(const struct child_plan *plan, const struct channel *channels,
				   char *const *environment, pid_t parent)
{
	int failure = set_up_child(plan, channels, parent);

	if (!failure && !plan->argv) {
		close(channels[EXEC].theirs);
		if (plan->close_others)
			close_others(plan);
		_exit(plan->in_child(plan->context));
	}
	if (!failure && plan->in_child)
		failure = plan->in_child(plan->context);
	if (!failure) {
		if (plan->before_exec)
			plan->before_exec(plan->context);
		signals_restore();
		execvpe(plan->program ?: plan->argv[0], plan->argv, environment);
		failure = errno;
	}
	file_write_all(channels[EXEC].theirs, (struct text){ (char *)&failure, sizeof(failure) });
	_exit(EXIT_NOT_RUN);
}

/* After a fork, each of our threads would take a page fault at its next write to any page. */
static pid_t spawn(const struct child_plan *plan, const struct channel *channels)
{
	char **environment = make_environment(plan->environment);
	pid_t parent = getpid();

	/* NOLINTBEGIN(clang-analyzer-*fork): the child only makes system calls */
	pid_t pid = plan->in_child ? fork() : vfork();

	if (!pid)
		become_child(plan, channels, environment, parent);
	/* NOLINTEND(clang-analyzer-*fork) */
	free(environment);
	return pid;
}

/* Blocks until the exec, which closes the pipe, or the child's end. */
static int check_exec(struct child *child, struct error *error)
{
	while (child->exec_fd >= 0 && read(child->exec_fd, &child->exec_errno, sizeof(int)) < 0 &&
	       errno == EINTR)
		;
	file_close(&child->exec_fd);
	errno = child->exec_errno;
	return errno ? error_errno(error, "cannot run %s", child->program) : 0;
}

int child_start(struct child *child, const struct child_plan *plan, struct error *error)
{
	const struct child_stream streams[] = { plan->in, plan->out, plan->err, { CHILD_PIPE, 0 } };
	const char *name = plan->argv ? plan->argv[0] : "a process";
	struct channel channels[CHANNELS];
	pid_t pid = 0;

	for (int which = IN; which < CHANNELS; which++) {
		channels[which] = (struct channel){ .ours = -1, .theirs = -1 };
		if (!pid && open_channel(&channels[which], which, streams[which]) < 0)
			pid = -1;
	}
	if (!pid)
		pid = spawn(plan, channels);
	for (int which = IN; which < CHANNELS; which++) {
		if (!channels[which].borrowed)
			file_close(&channels[which].theirs);
		if (pid < 0)
			file_close(&channels[which].ours);
	}
	*child = (struct child){ 0 };
	if (pid < 0)
		return error_errno(error, "cannot start %s", name);

	*child = (struct child){ .pid = pid,
				 .running = true,
				 .leads_group = !plan->same_group,
				 .in_fd = channels[IN].ours,
				 .out_fd = channels[OUT].ours,
				 .err_fd = channels[ERR].ours,
				 .exec_fd = channels[EXEC].ours };
	text_copy(text_of(name), child->program, sizeof(child->program));
	if (published_pid)
		*published_pid = pid;

	/* Both sides do this, so that the group exists whichever of them runs first. */
	if (child->leads_group)
		setpgid(pid, pid);
	if (!plan->without_wait && check_exec(child, error) < 0) {
		child_release(child);
		return -1;
	}
	return 0;
}

/* When last_words is full, its older half goes. */
static void hear(struct child *child)
{
	const size_t half = sizeof(child->last_words) / 2;

	for (int i = 0; i < READS_PER_POLL && child->err_fd >= 0; i++) {
		size_t used = strlen(child->last_words);
		ssize_t got;

		if (used == sizeof(child->last_words) - 1) {
			if (!*child->first_words)
				text_copy(text_of(child->last_words), child->first_words,
					  sizeof(child->first_words));
			used -= half;
			memmove(child->last_words, child->last_words + half, used + 1);
		}
		got = read(child->err_fd, child->last_words + used,
			   sizeof(child->last_words) - 1 - used);
		if (got == 0)
			file_close(&child->err_fd);
		if (got <= 0)
			return;
		child->last_words[used + (size_t)got] = '\0';
	}
}

static void reap(struct child *child, int options)
{
	pid_t reaped;

	do
		reaped = waitpid(child->pid, &child->status, options);
	while (reaped < 0 && errno == EINTR);
	child->running = reaped == 0;
	if (!child->running && published_pid && *published_pid == child->pid)
		*published_pid = 0;
}

bool child_poll(struct child *child)
{
	if (child->running)
		reap(child, WNOHANG);
	if (child->pid)
		hear(child);
	return child->running;
}

/* Readable when the process ends; -1 before Linux 5.3. */
static int open_pidfd(pid_t pid)
{
#ifdef SYS_pidfd_open
	return (int)syscall(SYS_pidfd_open, pid, 0);
#else
	(void)pid;
	return -1;
#endif
}

bool child_wait(struct child *child, int64_t deadline_ns)
{
	int pidfd = child->running ? open_pidfd(child->pid) : -1;

	while (child_poll(child) && clock_now_ns() < deadline_ns) {
		struct pollfd fds[] = { { .fd = pidfd, .events = POLLIN },
					{ .fd = child->err_fd, .events = POLLIN } };
		int64_t wake_ns = pidfd < 0 ? clock_now_ns() + POLL_WITHOUT_PIDFD_NS : deadline_ns;

		poll(fds, COUNT_OF(fds), clock_timeout_ms(wake_ns));
	}
	file_close(&pidfd);
	return !child->running;
}

bool child_is_asleep(const struct child *child)
{
	char status[512] = "";

	file_peek(status, sizeof(status), "/proc/%d/status", (int)child->pid);
	return !strstr(status, "State:\tR") && !strstr(status, "State:\tD");
}

void child_signal(const struct child *child, int number)
{
	if (child->running)
		kill(child->pid, number);
}

/* The group holds what the child started: a wrapper script's real perf, or perf's addr2line. */
static void kill_with_group(const struct child *child)
{
	if (child->running && child->leads_group)
		kill(-child->pid, SIGKILL);
	child_signal(child, SIGKILL);
}

void child_abandon(struct child *child)
{
	child->timed_out = child->timed_out || child->running;
	kill_with_group(child);
}

void child_stop(struct child *child, int number, int64_t grace_ns)
{
	child_signal(child, number);
	if (child_wait(child, clock_now_ns() + grace_ns))
		return;
	child_abandon(child);
	child_wait(child, NEVER_NS);
}

/* The last words on one line, in a message's share of the room. */
static int add_last_words(const struct child *child, struct error *error)
{
	struct text rest = text_of(child->last_words);
	char line[sizeof(error->message) / 3] = ":";
	size_t used = 1;

	for (struct text word; (word = text_word(&rest)).length && used + 2 < sizeof(line);) {
		line[used++] = ' ';
		text_copy(word, line + used, sizeof(line) - used);
		used += strlen(line + used);
	}
	if (used > 1)
		strncat(error->message, line, sizeof(error->message) - strlen(error->message) - 1);
	return -1;
}

int child_result(struct child *child, const char *name, struct error *error)
{
	if (!child->pid)
		return error_set(error, "%s was not started", name);
	if (child->timed_out)
		error_set(error, "%s hung and was killed", name);
	else if (check_exec(child, error) < 0)
		return -1;
	else if (WIFSIGNALED(child->status))
		error_set(error, "%s was killed by signal %d (%s)", name, WTERMSIG(child->status),
			  strsignal(WTERMSIG(child->status)));
	else if (WEXITSTATUS(child->status))
		error_set(error, "%s failed with status %d", name, WEXITSTATUS(child->status));
	else
		return 0;
	return add_last_words(child, error);
}

void child_release(struct child *child)
{
	if (!child->pid)
		return;
	kill_with_group(child);
	if (child->running)
		reap(child, 0);
	hear(child);
	file_close(&child->in_fd);
	file_close(&child->out_fd);
	file_close(&child->err_fd);
	file_close(&child->exec_fd);
}
