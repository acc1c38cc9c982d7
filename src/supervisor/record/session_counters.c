#include "supervisor/record/session_counters.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/perf.h"
#include "stat/set_probe.h"
#include "sys/clock.h"
#include "ui/log.h"

static void read_events(struct session_counters *counters, int fd)
{
	char bytes[SET_PROBE_MOST_BYTES];
	ssize_t length = read(fd, bytes, sizeof(bytes));

	for (struct text lines = { bytes, (size_t)MAX(length, 0) }; lines.length;) {
		struct text word = text_cut(&lines, '\n');

		counters->per_socket |= text_is(word, SET_PROBE_PER_SOCKET);
		args_printf(&counters->events, "%.*s", TEXT_ARGS(word));
	}
}

static int probe_result(struct child *probe, struct error *error)
{
	struct text words = text_trim(text_of(probe->last_words));

	if (child_result(probe, SET_PROBE_NAME, error) == 0) {
		log_warnings(words);
		return 0;
	}
	if (WIFEXITED(probe->status) && words.length) {
		error_set(error, "%.*s", TEXT_ARGS(words));
		error->usage = WEXITSTATUS(probe->status) == SET_PROBE_BAD_SET;
	}
	return -1;
}

int session_counters_prepare(struct session_counters *counters, int converter_fd,
			     const char *set_name, const char *perf, struct error *error)
{
	const char *const argv[] = { SET_PROBE_NAME, set_name, perf, NULL };
	char program[32];
	const struct child_plan plan = { (char *const *)argv, program, .out.kind = CHILD_PIPE };
	struct child probe;

	*counters = (struct session_counters){ .perf = perf };
	snprintf(program, sizeof(program), "/proc/self/fd/%d", converter_fd);
	if (child_start(&probe, &plan, error) < 0)
		return error_prefix(error, "--stat");

	/* The probe has its own time limit on each perf that it runs. */
	child_wait(&probe, NEVER_NS);
	read_events(counters, probe.out_fd);
	child_release(&probe);
	return probe_result(&probe, error) < 0 ? error_prefix(error, "--stat") : 0;
}

void session_counters_args(const struct session_counters *counters, const cpu_set_t *cpus,
			   const char *path, struct args *args)
{
	perf_args(args, counters->perf, "stat");
	args_add(args, "-x;", "-o", path);
	args_add_all(args, (const char *const *)counters->events.argv);
	if (counters->per_socket)
		args_add(args, "-a");
	else
		args_add(args, "-A", "-C", cpus_format(cpus).string);
}
