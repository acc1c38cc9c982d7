/*
 * poor-perf ask: its options, and the question with its operand.
 */
#include <limits.h>
#include <stdio.h>

#include "ask/ask.h"
#include "ask/catalogue.h"
#include "ask/realtime/realtime.h"
#include "cli/command.h"
#include "cli/scope.h"
#include "profile/event.h"
#include "sys/clock.h"
#include "ui/json.h"

#define DEFAULT_DURATION_NS (5 * SECOND_NS)
#define DEFAULT_LIMIT 10
#define DEFAULT_DEPTH 6
#define DEPTH_MAX 1024

static struct {
	char *filter;
	char *output;
	char *limit;
	char *depth;
	char *frequency;
	char *event;
	const char **threads, **ignored;
	int probes, json, fail;
} given;

static const struct poptOption realtime_options[] = {
	{ "thread", 0, POPT_ARG_ARGV, &given.threads, 0,
	  "these threads, by id, name or pattern (the real-time ones); repeatable", "THREAD" },
	{ "probes", 0, POPT_ARG_NONE, &given.probes, 0,
	  "also find malloc, free and mutexes, which slows each call", NULL },
	{ "ignore", 0, POPT_ARG_ARGV, &given.ignored, 0,
	  "accept the hazards under this function, or of this kind; repeatable", "FUNCTION" },
	{ "fail", 0, POPT_ARG_NONE, &given.fail, 0,
	  "exit 3 if there is a hazard, or else 4 if some could not be seen", NULL },
	{ "json", 0, POPT_ARG_NONE, &given.json, 0, "write JSON", NULL },
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	{ "filter", 0, POPT_ARG_STRING, &given.filter, 0,
	  "only tracepoint hits that match: 'dport == 443'", "EXPRESSION" },
	{ "output", 'o', POPT_ARG_STRING, &given.output, 0, "also save a profile, for report",
	  "FILE" },
	{ "limit", 0, POPT_ARG_STRING, &given.limit, 0, "rows in each ranking; 0 is all (10)",
	  "N" },
	{ "depth", 0, POPT_ARG_STRING, &given.depth, 0,
	  "kernel frames, and user frames, in a path (6)", "N" },
	{ "frequency", 'F', POPT_ARG_STRING, &given.frequency, 0,
	  "samples a second, where events are sampled (997)", "HZ" },
	{ "event", 'e', POPT_ARG_STRING, &given.event, 0,
	  "what the question cpu samples (cycles, or else cpu-clock)", "EVENT" },
	OPTIONS_INCLUDE(stderr_option_table, NULL),
	OPTIONS_INCLUDE(realtime_options, "The question realtime:"),
	OPTIONS_INCLUDE(scope_option_table, "Scope (the whole machine, for 5 s):"),
	OPTIONS_INCLUDE(record_option_table, "Stacks (always recorded):"),
	OPTIONS_INCLUDE(perf_option_table, "Running perf:"),
	POPT_TABLEEND,
};

static void print_questions(void)
{
	puts("\nQuestions (with none, says which this machine can answer):");
	for (const struct question *question = questions; question->name; question++)
		printf("  %-14s %s\n", question->name, question->summary);
}

static int read_question(const char **operands, struct request *request, struct error *error)
{
	request->question = catalogue_find(*operands++, error);
	if (!request->question)
		return -1;
	if (request->question->operand && !(request->operand = *operands++))
		return error_usage(error, "'%s' needs a %s: %s", request->question->name,
				   request->question->operand,
				   "a kernel function, BINARY:FUNCTION, or a tracepoint");
	if (*operands)
		return error_usage(error, "unexpected argument '%s'; a command goes after --",
				   *operands);
	return 0;
}

static int read_options(struct request *request, struct error *error)
{
	bool profile_is_output;

	request->filter = given.filter;
	request->output = given.output;
	request->event = given.event;
	if (given.event && (request->question->is_realtime ||
			    request->question->parts->source != FROM_DEFAULT_EVENT))
		return error_usage(error, "'%s' chooses its own events; --event is for 'cpu'",
				   request->question->name);
	if (event_is_several(text_of(given.event)))
		return error_usage(error, "--event: give one event, since samples are added up");
	profile_is_output = text_is(text_of(given.output), "-");
	request->to_stderr =
		scope_prints_to_stderr(&request->scope, profile_is_output) || profile_is_output;
	request->perf = perf_options.perf;
	request->dry_run = perf_options.dry_run;
	if (!request->scope.duration_ns && !request->scope.command)
		request->scope.duration_ns = DEFAULT_DURATION_NS;
	if (options_int("--limit", given.limit, 0, INT_MAX, &request->limit, error) < 0 ||
	    options_int("--depth", given.depth, 1, DEPTH_MAX, &request->depth, error) < 0 ||
	    options_frequency(given.frequency, &request->frequency_hz, error) < 0)
		return -1;
	return options_stacks(&request->call_graph, &request->inlined, &request->options, error);
}

static int ask_realtime(const struct request *common, struct error *error)
{
	const struct realtime_request request = { common,	given.threads, given.ignored,
						  given.probes, given.json,    given.fail };

	if (given.filter || given.depth || given.frequency || common->call_graph)
		return error_usage(error, "'realtime' chooses its own events and stacks; %s",
				   "leave out --filter, --depth, --frequency and --call-graph");
	if (given.json && json_require("--json", error) < 0)
		return -1;
	return realtime_answer(&request, error);
}

int command_ask(int argc, const char **argv, struct error *error)
{
	static const struct usage usage = {
		.operands = "[QUESTION [FUNCTION]] [OPTION...] [-- COMMAND...]",
		.options = options,
		.more_help = print_questions,
		.takes_operands = true
	};
	struct request request = { .limit = DEFAULT_LIMIT,
				   .depth = DEFAULT_DEPTH,
				   .frequency_hz = PERF_DEFAULT_FREQUENCY_HZ };
	const char **operands;
	int parsed = scope_parse(&usage, argc, argv, &operands, &request.scope, error);

	if (parsed)
		return parsed < 0 ? -1 : 0;
	if (!*operands && request.scope.command)
		return error_usage(error, "no question is asked; `%s` lists them", argv[0]);
	if (!*operands) {
		catalogue_print(perf_options.perf);
		return 0;
	}
	if (read_question(operands, &request, error) < 0 || read_options(&request, error) < 0)
		return -1;
	if (request.question->is_realtime)
		return ask_realtime(&request, error);
	if (given.threads || given.ignored || given.probes || given.json || given.fail)
		return error_usage(
			error,
			"--thread, --probes, --ignore, --fail and --json are for 'realtime'");
	return ask_answer(&request, error);
}
