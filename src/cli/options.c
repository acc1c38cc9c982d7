#include "cli/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "ui/nearest.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable() ((void)0) /* NOLINT(bugprone-reserved-identifier) */
#define __lsan_enable() ((void)0)  /* NOLINT(bugprone-reserved-identifier) */
#endif

#define HIGHEST_FREQUENCY_HZ 100000
#define LEAST_RECORD_BYTES (1 << 20)

enum { OPTION_HELP = 1, OPTION_VERSION, OPTION_CALL_GRAPH };

struct perf_options perf_options;

const struct poptOption perf_option_table[] = {
	{ "perf", 0, POPT_ARG_STRING, &perf_options.perf, 0, "the perf to run (perf)", "PATH" },
	{ "dry-run", 0, POPT_ARG_NONE, &perf_options.dry_run, 0,
	  "print the perf commands, and run nothing", NULL },
	POPT_TABLEEND,
};

static struct {
	int wanted;
	const char *kind;
	int inlined;
} stacks;

const struct poptOption stack_option_table[] = {
	{ NULL, 'g', POPT_ARG_NONE, &stacks.wanted, 0, "add stacks, by frame pointers", NULL },
	{ "call-graph", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OPTION_CALL_GRAPH,
	  "add stacks; dwarf,SIZE copies that many bytes of each (8192)", "fp|dwarf|lbr" },
	{ "inline", 0, POPT_ARG_NONE, &stacks.inlined, 0, "add stacks with inlined frames (slow)",
	  NULL },
	POPT_TABLEEND,
};

static struct {
	char *size;
	int no_perf_maps;
} recording;

const struct poptOption record_option_table[] = {
	OPTIONS_INCLUDE(stack_option_table, NULL),
	{ "record-size", 0, POPT_ARG_STRING, &recording.size, 0,
	  "end a recording at this size (1G with dwarf, and for ask)", "SIZE" },
	{ "no-perf-maps", 0, POPT_ARG_NONE, &recording.no_perf_maps, 0,
	  "do not have Node.js, Java or Python name their code", NULL },
	POPT_TABLEEND,
};

static const struct poptOption help_table[] = {
	{ "help", 'h', POPT_ARG_NONE, NULL, OPTION_HELP, "show this help", NULL },
	{ "version", 0, POPT_ARG_NONE, NULL, OPTION_VERSION, "show the version", NULL },
	POPT_TABLEEND,
};

/* popt would take the word after a bare --call-graph for its value, even a file's name. */
static const char **with_bare_call_graph_filled(int argc, const char **argv)
{
	const char **words = memory_alloc((size_t)argc + 1, sizeof(*words));
	bool options_ended = false;

	for (int i = 0; i < argc; i++) {
		words[i] = argv[i];
		options_ended = options_ended || !strcmp(argv[i], "--");
		if (!options_ended && !strcmp(argv[i], "--call-graph") &&
		    (i + 1 == argc || !perf_call_graph_of(text_of(argv[i + 1]))))
			words[i] = "--call-graph=fp";
	}
	return words;
}

/* NOLINTNEXTLINE(misc-no-recursion): tables include tables */
static void consider_options(struct nearest *nearest, const struct poptOption *option)
{
	for (; option->longName || option->shortName || option->arg; option++)
		if (option->argInfo == POPT_ARG_INCLUDE_TABLE)
			consider_options(nearest, option->arg);
		else if (option->longName)
			nearest_consider(nearest, "--", text_of(option->longName));
}

static int refuse_option(const char *word, int reason, const struct usage *usage,
			 const char *command, struct error *error)
{
	struct text name = text_of(word + strspn(word, "-"));
	struct nearest nearest = { .typed = text_cut(&name, '=') };

	if (reason == POPT_ERROR_BADOPT) {
		consider_options(&nearest, usage->options);
		consider_options(&nearest, help_table);
	}
	error_usage(error, "%s: %s; see %s --help", word, poptStrerror(reason), command);
	return nearest_advise(&nearest, error);
}

static int read_options(poptContext context, const struct usage *usage, const char *command,
			struct error *error)
{
	int option;

	while ((option = poptGetNextOpt(context)) == OPTION_CALL_GRAPH) {
		stacks.wanted = true;
		stacks.kind = poptGetOptArg(context);
	}
	if (option == OPTION_VERSION) {
		puts(PACKAGE_STRING);
		return OPTIONS_ANSWERED;
	}
	if (option == OPTION_HELP) {
		poptPrintHelp(context, stdout, 0);
		if (usage->more_help)
			usage->more_help();
		return OPTIONS_ANSWERED;
	}
	if (option < -1)
		return refuse_option(poptBadOption(context, POPT_BADOPTION_NOALIAS), option, usage,
				     command, error);
	if (poptPeekArg(context) && !usage->takes_operands)
		return error_usage(error, "unexpected argument '%s'; see %s --help",
				   poptPeekArg(context), command);
	return 0;
}

