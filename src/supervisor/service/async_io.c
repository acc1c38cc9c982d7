#include "supervisor/service/async_io.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <syslog.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/idle_group.h"
#include "sys/local_socket.h"
#include "sys/thread.h"
#include "ui/log.h"

/* Longer than a normal thread on a starved CPU waits for its turn. */
#define STOP_TIMEOUT_NS (3 * SECOND_NS)

/* A log line's kind is its level. */
enum { PRINT_LATENESS = 16, SAY_READY, WRITE_METRICS, DISCARD, CLOSE, YIELD, HURRY };

enum { RECEIVE_END, SEND_END };

struct request {
	char kind;
	char text[LOG_LINE_BYTES];
};

/* Requests come through a socket, since the worker sends some. A full one refuses the newest. */
struct io_thread {
	void (*serve)(const struct request *request);
	int fds[2];
	pthread_t thread;
	bool started;
};

static struct {
	const struct settings *settings;
	const struct metrics *metrics;
	struct io_thread log;
	struct io_thread files;
	_Atomic int dropped_lines;
	_Atomic bool metrics_due;
	bool metrics_failing;
} io;

static bool send_request(const struct io_thread *thread, int kind, struct text text)
{
	struct request request;

	request.kind = (char)kind;
	text_copy(text, request.text, sizeof(request.text));
	return send(thread->fds[SEND_END], &request,
		    sizeof(request.kind) + strlen(request.text) + 1,
		    MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static void *serve_requests(void *context)
{
	const struct io_thread *thread = context;
	struct request request;

	for (ssize_t got; (got = recv(thread->fds[RECEIVE_END], &request, sizeof(request), 0));)
		if (got > 0)
			thread->serve(&request);
	return NULL;
}

static int start_thread(struct io_thread *thread, const char *name, struct error *error)
{
	const struct thread_plan plan = { name, .run = serve_requests, .context = thread };

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, thread->fds) == 0)
		errno = thread_start(&thread->thread, &plan);
	thread->started = !errno;
	return errno ? error_errno(error, "cannot start the %s thread", name) : 0;
}

static void stop_thread(const struct io_thread *thread)
{
	if (!thread->started)
		return;
	shutdown(thread->fds[SEND_END], SHUT_WR);
	thread_join(thread->thread, STOP_TIMEOUT_NS);
}

/* Not syslog(3), which waits for a slow daemon while it holds a lock of the C library. */
static void write_line(enum log_level level, const char *line)
{
	char datagram[LOG_LINE_BYTES + 64];

	if (io.settings->syslog) {
		snprintf(datagram, sizeof(datagram), "<%d>" PACKAGE_NAME "[%d]: %s",
			 LOG_DAEMON | (int)level, getpid(), line);
		local_socket_send(_PATH_LOG, text_of(datagram));
	}
	log_write(level, text_of(line));
}

static void serve_log(const struct request *request)
{
	int dropped = atomic_exchange(&io.dropped_lines, 0);
	char notice[80];

	if (dropped) {
		snprintf(notice, sizeof(notice),
			 "%d lines were dropped: standard error was blocked", dropped);
		write_line(LOG_LEVEL_WARNING, notice);
	}
	if (request->kind == SAY_READY)
		file_write_all(io.settings->ready_fd, TEXT("\n"));
	else if (request->kind != PRINT_LATENESS)
		write_line((enum log_level)request->kind, request->text);
	for (size_t i = 0; request->kind == PRINT_LATENESS && i < io.metrics->heartbeat_count; i++)
		histogram_print(&io.metrics->cpus[i].lateness, io.metrics->cpus[i].cpu);
}

static void write_metrics(void)
{
	struct error error;
	bool failed;

	io.metrics_due = false;
	failed = metrics_write(io.metrics, io.settings->metrics, &error) < 0;
	if (failed && !io.metrics_failing)
		log_warning("%s; the metrics will be stale until that is mended", error.message);
	io.metrics_failing = failed;
}

static void discard(const char *prefix)
{
	struct text name = text_basename(text_of(prefix));
	const struct dirent *entry;
	char path[LOG_LINE_BYTES];
	DIR *directory;

	text_copy(text_between(prefix, name.bytes), path, sizeof(path));
	directory = opendir(path);
	if (!directory)
		return;
	while ((entry = readdir(directory)))
		if (text_starts_with(text_of(entry->d_name), name.bytes))
			unlinkat(dirfd(directory), entry->d_name, 0);
	closedir(directory);
}

static void serve_files(const struct request *request)
{
	int number = -1;

	text_to_int(text_of(request->text), &number);
	if (request->kind == WRITE_METRICS)
		write_metrics();
	else if (request->kind == DISCARD)
		discard(request->text);
	else if (request->kind == CLOSE)
		close(number);
	else
		idle_group_set(number, request->kind == YIELD);
}

static void send_line(enum log_level level, struct text line)
{
	if (!send_request(&io.log, (int)level, line))
		io.dropped_lines++;
}

int async_io_start(const struct settings *settings, const struct metrics *metrics,
		   struct error *error)
{
	io.settings = settings;
	io.metrics = metrics;
	io.log.serve = serve_log;
	io.files.serve = serve_files;
	if (start_thread(&io.log, "log", error) < 0 || start_thread(&io.files, "files", error) < 0)
		return -1;
	log_redirect(send_line);
	return 0;
}

void async_io_stop(void)
{
	stop_thread(&io.files);
	stop_thread(&io.log);
	log_redirect(NULL);
}

int async_io_log_fd(void)
{
	return io.log.fds[SEND_END];
}

void async_io_log_to(int fd)
{
	io.log.fds[SEND_END] = fd;
	log_redirect(send_line);
}

void async_io_print_lateness(void)
{
	send_request(&io.log, PRINT_LATENESS, TEXT(""));
}

void async_io_say_ready(void)
{
	if (io.settings->ready_fd)
		send_request(&io.log, SAY_READY, TEXT(""));
}

void async_io_write_metrics(void)
{
	if (io.settings->metrics && !atomic_exchange(&io.metrics_due, true) &&
	    !send_request(&io.files, WRITE_METRICS, TEXT("")))
		io.metrics_due = false;
}

void async_io_discard(const char *prefix)
{
	if (io.files.started)
		send_request(&io.files, DISCARD, text_of(prefix));
	else
		unlink(prefix);
}

static bool send_number(int kind, int number)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%d", number);
	return io.files.started && send_request(&io.files, kind, text_of(digits));
}

void async_io_set_idle_group(pid_t pid, bool yields)
{
	send_number(yields ? YIELD : HURRY, pid);
}

int async_io_close(int fd)
{
	return send_number(CLOSE, fd) ? 0 : close(fd);
}
