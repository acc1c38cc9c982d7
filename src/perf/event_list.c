#include "perf/event_list.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>

#include "perf/perf.h"
#include "perf/stat_line.h"
#include "perf/tracefs.h"
#include "perf/trial.h"
#include "sys/clock.h"
#include "ui/log.h"
#include "ui/quote.h"

#define LIST_TIMEOUT_NS MINUTE_NS
#define EVENTS_IN_A_TRIAL 32

/* Ours, and perf's word. A newer perf lists the first three again as events of PMUs. */
static const char *const kinds[][2] = {
	{ "hardware", "hw" },
	{ "cache", "cache" },
	{ "software", "sw" },
	{ "pmu", "pmu" },
};

static bool fits(const char *name, const char *pattern)
{
	if (!pattern)
		return true;
	return strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0 :
					 strcasestr(name, pattern) != NULL;
}

static void add(struct hashmap *events, const char *name, struct listed_event event,
		const char *pattern)
{
	size_t known = events->count;

	if ((fits(name, pattern) || !strcmp(event.kind, pattern)) &&
	    hashmap_add(events, text_of(name)) == known)
		*(struct listed_event *)hashmap_value(events, known) = event;
}

static void list_args(const char *perf, size_t kind, struct args *args)
{
	perf_args(args, perf, "list");
	args_add(args, "--raw-dump", kinds[kind][1]);
}

void event_list_print_commands(const char *perf)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		struct args args = { 0 };

		list_args(perf, kind, &args);
		quote_print_command(&args);
		args_free(&args);
	}
}

static int add_kind(const char *perf, size_t kind, const char *pattern, struct hashmap *events,
		    struct error *error)
{
	struct buffer output = { 0 };
	struct args args = { 0 };
	int result;

	list_args(perf, kind, &args);
	result = perf_run(&args, LIST_TIMEOUT_NS, &output, error);
	for (struct text rest = buffer_text(&output), word; (word = text_word(&rest)).length;) {
		char *name = text_duplicate(word);

		add(events, name, (struct listed_event){ .kind = kinds[kind][0] }, pattern);
		free(name);
	}
	args_free(&args);
	buffer_free(&output);
	return result;
}

/* The number of counts in perf stat's output, and of those that it could not make. */
static size_t count_lines(struct text output, size_t *unsupported)
{
	struct stat_line line;
	char separator = ';';
	size_t count = 0;

	while (output.length) {
		if (!stat_line_parse(text_cut(&output, '\n'), &separator, &line) ||
		    !line.event.length)
			continue;
		count++;
		*unsupported += line.unsupported;
	}
	return count;
}

/*
 * perf prints some events under other names, and some on several lines, so a list is judged as a
 * whole, and is halved while it has both events that work and events that do not.
 */
/* NOLINTNEXTLINE(misc-no-recursion): to one event */
static void try_events(const char *perf, struct hashmap *events, size_t first, size_t count)
{
	struct error ignored;
	struct buffer list = { 0 }, output = { 0 };
	size_t lines, unsupported = 0;
	int accepted;

	for (size_t i = first; i < first + count; i++)
		buffer_printf(&list, "%s%s", i > first ? "," : "", hashmap_key(events, i).bytes);
	accepted = trial_run(perf, "-e", buffer_string(&list), false, &output, &ignored);
	lines = count_lines(buffer_text(&output), &unsupported);
	buffer_free(&list);
	buffer_free(&output);

	/* The events of whole sockets are refused to an ordinary user, and the others may not be.
	 */
	if (count > 1 && (accepted <= 0 || (unsupported && unsupported < lines))) {
		try_events(perf, events, first, count / 2);
		try_events(perf, events, first + count / 2, count - count / 2);
		return;
	}
	for (size_t i = first; i < first + count; i++)
		((struct listed_event *)hashmap_value(events, i))->works =
			accepted > 0 && unsupported < lines;
}

/* Each would take perf some 40 ms to try, and any that the kernel offers can be counted. */
static void add_tracepoints(const char *pattern, struct hashmap *events)
{
	struct error error;
	const char *root = tracefs_find(&error);
	char *files = memory_format("%s/events/*/*/id", root ?: "");
	glob_t found;

	if (!root)
		log_warning("tracepoints are left out: %s", error.message);
	else if (glob(files, 0, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			char *name = found.gl_pathv[i] + strlen(root) + strlen("/events/");

			*strrchr(name, '/') = '\0';
			*strchr(name, '/') = ':';

			/* The tracers' own records. */
			if (!text_starts_with(text_of(name), "ftrace:"))
				add(events, name, (struct listed_event){ "tracepoint", true },
				    pattern);
		}
		globfree(&found);
	}
	free(files);
}

int event_list_read(const char *perf, const char *pattern, struct hashmap *events,
		    struct error *error)
{
	*events = HASHMAP_OF(struct listed_event);
	if (trial_event(perf, "task-clock:u", error) < 0)
		return -1;
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
		size_t first = events->count;

		if (add_kind(perf, kind, pattern, events, error) < 0)
			return -1;
		for (; first < events->count; first += EVENTS_IN_A_TRIAL)
			try_events(perf, events, first,
				   MIN(events->count - first, EVENTS_IN_A_TRIAL));
	}
	add_tracepoints(pattern, events);
	return 0;
}
