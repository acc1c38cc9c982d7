#include "cli/watch_options.h"

#include <limits.h>
#include <stdlib.h>

#include "cli/config_file.h"
#include "supervisor/detect/detector.h"
#include "supervisor/isolation.h"
#include "supervisor/threshold.h"
#include "sys/clock.h"
#include "sys/priority.h"

#define LEAST_THRESHOLD_NS (2 * MILLISECOND_NS)
#define LEAST_MISS_THRESHOLD_NS (10 * MICROSECOND_NS)
#define LEAST_PERIOD_NS (50 * MICROSECOND_NS)
#define SHORTEST_USUAL_PERIOD_NS (200 * MICROSECOND_NS)
#define LONGEST_USUAL_PERIOD_NS MILLISECOND_NS
#define HIGHEST_PRIORITY 99
#define IMPLIED_HISTORY_NS SECOND_NS
#define DEFAULT_OUTPUT_BYTES ((int64_t)256 << 20)

static struct {
	char *mode, *cpu, *duration, *output, *threshold, *count, *control, *config;
	char *frequency, *event, *history, *keep, *stat;
	char *cooldown, *max_sessions, *max_size, *keep_size;
	char *metrics, *exec, *exec_timeout;
	char *priority, *period, *control_group, *deadline, *warm_up;
	const char **expect, **thread;
	int all_cpus, cold, armed, syslog;
	int trace; /* 1 or -1, if given */
} given;

#define STRING(name, member, help, value)                                                          \
	{                                                                                          \
		name, 0, POPT_ARG_STRING, &given.member, 0, help, value                            \
	}
#define FLAG(name, member, help)                                                                   \
	{                                                                                          \
		name, 0, POPT_ARG_NONE, &given.member, 0, help, NULL                               \
	}

static const struct poptOption recording_table[] = {
	{ "frequency", 'F', POPT_ARG_STRING, &given.frequency, 0, "samples a second (997)", "HZ" },
	{ "event", 'e', POPT_ARG_STRING, &given.event, 0,
	  "what to sample (cycles, or else cpu-clock)", "EVENT" },
	FLAG("cold", cold, "start perf at the trigger, even on PREEMPT_RT"),
	FLAG("armed", armed, "keep a perf waiting, with sampling off"),
	STRING("history", history, "keep sampling, and include this much before a stall", "TIME"),
	{ "trace", 0, POPT_ARG_VAL, &given.trace, 1,
	  "account for each stall from tracepoints (with --history)", NULL },
	{ "no-trace", 0, POPT_ARG_VAL, &given.trace, -1, "judge from samples alone", NULL },
	STRING("keep", keep, "keep each session's capture and perf.data here", "DIR"),
	STRING("stat", stat, "add counters to each session", "cpu|cache|memory|topdown|sched"),
	OPTIONS_INCLUDE(record_option_table, NULL),
	OPTIONS_INCLUDE(perf_option_table, NULL),
	POPT_TABLEEND,
};

static const struct poptOption budget_table[] = {
	STRING("cooldown", cooldown, "least time between two sessions (0)", "TIME"),
	STRING("max-sessions", max_sessions, "most sessions in an hour (360)", "N"),
	STRING("max-size", max_size, "rotate the output to FILE.1 at this size (256M)", "SIZE"),
	STRING("keep-size", keep_size, "drop the oldest that are kept at this size (512M)", "SIZE"),
	POPT_TABLEEND,
};

static const struct poptOption service_table[] = {
	STRING("config", config, "read options from a file", "FILE"),
	STRING("metrics", metrics, "keep Prometheus metrics in a file", "FILE"),
	STRING("exec", exec, "run after each session, with its verdict as JSON", "PATH"),
	STRING("exec-timeout", exec_timeout, "kill that program after this long (30s)", "TIME"),
	FLAG("syslog", syslog, "log to syslog as well"),
	POPT_TABLEEND,
};

