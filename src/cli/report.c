/*
 * poor-perf report VIEW: the table of views, and the options that they all share.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/show.h"
#include "symbols/symbols.h"
#include "sys/files.h"

extern const struct view view_top, view_sessions, view_why, view_causes, view_cycles, view_folded,
	view_flame, view_html, view_diff, view_speedscope, view_pprof, view_callers, view_annotate,
	view_trace;

static const struct view *const views[] = {
	&view_top,     &view_sessions, &view_why,   &view_causes, &view_cycles, &view_folded,
#ifndef MINIMAL_BUILD
	&view_callers, &view_annotate, &view_flame, &view_html,	  &view_diff,	&view_speedscope,
	&view_pprof,   &view_trace,
#endif
	NULL,
};

static struct {
	char *session, *cpu, *pid, *tid, *comm, *state, *since, *until;
	int stall_only;
	char *stall, *longer_than;
	int realtime, fail;
	char *sysroot, *root;
	const char **debug_dirs;
	int debuginfod;
	int inlined;
} given;

static const struct poptOption filter_table[] = {
	{ "session", 0, POPT_ARG_STRING, &given.session, 0, "only these sessions, counted from 1",
	  "LIST" },
	{ "cpu", 'C', POPT_ARG_STRING, &given.cpu, 0, "only these CPUs", "LIST" },
	{ "pid", 'p', POPT_ARG_STRING, &given.pid, 0, "only these processes", "LIST" },
	{ "tid", 0, POPT_ARG_STRING, &given.tid, 0, "only these threads", "LIST" },
	{ "comm", 0, POPT_ARG_STRING, &given.comm, 0,
	  "only processes and threads of this name or pattern", "NAME" },
	{ "state", 0, POPT_ARG_STRING, &given.state, 0, "only time in these states",
	  "running|preempted|blocked" },
	{ "since", 0, POPT_ARG_STRING, &given.since, 0,
	  "only from then on: '2026-03-02 08:15', 08:15, 2h", "TIME" },
	{ "until", 0, POPT_ARG_STRING, &given.until, 0, "only up to then", "TIME" },
	{ "stall-only", 0, POPT_ARG_NONE, &given.stall_only, 0, "only what is inside a stall",
	  NULL },
	POPT_TABLEEND,
};

static const struct poptOption stall_table[] = {
	{ "stall", 0, POPT_ARG_STRING, &given.stall, 0, "only these stalls, counted from 1",
	  "LIST" },
	{ "longer-than", 0, POPT_ARG_STRING, &given.longer_than, 0, "only longer stalls", "TIME" },
	{ "realtime", 0, POPT_ARG_NONE, &given.realtime, 0, "only the stalls of real-time threads",
	  NULL },
	{ "fail", 0, POPT_ARG_NONE, &given.fail, 0,
	  "exit 3 if there is a stall, or else 4 if some time went unwatched", NULL },
	POPT_TABLEEND,
};

static const struct poptOption input_table[] = {
	{ "sysroot", 0, POPT_ARG_STRING, &given.sysroot, 0,
	  "look for a profile's programs and libraries under DIR", "DIR" },
	{ "debug-dir", 0, POPT_ARG_ARGV, &given.debug_dirs, 0,
	  "look for debug files in DIR, by build id or by name; repeatable", "DIR" },
	{ "debuginfod", 0, POPT_ARG_NONE, &given.debuginfod, 0,
	  "fetch debug files from $DEBUGINFOD_URLS", NULL },
	{ "inline", 0, POPT_ARG_NONE, &given.inlined, 0,
	  "add inlined frames to the stacks of perf.data (slow)", NULL },
	{ "root", 0, POPT_ARG_STRING, &given.root, 0, "what folded stacks start with (guessed)",
	  "process|function" },
	OPTIONS_INCLUDE(show_option_table, NULL),
	POPT_TABLEEND,
};

static void print_views(void)
{
	puts("\nViews, each with its own --help:");
	for (const struct view *const *view = views; *view; view++)
		printf("  %-11s %s\n", (*view)->name, (*view)->summary);
}

static int read_list(const char *option, const char *list, struct ranges *ranges,
		     struct error *error)
{
	if (list && ranges_parse(list, ranges, error) < 0)
		return error_prefix(error, "%s", option);
	return 0;
}

static int read_moment(const char *option, const char *string, struct moment *moment,
		       struct error *error)
{
	if (string && moment_parse(string, moment, error) < 0)
		return error_prefix(error, "%s", option);
	return 0;
}

static int read_filter(struct filter *filter, struct error *error)
{
	const char *cpus = text_is(text_of(given.cpu), "all") ? NULL : given.cpu;

	filter->comm = given.comm;
	filter->stall_only = given.stall_only;
	filter->has_length = given.longer_than;
	filter->realtime = given.realtime;
	if (given.state && states_parse(given.state, &filter->states, error) < 0)
		return error_prefix(error, "--state");
	if (read_list("--session", given.session, &filter->sessions, error) < 0 ||
	    read_list("--cpu", cpus, &filter->cpus, error) < 0 ||
	    read_list("--pid", given.pid, &filter->pids, error) < 0 ||
	    read_list("--tid", given.tid, &filter->tids, error) < 0 ||
	    read_list("--stall", given.stall, &filter->stalls, error) < 0 ||
	    options_time("--longer-than", given.longer_than, 0, &filter->longer_than_ns, error) <
		    0 ||
	    read_moment("--since", given.since, &filter->since, error) < 0 ||
	    read_moment("--until", given.until, &filter->until, error) < 0)
		return -1;
	if (given.since && given.until &&
	    filter->since.wall_ns -
			    (filter->until.precise ? 0 : filter->since.wall_ns % SECOND_NS) >
		    filter->until.wall_ns)
		return error_usage(error, "--since %s is later than --until %s",
				   filter->since.precise ? given.since : filter->since.date.string,
				   filter->until.precise ? given.until : filter->until.date.string);
	return 0;
}

static int read_root(enum folded_root *root, struct error *error)
{
	if (text_is(text_of(given.root), "process"))
		*root = FOLDED_ROOT_PROCESS;
	else if (text_is(text_of(given.root), "function"))
		*root = FOLDED_ROOT_FUNCTION;
	else if (given.root)
		return error_usage(error, "--root: '%s' is neither process nor function",
				   given.root);
	return 0;
}

static int check_directory(const char *option, const char *path, struct error *error)
{
	struct stat status;

	errno = ENOTDIR;
	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return error_errno(error, "%s: cannot use %s", option, path);
	return symbols_require(option, error);
}

static int read_places(struct symbol_places *places, struct error *error)
{
	*places = (struct symbol_places){ given.sysroot, given.debug_dirs, NULL };
	if (given.sysroot && check_directory("--sysroot", given.sysroot, error) < 0)
		return -1;
	for (const char **directory = given.debug_dirs; directory && *directory; directory++)
		if (check_directory("--debug-dir", *directory, error) < 0)
			return -1;
	if (!given.debuginfod)
		return 0;
	if (symbols_require("--debuginfod", error) < 0)
		return -1;
	places->servers = debuginfod_open(error);
	return places->servers ? 0 : error_prefix(error, "--debuginfod");
}

/* Removes the view's name from the arguments. It may follow options that all views share. */
static const struct view *extract_view(int *argc, const char **argv)
{
	for (int i = 1; i < *argc && (i == 1 || argv[1][0] == '-'); i++) {
		for (const struct view *const *view = views; *view; view++) {
			if (strcmp(argv[i], (*view)->name) != 0)
				continue;
			memmove(&argv[i], &argv[i + 1], (size_t)(*argc - i) * sizeof(*argv));
			--*argc;
			return *view;
		}
	}
	return NULL;
}

