#include "selftest/checks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/sampling.h"
#include "perf/session_writer.h"
#include "perf/tracing.h"
#include "selftest/machine_checks.h"
#include "supervisor/visibility.h"
#include "sys/files.h"
#include "sys/kallsyms.h"
#include "sys/priority.h"
#include "sys/workspace.h"
#include "ui/quote.h"

#define SYSCTL "/proc/sys/kernel/"
#define TIMEOUT_NS (10 * SECOND_NS)

/* Sets no fix, because the errors of perf.h include one. */
static enum grade check_perf(struct checker *checker)
{
	struct buffer version = { 0 };
	struct error error;

	checker->perf_starts = perf_check(checker->perf, &version, &error) == 0;
	buffer_append(&checker->found, checker->perf_starts ? text_trim(buffer_text(&version)) :
							      text_of(error.message));
	buffer_free(&version);
	if (!checker->perf_starts)
		return GRADE_FAILURE;
	if (perf_record_takes(checker->perf, "--control=fd:0"))
		return GRADE_OK;
	say(checker, ", which serves only the cold recorder");
	return problem(checker, GRADE_WARNING, "install perf " PERF_OLDEST_VERSION " or later");
}

static void record_args(const struct checker *checker, const char *path, struct args *args)
{
	cpu_set_t here = cpus_only(MAX(sched_getcpu(), 0));
	struct record_spec spec = sampling_spec(&checker->defaults.sampling, &here);

	spec.perf = checker->perf;
	spec.path = path;
	record_spec_args(&spec, args);
	args_add(args, "--", "sleep", "0.1");
	record_spec_free(&spec);
}

static int record_and_read(const struct checker *checker, struct session *session,
			   struct error *error)
{
	struct symbols symbols = { 0 };
	struct workspace workspace = { 0 };
	struct args args = { 0 };
	char *path;
	int result;

	if (workspace_create(&workspace, error) < 0)
		return -1;
	path = memory_format("%s/perf.data", workspace.path);
	record_args(checker, path, &args);
	result = perf_run(&args, TIMEOUT_NS, NULL, error);
	if (result == 0)
		result = script_read(&(struct script_plan){ .perf = checker->perf,
							    .data_path = path,
							    .names = { &symbols, .own = true } },
				     session, &(struct sink){ 0 }, error);
	args_free(&args);
	free(path);
	workspace_remove(&workspace);
	symbols_free(&symbols);
	return result;
}

static enum grade check_recording(struct checker *checker)
{
	struct session session;
	struct error error;

	if (!checker->perf_starts) {
		say(checker, "not tried, without a perf");
		return GRADE_NOTE;
	}
	session_init_here(&session, SESSION_ONESHOT);
	checker->perf_records = record_and_read(checker, &session, &error) == 0;
	if (checker->perf_records)
		buffer_printf(&checker->found, "recorded a CPU, and read %" PRId64 " samples back",
			      session.samples);
	else
		say(checker, error.message);
	session_free(&session);
	return checker->perf_records ? GRADE_OK : GRADE_FAILURE;
}

static enum grade check_paranoid(struct checker *checker)
{
	int64_t level;

	if (!file_read_int(SYSCTL "perf_event_paranoid", &level)) {
		say(checker, "this kernel has no perf events");
		return problem(checker, GRADE_FAILURE,
			       "use a kernel built with CONFIG_PERF_EVENTS");
	}
	buffer_printf(&checker->found, "kernel.perf_event_paranoid is %" PRId64, level);
	if (checker->perf_records || level <= 0 || priority_has_capability(CAP_SYS_ADMIN) ||
	    (level <= 2 && priority_has_capability(CAP_PERFMON)))
		return GRADE_OK;
	say(checker, ", which keeps this user from sampling a CPU");
	return problem(
		checker, GRADE_FAILURE,
		level > 2 ?
			"run as root, grant CAP_SYS_ADMIN, or sysctl kernel.perf_event_paranoid=0" :
			"run as root, grant CAP_PERFMON, or sysctl kernel.perf_event_paranoid=0");
}