const struct poptOption watch_option_table[] = {
	STRING("mode", mode, "wait for starvation, or profile now", "watchdog|oneshot"),
	{ "cpu", 'C', POPT_ARG_STRING, &given.cpu, 0, "1, 0,2-3 or all (0)", "LIST" },
	{ "all-cpus", 'a', POPT_ARG_NONE, &given.all_cpus, 0, "the same as --cpu all", NULL },
	STRING("duration", duration, "length of a profile: 250ms, 1.5s, 2m (5)", "TIME"),
	{ "output", 'o', POPT_ARG_STRING, &given.output, 0,
	  "append the profiles here (standard output)", "FILE" },
	STRING("threshold", threshold, "how late a heartbeat or a thread may be (500ms)", "TIME"),
	STRING("priority", priority, "make the heartbeat SCHED_FIFO, at this priority", "N"),
	STRING("period", period, "time between two heartbeats", "TIME"),
	{ "thread", 0, POPT_ARG_ARGV, &given.thread, 0,
	  "watch this thread instead of a heartbeat; repeatable", "TID|NAME" },
	STRING("deadline", deadline, "how long a thread's cycle may take (its period)", "TIME"),
	STRING("warm-up", warm_up, "judge no thread while it is younger (0)", "TIME"),
	{ "expect", 0, POPT_ARG_ARGV, &given.expect, 0,
	  "a process or thread whose time makes no stall; repeatable", "NAME" },
	STRING("count", count, "exit after so many sessions", "N"),
	STRING("control", control,
	       "a write to this FIFO starts a session (" DEFAULT_CONTROL_FIFO ")", "PATH"),
	STRING("control-group", control_group, "let this group write to the FIFO", "GROUP"),
	OPTIONS_INCLUDE(recording_table, "Recording:"),
	OPTIONS_INCLUDE(budget_table, "Budgets, where 0 is no limit:"),
	OPTIONS_INCLUDE(service_table, "As a service:"),
	POPT_TABLEEND,
};

struct settings watch_options_defaults(void)
{
	return (struct settings){
		.cpus = cpus_only(0),
		.duration_ns = 5 * SECOND_NS,
		.threshold_ns = 500 * MILLISECOND_NS,
		.sampling = sampling_defaults(),
		.output = "-",
		.exec_timeout_ns = 30 * SECOND_NS,
		.control = DEFAULT_CONTROL_FIFO,
		.control_optional = true,
		.sessions_an_hour = 360,
		.output_bytes = DEFAULT_OUTPUT_BYTES,
		.keep_bytes = 2 * DEFAULT_OUTPUT_BYTES,
	};
}

static int convert_numbers(struct settings *to, struct error *error)
{
	if (options_time("--duration", given.duration, 0, &to->duration_ns, error) < 0 ||
	    options_time("--threshold", given.threshold, LEAST_MISS_THRESHOLD_NS, &to->threshold_ns,
			 error) < 0 ||
	    options_time("--period", given.period, LEAST_PERIOD_NS, &to->period_ns, error) < 0 ||
	    options_int("--priority", given.priority, 1, HIGHEST_PRIORITY, &to->priority, error) <
		    0 ||
	    options_time("--deadline", given.deadline, 0, &to->rules.deadline_ns, error) < 0 ||
	    options_time("--warm-up", given.warm_up, 0, &to->rules.warm_up_ns, error) < 0 ||
	    options_time("--history", given.history, MILLISECOND_NS, &to->history_ns, error) < 0 ||
	    options_time("--cooldown", given.cooldown, 0, &to->cooldown_ns, error) < 0 ||
	    options_time("--exec-timeout", given.exec_timeout, MILLISECOND_NS, &to->exec_timeout_ns,
			 error) < 0 ||
	    options_int("--count", given.count, 1, INT_MAX, &to->count, error) < 0 ||
	    options_frequency(given.frequency, &to->sampling.frequency_hz, error) < 0 ||
	    options_int("--max-sessions", given.max_sessions, 0, INT_MAX, &to->sessions_an_hour,
			error) < 0 ||
	    options_size("--max-size", given.max_size, &to->output_bytes, error) < 0 ||
	    options_size("--keep-size", given.keep_size, &to->keep_bytes, error) < 0)
		return -1;
	return options_stacks(&to->sampling.call_graph, &to->inlined, &to->sampling.options, error);
}