void report_consider_views(struct nearest *nearest, const char *prefix)
{
	for (const struct view *const *view = views; *view; view++)
		nearest_consider(nearest, prefix, text_of((*view)->name));
}

static int refuse_view(const char *name, struct error *error)
{
	struct nearest nearest = { .typed = text_of(name) };
	struct buffer names = { 0 };

	for (const struct view *const *view = views; *view; view++)
		buffer_printf(&names, "%s%s", names.length ? ", " : "", (*view)->name);
	if (name)
		error_usage(error, "there is no view '%s'; this build has %s", name,
			    buffer_string(&names));
	else
		error_usage(error, "report needs a view: %s", buffer_string(&names));
	buffer_free(&names);
	report_consider_views(&nearest, "");
	return nearest_advise(&nearest, error);
}

int command_report(int argc, const char **argv, struct error *error)
{
	static const struct poptOption none[] = { POPT_TABLEEND };
	static char name[64];
	const struct view *view = extract_view(&argc, argv);
	const struct poptOption table[] = {
		OPTIONS_INCLUDE(view && view->options ? view->options : none, NULL),
		OPTIONS_INCLUDE(view && view->shows_stalls ? stall_table : none, NULL),
		OPTIONS_INCLUDE(filter_table, "Filters:"),
		OPTIONS_INCLUDE(input_table, "Input and output:"),
		POPT_TABLEEND,
	};
	const struct usage usage = { .operands = view ? "[OPTION...] [FILE...]" :
							"VIEW [OPTION...] [FILE...]",
				     .options = table,
				     .more_help = view ? NULL : print_views,
				     .takes_operands = true };
	struct input_spec input = { 0 };
	const char **operands;
	int result;

	if (!view && argc > 1 && argv[1][0] != '-')
		return refuse_view(argv[1], error);
	if (view) {
		snprintf(name, sizeof(name), "%s %s", argv[0], view->name);
		argv[0] = name;
	}
	result = options_parse(&usage, argc, argv, &operands, error);
	if (result)
		return result < 0 ? -1 : EXIT_SUCCESS;
	if (!view)
		return refuse_view(operands[0], error);
	if (read_filter(&input.filter, error) < 0 || read_root(&input.folded_root, error) < 0 ||
	    read_places(&input.places, error) < 0)
		return -1;
	input.inlined = given.inlined;
	result = show_view(view, &input, operands, given.fail, error);
	debuginfod_close(input.places.servers);
	return result;
}