/* A command to run comes from the original argv, in which --call-graph was not rewritten. */
static const char **find_operands(poptContext context, const struct usage *usage, const char **end)
{
	const char **operands = poptGetArgs(context);
	size_t count = 0;

	while (operands && operands[count])
		count++;
	return usage->ends_at_operand || !count ? end - count : operands;
}

int options_parse(const struct usage *usage, int argc, const char **argv, const char ***operands,
		  struct error *error)
{
	struct poptOption *table;
	poptContext context;
	int result;

	/* The context owns the operands, and is needed for as long as they are: until exit. */
	__lsan_disable();
	table = memory_alloc(3, sizeof(*table));
	table[0] = (struct poptOption)OPTIONS_INCLUDE(usage->options, NULL);
	table[1] = (struct poptOption)OPTIONS_INCLUDE(help_table, NULL);
	context = poptGetContext(NULL, argc, with_bare_call_graph_filled(argc, argv), table,
				 usage->ends_at_operand ? POPT_CONTEXT_POSIXMEHARDER : 0);
	poptSetOtherOptionHelp(context, usage->operands);
	result = read_options(context, usage, argv[0], error);
	if (operands)
		*operands = find_operands(context, usage, argv + argc);
	__lsan_enable();
	return result;
}

int options_stacks(enum call_graph *call_graph, bool *inlined, struct record_options *options,
		   struct error *error)
{
	*inlined = stacks.inlined;
	if ((stacks.wanted || stacks.inlined) &&
	    perf_parse_call_graph(stacks.kind, call_graph, &options->stack_bytes, error) < 0)
		return error_prefix(error, "--call-graph");
	options->no_perf_maps = recording.no_perf_maps;
	if (options_size("--record-size", recording.size, &options->limit_bytes, error) < 0)
		return -1;
	if (options->limit_bytes > 0 && options->limit_bytes < LEAST_RECORD_BYTES)
		return error_usage(
			error, "--record-size: %s is too small; the least is 1M, or 0 for no limit",
			recording.size);
	if (recording.size && !options->limit_bytes)
		options->limit_bytes = -1;
	return 0;
}

int options_time(const char *option, const char *string, int64_t least_ns, int64_t *ns,
		 struct error *error)
{
	if (!string)
		return 0;
	if (clock_parse_duration(string, ns, error) < 0)
		return error_prefix(error, "%s", option);
	if (*ns < least_ns)
		return error_usage(error, "%s: %s is too short; the least is %s", option, string,
				   clock_duration(least_ns).string);
	return 0;
}

int options_int(const char *option, const char *string, int least, int most, int *value,
		struct error *error)
{
	if (string && (!text_to_int(text_of(string), value) || *value < least || *value > most))
		return error_usage(error, "%s: '%s' is not a whole number from %d to %d", option,
				   string, least, most);
	return 0;
}

int options_frequency(const char *string, int *frequency_hz, struct error *error)
{
	int64_t most_hz;

	if (!text_is(text_of(string), "max"))
		return options_int("--frequency", string, 1, HIGHEST_FREQUENCY_HZ, frequency_hz,
				   error);
	if (!file_read_int("/proc/sys/kernel/perf_event_max_sample_rate", &most_hz))
		return error_errno(error, "--frequency: cannot read the kernel's highest rate");
	*frequency_hz = (int)MIN(most_hz, HIGHEST_FREQUENCY_HZ);
	return 0;
}

int options_size(const char *option, const char *string, int64_t *bytes, struct error *error)
{
	static const char suffixes[] = "KMGT";
	struct text number = text_of(string);
	const char *suffix;
	int shift = 0;

	if (!string)
		return 0;
	suffix = *string ? strchr(suffixes, toupper((unsigned char)string[number.length - 1])) :
			   NULL;
	if (suffix) {
		shift = 10 * (int)(suffix - suffixes + 1);
		number.length--;
	}
	if (!text_to_int64(number, bytes) || *bytes < 0 || *bytes > INT64_MAX >> shift)
		return error_usage(error,
				   "%s: '%s' is not a size; write it as 4096, 64K, 100M or 2G",
				   option, string);
	*bytes <<= shift;
	return 0;
}