static int set_string(const char *option, const char *string, const char **value,
		      struct error *error)
{
	if (string && !*string)
		return error_usage(error, "%s is empty; give it a value, or leave it out", option);
	*value = string ?: *value;
	return 0;
}

static int convert_strings(struct settings *to, struct error *error)
{
	if (set_string("--output", given.output, &to->output, error) < 0 ||
	    set_string("--control", given.control, &to->control, error) < 0 ||
	    set_string("--control-group", given.control_group, &to->control_group, error) < 0 ||
	    set_string("--event", given.event, &to->sampling.event, error) < 0 ||
	    set_string("--perf", perf_options.perf, &to->sampling.perf, error) < 0 ||
	    set_string("--keep", given.keep, &to->keep, error) < 0 ||
	    set_string("--stat", given.stat, &to->stat_set, error) < 0 ||
	    set_string("--metrics", given.metrics, &to->metrics, error) < 0 ||
	    set_string("--exec", given.exec, &to->exec, error) < 0)
		return -1;
	if (to->stat_set && !settings_want_counters(to))
		return error_set(
			error,
			"--stat is left out of this build; configure without --enable-minimal");
	to->control_optional = !given.control && !given.control_group;
	to->armed = given.armed;
	to->syslog = given.syslog;
	return 0;
}

static int check_names(const char *option, const char *const *names, struct error *error)
{
	for (; names && *names; names++)
		if (!**names)
			return error_usage(error, "%s is empty; give it a name, or leave it out",
					   option);
	return 0;
}

bool watch_options_ask_oneshot(void)
{
	return text_is(text_of(given.mode), "oneshot");
}

/* Only the trace can tell an expected task's time from an intruder's, or explain a miss. */
static int resolve_trace(struct settings *to, struct error *error)
{
	const char *needs_history = given.expect		? "expect" :
				    given.thread || to->threads ? "thread" :
				    to->priority		? "priority" :
								  NULL;
	const char *needs_stalls = needs_history	   ?:
					   given.trace > 0 ? "trace" :
				   given.period		   ? "period" :
							     NULL;

	if (check_names("--expect", given.expect, error) < 0 ||
	    check_names("--thread", given.thread, error) < 0)
		return -1;
	if (needs_stalls && watch_options_ask_oneshot())
		return error_usage(error, "--%s is about stalls; leave it out with --mode oneshot",
				   needs_stalls);
	if (needs_history && (given.trace < 0 || given.cold))
		return error_usage(error, "--%s needs the history and its trace; leave out --%s",
				   needs_history, given.cold ? "cold" : "no-trace");
	to->expected = given.expect;
	to->threads = given.thread ?: to->threads;
	if (!to->threads && (given.deadline || given.warm_up))
		return error_usage(error,
				   "--%s is about threads; give --thread, --pid or a command",
				   given.deadline ? "deadline" : "warm-up");
	to->detects_misses = to->priority || to->threads;
	if (needs_history && !to->history_ns)
		to->history_ns = IMPLIED_HISTORY_NS;
	to->trace = given.trace ? given.trace > 0 : to->trace || to->history_ns;
	return 0;
}

static int resolve_timing(struct settings *to, struct error *error)
{
	if (to->threshold_ns < LEAST_THRESHOLD_NS && !to->detects_misses)
		return error_usage(
			error,
			"--threshold: %s is too short; the least is %s, unless --priority or "
			"--thread is given",
			given.threshold, clock_duration(LEAST_THRESHOLD_NS).string);
	if (given.deadline && !to->rules.deadline_ns)
		to->rules.deadline_ns = NO_CYCLES;
	to->rules.least_deadline_ns = given.threshold ? to->threshold_ns : 0;
	to->miss_threshold_ns = to->threshold_ns;
	to->threshold_ns = MAX(to->threshold_ns, LEAST_THRESHOLD_NS);
	if (!to->period_ns && to->priority)
		to->period_ns = MIN(MAX(to->miss_threshold_ns, SHORTEST_USUAL_PERIOD_NS),
				    LONGEST_USUAL_PERIOD_NS);
	to->period_ns = to->period_ns ?: timing_period_ns(to->threshold_ns);
	return 0;
}

