#include "watch/service/async_io.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#include "sys/local_socket.h"
#include "ui/log.h"
#include "watch/service/io_thread.h"

/* A log line's kind is its level. */
enum { PRINT_LATENESS = 16, WRITE_METRICS, DISCARD };

static struct {
	const struct settings *settings;
	const struct metrics *metrics;
	struct io_thread log;
	struct io_thread files;
	_Atomic int dropped_lines;
	_Atomic bool metrics_due;
	bool metrics_failing;
} chores;

/* Not syslog(3): a worker forked while that held libc's time zone lock would never get it. */
static void write_line(enum log_level level, const char *line)
{
	char datagram[LOG_LINE_BYTES + 64];

	if (chores.settings->syslog) {
		snprintf(datagram, sizeof(datagram), "<%d>" PACKAGE_NAME "[%d]: %s",
			 LOG_DAEMON | (int)level, getpid(), line);
		local_socket_send(_PATH_LOG, text_of(datagram));
	}
	log_write(level, text_of(line));
}

static void run_log_errand(int kind, const char *words)
{
	int dropped = atomic_exchange(&chores.dropped_lines, 0);
	char notice[80];

	if (dropped) {
		snprintf(notice, sizeof(notice),
			 "%d lines were dropped: standard error was blocked", dropped);
		write_line(LOG_LEVEL_WARNING, notice);
	}
	if (kind != PRINT_LATENESS)
		write_line((enum log_level)kind, words);
	for (size_t i = 0; kind == PRINT_LATENESS && i < chores.metrics->cpu_count; i++)
		histogram_print(&chores.metrics->cpus[i].lateness, chores.metrics->cpus[i].cpu);
}

static void write_metrics(void)
{
	struct error error;
	bool failed;

	chores.metrics_due = false;
	failed = metrics_write(chores.metrics, chores.settings->metrics, &error) < 0;
	if (failed && !chores.metrics_failing)
		log_warning("%s; the metrics will be stale until that is mended", error.message);
	chores.metrics_failing = failed;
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

static void run_file_errand(int kind, const char *words)
{
	if (kind == WRITE_METRICS)
		write_metrics();
	else
		discard(words);
}

static void send_line(enum log_level level, struct text line)
{
	if (!io_thread_send(&chores.log, (int)level, line))
		chores.dropped_lines++;
}

int async_io_start(const struct settings *settings, const struct metrics *metrics,
		   const cpu_set_t *cpus, struct error *error)
{
	chores.settings = settings;
	chores.metrics = metrics;
	chores.log.run = run_log_errand;
	chores.files.run = run_file_errand;
	if (io_thread_start(&chores.log, "log", cpus, error) < 0 ||
	    io_thread_start(&chores.files, "files", cpus, error) < 0)
		return -1;
	log_redirect(send_line);
	return 0;
}

void async_io_stop(void)
{
	io_thread_stop(&chores.files);
	io_thread_stop(&chores.log);
	log_redirect(NULL);
}

int async_io_log_fd(void)
{
	return chores.log.fds[1];
}

void async_io_print_lateness(void)
{
	io_thread_send(&chores.log, PRINT_LATENESS, TEXT(""));
}

void async_io_write_metrics(void)
{
	if (chores.settings->metrics && !atomic_exchange(&chores.metrics_due, true) &&
	    !io_thread_send(&chores.files, WRITE_METRICS, TEXT("")))
		chores.metrics_due = false;
}

void async_io_discard(const char *prefix)
{
	io_thread_send(&chores.files, DISCARD, text_of(prefix));
}
