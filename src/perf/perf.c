#include "perf/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/pmu.h"
#include "perf/tracefs.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/priority.h"

#define VERSION_TIMEOUT_NS (5 * SECOND_NS)
#define DRY_RUN_TIMEOUT_NS (10 * SECOND_NS)
#define OUTPUT_LIMIT_BYTES ((size_t)64 << 20)
#define CHUNK_BYTES 4096
#define INSTALL_PERF                                                                               \
	"install perf (Debian: linux-perf, Ubuntu: linux-tools-$(uname -r), Fedora: perf), "       \
	"or name it with --perf"

static const char *const call_graph_names[] = {
	[CALL_GRAPH_FP] = "fp",
	[CALL_GRAPH_DWARF] = "dwarf",
	[CALL_GRAPH_LBR] = "lbr",
};

/* What perf says, and what to do about it. The first match wins. */
static const struct {
	const char *words;
	const char *advice;
} remedies[] = {
	{ "not found for kernel", "this perf is only a wrapper; " INSTALL_PERF },
	{ "is not installed", "this perf is only a wrapper; " INSTALL_PERF },
	{ "event syntax error", "`perf list` shows this machine's events" },
	{ "is not supported", "`perf list` shows this machine's events" },
	{ "support sampling", "these counters have no interrupt; only cpu-clock can be sampled" },
	{ "branch stack", "this CPU has no LBR; use --call-graph=fp or dwarf" },
	{ "perf_event_mlock_kb", "raise kernel.perf_event_mlock_kb, or grant CAP_IPC_LOCK" },
	{ "No space left", "free some space, or set TMPDIR" },
};

void perf_args(struct args *args, const char *perf, const char *subcommand)
{
	args_add(args, perf ? perf : "perf", subcommand);
}

static int explain_absence(struct error *error)
{
	return error->number == ENOENT || error->number == EACCES ?
		       error_advise(error, INSTALL_PERF) :
		       -1;
}

static bool may_name_tracepoint(const struct args *args)
{
	for (size_t i = 1; i < args->count; i++)
		if (!strcmp(args->argv[i - 1], "-e") && strchr(args->argv[i], ':'))
			return true;
	return false;
}

int perf_start(struct child *child, const struct args *args, const struct child_plan *plan,
	       struct error *error)
{
	struct child_plan complete = plan ? *plan : (struct child_plan){ 0 };
	char tracefs[sizeof("TRACEFS_PATH=") + PATH_MAX];
	const char *const environment[] = {
		"LC_ALL=C",
		complete.environment ? complete.environment[0] : "PERF_CONFIG=/dev/null",
		"PERF_CONFIG_NOSYSTEM=1",
		"PERF_CONFIG_NOGLOBAL=1",
		"PERF_PAGER=cat",
		"DEBUGINFOD_URLS=",
		tracefs,
		NULL,
	};
	struct error ignored;

	/* Unless it is told where tracefs is, perf mounts it, and leaves it mounted. */
	if (may_name_tracepoint(args))
		tracefs_find(&ignored);
	snprintf(tracefs, sizeof(tracefs), "TRACEFS_PATH=%s",
		 tracefs_for_child(&complete.keep_fds[2]));
	complete.argv = args->argv;
	complete.environment = environment;
	return child_start(child, &complete, error) < 0 ? explain_absence(error) : 0;
}