/* Sampling interrupts a CPU, so a watched thread's is sampled only if that was asked for. */
static int resolve_cpus(struct settings *to, struct error *error)
{
	size_t threads = 0;

	if (cpus_select(given.cpu ?: cpus_format(&to->cpus).string, &to->cpus, error) < 0)
		return error_prefix(error, "--cpu");
	if (!to->oneshot && (given.cpu || !to->threads) &&
	    isolation_fit_heartbeats(&to->cpus, error) < 0)
		return -1;
	to->traced = to->sampled = to->cpus;
	if (!to->threads)
		return 0;
	while (to->threads[threads])
		threads++;
	if (threads > MOST_THREADS)
		return error_usage(error, "--thread is given over %d times; use a pattern",
				   MOST_THREADS);
	if (!given.cpu && (to->priority || given.period))
		return error_usage(error,
				   "--%s is the heartbeat's; with --thread, give it a --cpu too",
				   to->priority ? "priority" : "period");
	if (!given.cpu)
		CPU_ZERO(&to->cpus);
	if (cpus_online(&to->traced, error) < 0)
		return -1;
	to->sampled = given.frequency || given.event ? to->traced : to->cpus;
	return 0;
}

static int resolve_mode(struct settings *to, struct error *error)
{
	to->oneshot = watch_options_ask_oneshot();
	if (given.mode && !to->oneshot && strcmp(given.mode, "watchdog") != 0)
		return error_usage(error, "--mode: '%s' is no mode; use watchdog or oneshot",
				   given.mode);
	if (!to->duration_ns && (to->oneshot || !to->history_ns))
		return error_usage(error, "--duration: 0 would record nothing; it needs --history");
	if (given.cold && (to->armed || to->history_ns))
		return error_usage(error, "--cold and --%s are different recorders; choose one",
				   to->armed ? "armed" : "history");
	if (!to->oneshot)
		return 0;
	if (to->armed || to->history_ns)
		return error_usage(error,
				   "--%s waits for a stall; leave it out with --mode oneshot",
				   to->armed ? "armed" : "history");
	to->count = 1;
	to->control = NULL;

	/* Someone who profiles by hand does not expect their file to be rotated. */
	if (!given.max_size)
		to->output_bytes = 0;
	return 0;
}

static void resolve_recorder(struct settings *to)
{
	const cpu_set_t unwatched = isolation_unwatched(to);

	if (to->oneshot || given.cold || given.armed || to->history_ns)
		return;
	if (to->threshold_ns < COLD_LEAST_THRESHOLD_NS) {
		to->history_ns = IMPLIED_HISTORY_NS;
		to->trace = given.trace >= 0;
		return;
	}

	/* A new perf waits for RCU, which a hog holds up on PREEMPT_RT; and it interrupts every
	 * CPU. */
	to->armed |= priority_kernel_is_realtime() || CPU_COUNT(&unwatched);
}

/* As in perf, -C narrows -a; but either one on the command line wins over a file's. */
static int parse_command_line(const struct usage *usage, int argc, const char **argv,
			      const char ***operands, struct error *error)
{
	char *earlier = given.cpu ?: given.all_cpus ? "all" : NULL;
	int result;

	given.cpu = NULL;
	given.all_cpus = false;
	result = options_parse(usage, argc, argv, operands, error);
	given.cpu = given.cpu ?: given.all_cpus ? "all" : earlier;
	return result;
}

int watch_options_parse(const struct usage *usage, int argc, const char **argv,
			const char ***operands, struct error *error)
{
	int result = parse_command_line(usage, argc, argv, operands, error);

	if (result != 0 || !given.config)
		return result;

	/* The command line is read again afterwards, so that it wins. */
	given.cpu = NULL;
	return config_file_read(given.config, usage, argv[0], error) ?:
		       parse_command_line(usage, argc, argv, operands, error);
}

int watch_options_apply(struct settings *settings, struct error *error)
{
	if (convert_numbers(settings, error) < 0 || convert_strings(settings, error) < 0 ||
	    resolve_trace(settings, error) < 0 || resolve_timing(settings, error) < 0 ||
	    resolve_mode(settings, error) < 0 || resolve_cpus(settings, error) < 0)
		return -1;
	resolve_recorder(settings);
	return 0;
}