static enum grade check_capabilities(struct checker *checker)
{
	static const struct {
		int number;
		const char *words;
	} wanted[] = {
		{ CAP_PERFMON, "CAP_PERFMON (sampling)" },
		{ CAP_SYS_NICE, "CAP_SYS_NICE (priority)" },
		{ CAP_IPC_LOCK, "CAP_IPC_LOCK (locked memory)" },
		{ CAP_SYSLOG, "CAP_SYSLOG (kernel symbols)" },
		{ CAP_SYS_PTRACE, "CAP_SYS_PTRACE (others' memory maps)" },
		{ CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH (others' programs)" },
	};

	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (!priority_has_capability(wanted[i].number) &&
		    !(wanted[i].number == CAP_PERFMON && priority_has_capability(CAP_SYS_ADMIN)))
			buffer_printf(&checker->found, "%s%s",
				      checker->found.length ? ", " : "missing ", wanted[i].words);
	if (checker->found.length)
		return problem(checker, GRADE_WARNING,
			       "run as root, or grant them: see poor-perf.service(8)");
	say(checker, "all that the watchdog uses");
	return GRADE_OK;
}

static enum grade grade_visibility(struct checker *checker, const struct hidden_facts *hidden,
				   const char *otherwise)
{
	say(checker, hidden ? hidden->loss : otherwise);
	return hidden ? problem(checker, GRADE_WARNING, hidden->fix) : GRADE_OK;
}

static enum grade check_kernel_symbols(struct checker *checker)
{
	int64_t level = -1;

	file_read_int(KPTR_RESTRICT, &level);
	buffer_printf(&checker->found, "kernel.kptr_restrict is %" PRId64 "; ", level);
	return grade_visibility(checker, visibility_of_kernel(), "kernel functions have names");
}

static enum grade check_cgroups(struct checker *checker)
{
	return grade_visibility(checker, visibility_of_cgroups(),
				"it hides the cgroup of no process that can be seen");
}

static enum grade check_priority(struct checker *checker)
{
	int priority = priority_raise();

	priority_set_normal(0, 0);
	if (priority) {
		buffer_printf(&checker->found, "the supervisor can run at SCHED_FIFO %d", priority);
		return GRADE_OK;
	}
	say(checker, "not permitted: a hog on every CPU would starve the watchdog too");
	return problem(checker, GRADE_WARNING,
		       priority_has_capability(CAP_SYS_NICE) ?
			       "give this cgroup real-time time in cpu.rt_runtime_us" :
			       "run as root, grant CAP_SYS_NICE, or raise RLIMIT_RTPRIO");
}

static enum grade check_counters(struct checker *checker)
{
	bool has_counters = !strcmp(perf_default_event(), "cycles");

	if (has_counters && checker->defaults.sampling.nohz_full) {
		say(checker,
		    "the CPU has hardware counters, but a frequency of cycles would restart "
		    "the tick on nohz_full CPUs; sampling uses cpu-clock");
		return problem(checker, GRADE_NOTE,
			       "to see code with interrupts off, --event cycles/period=3000000/");
	}
	if (has_counters) {
		say(checker, "the CPU has hardware counters; sampling uses cycles");
		return GRADE_OK;
	}
	say(checker, "no hardware counters found; sampling uses cpu-clock, which cannot see "
		     "code that runs with interrupts off");
	return problem(checker, GRADE_NOTE, "in a virtual machine, turn on its virtual PMU");
}

static enum grade check_tracepoints(struct checker *checker)
{
	struct error error;

	if (tracing_check(&error) == 0) {
		tracing_describe(&checker->found);
		return GRADE_OK;
	}
	buffer_printf(&checker->found, "no trace, so no breakdown, --thread or --priority: %s",
		      error.message);
	return GRADE_WARNING;
}

static enum grade check_namespace(struct checker *checker)
{
	if (!priority_in_pid_namespace()) {
		say(checker, "the host's: every process can be seen");
		return GRADE_OK;
	}
	say(checker, "inside a PID namespace: processes outside it have no pid or name here");
	return problem(checker, GRADE_WARNING,
		       "run on the host, or share its namespace (docker run --pid=host)");
}

const struct check checks[] = {
	{ "perf", check_perf },
	{ "recording", check_recording },
	{ "permission", check_paranoid },
	{ "capabilities", check_capabilities },
	{ "kernel symbols", check_kernel_symbols },
	{ "real-time priority", check_priority },
	{ "counters", check_counters },
	{ "tracepoints", check_tracepoints },
	{ "throttling", check_throttling },
	{ "preemption", check_preemption },
	{ "cpus", check_cpus },
	{ "isolation", check_isolation },
	{ "device interrupts", check_interrupts },
	{ "pid namespace", check_namespace },
	{ "cgroup namespace", check_cgroups },
	{ "cost", check_cost },
	{ 0 },
};

void checks_describe(const struct checker *checker)
{
	const struct script_plan script = { .perf = checker->perf, .data_path = "perf.data" };
	struct args version = { 0 }, record = { 0 };

	perf_args(&version, checker->perf, "--version");
	quote_print_command(&version);
	record_args(checker, script.data_path, &record);
	quote_print_command(&record);
	script_print_command(&script);
	args_free(&version);
	args_free(&record);
}