static int explain_refusal(const char *name, struct error *error)
{
	int64_t paranoid;

	if (priority_has_capability(CAP_SYS_ADMIN))
		error_set(error, "%s has no permission, even with CAP_SYS_ADMIN; %s", name,
			  "a container, seccomp or a security module must allow perf_event_open");
	else if (file_read_int("/proc/sys/kernel/perf_event_paranoid", &paranoid))
		error_set(error,
			  "%s has no permission: kernel.perf_event_paranoid is %" PRId64
			  "; run as root or grant %s",
			  name, paranoid, paranoid > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
	else
		error_set(error, "%s has no permission; run as root or grant CAP_PERFMON", name);
	error->number = EACCES;
	return -1;
}

/* "Error: unknown option `control=fd:3,4'", before pages of usage. Empty if perf said no such
 * thing. */
static struct text option_complaint(const struct child *child)
{
	for (struct text rest = text_of(child_first_words(child)); rest.length;) {
		struct text line = text_trim(text_cut(&rest, '\n'));

		if (text_skip(&line, "Error: ") &&
		    (text_starts_with(line, "unknown option `") ||
		     text_starts_with(line, "unknown switch `") ||
		     text_starts_with(line, "switch `D' expects an unsigned")))
			return line;
	}
	return TEXT("");
}

int perf_result(struct child *child, const char *name, struct error *error)
{
	struct text words = text_of(child->last_words);
	struct text complaint = option_complaint(child);

	if (child_result(child, name, error) == 0)
		return 0;
	if (error->number)
		return explain_absence(error);
	if (complaint.length)
		return error_set(error, "%s is too old (%.*s); %s", name, TEXT_ARGS(complaint),
				 "install perf " PERF_OLDEST_VERSION
				 " or later, or name one with --perf");

	/* perf's essay on permissions can outgrow last_words, so its end counts too. */
	if (text_contains(words, "perf_event_paranoid") || text_contains(words, "No permission"))
		return explain_refusal(name, error);
	for (size_t i = 0; i < COUNT_OF(remedies); i++)
		if (text_contains(words, remedies[i].words))
			return error_advise(error, "%s", remedies[i].advice);
	return -1;
}

static void collect_output(struct child *child, int64_t deadline_ns, struct buffer *output)
{
	while (child->out_fd >= 0 && clock_now_ns() < deadline_ns &&
	       output->length < OUTPUT_LIMIT_BYTES) {
		struct pollfd fds[] = { { .fd = child->out_fd, .events = POLLIN },
					{ .fd = child->err_fd, .events = POLLIN } };
		ssize_t got;

		poll(fds, COUNT_OF(fds), clock_timeout_ms(deadline_ns));
		child_poll(child);
		if (!fds[0].revents)
			continue;
		got = read(child->out_fd, buffer_reserve(output, CHUNK_BYTES), CHUNK_BYTES);
		if (got > 0)
			output->length += (size_t)got;
		else
			file_close(&child->out_fd);
	}
}

int perf_run(const struct args *args, int64_t timeout_ns, struct buffer *output,
	     struct error *error)
{
	const struct child_plan plan = { .out.kind = output ? CHILD_PIPE : CHILD_DEFAULT };
	int64_t deadline_ns = clock_now_ns() + timeout_ns;
	struct child child;
	char name[256];

	if (perf_start(&child, args, &plan, error) < 0)
		return -1;
	if (output)
		collect_output(&child, deadline_ns, output);
	if (!child_wait(&child, deadline_ns))
		child_abandon(&child);
	child_release(&child);
	snprintf(name, sizeof(name), "%s %s", args->argv[0], args->argv[1]);
	return perf_result(&child, name, error);
}

int perf_check(const char *perf, struct buffer *version, struct error *error)
{
	struct args args = { 0 };
	int result;

	perf_args(&args, perf, "--version");
	result = perf_run(&args, VERSION_TIMEOUT_NS, version, error);
	args_free(&args);
	return result;
}

bool perf_record_takes(const char *perf, const char *option)
{
	struct args args = { 0 };
	struct error ignored;
	bool takes;

	perf_args(&args, perf, "record");
	args_add(&args, option, "--dry-run");
	takes = perf_run(&args, DRY_RUN_TIMEOUT_NS, NULL, &ignored) == 0;
	args_free(&args);
	return takes;
}

const char *perf_default_event(void)
{
	struct args cores = { 0 };
	bool has_counters;

	pmu_list_cores(&cores);
	has_counters = cores.count;
	args_free(&cores);
	return has_counters ? "cycles" : "cpu-clock";
}

const char *perf_call_graph_name(enum call_graph call_graph)
{
	return call_graph_names[call_graph];
}

enum call_graph perf_call_graph_of(struct text string)
{
	const struct text name = text_cut(&string, ',');

	for (enum call_graph kind = CALL_GRAPH_FP; kind < COUNT_OF(call_graph_names); kind++)
		if (text_is(name, call_graph_names[kind]))
			return kind;
	return CALL_GRAPH_NONE;
}

int perf_parse_call_graph(const char *string, enum call_graph *call_graph, int *stack_bytes,
			  struct error *error)
{
	const char *comma = string ? strchr(string, ',') : NULL;
	char *end;
	long bytes;

	*call_graph = perf_call_graph_of(text_of(string ?: "fp"));
	if (!*call_graph || (comma && *call_graph != CALL_GRAPH_DWARF))
		return error_usage(error, "'%s' is no kind of call graph; use fp, dwarf or lbr, %s",
				   string, "or dwarf,SIZE");
	if (!comma)
		return 0;
	bytes = strtol(comma + 1, &end, 0);
	if (*end || bytes < 1 || bytes > PERF_MOST_STACK_BYTES)
		return error_usage(error, "the size in '%s' is not a number of bytes from 1 to %d",
				   string, PERF_MOST_STACK_BYTES);
	*stack_bytes = (int)roundup(bytes, (long)sizeof(uint64_t));
	return 0;
}
