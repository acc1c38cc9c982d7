/*
 * poor-perf list [PATTERN]
 */
#include "cli/command.h"
#include "cli/options.h"
#include "perf/event_list.h"
#include "ui/log.h"
#include "ui/table.h"

static const struct usage usage = {
	.operands =
		"[OPTION...] [PATTERN]\n\n"
		"Lists the events that work here. PATTERN is a part of a name, a shell pattern,\n"
		"or a kind: hardware, cache, software, pmu or tracepoint.\n",
	.options = perf_option_table,
	.takes_operands = true,
};

static int print(const struct hashmap *events, const char *pattern, struct error *error)
{
	static const struct table_column columns[] = { { .heading = "EVENT" },
						       { .heading = "KIND" } };
	const char *first_failed = NULL;
	struct table table;
	size_t failed = 0;

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < events->count; i++) {
		const struct listed_event *event = hashmap_value(events, i);

		if (event->works) {
			table_add(&table, hashmap_key(events, i));
			table_add(&table, text_of(event->kind));
		} else if (!failed++) {
			first_failed = hashmap_key(events, i).bytes;
		}
	}
	if (failed)
		log_info("%zu that perf lists cannot be counted here, such as %s", failed,
			 first_failed);
	if (failed < events->count) {
		table_finish(&table, stdout);
		return 0;
	}
	table_free(&table);
	return error_set(error,
			 "no event that works here fits '%s'; without a pattern, all are listed",
			 pattern ?: "*");
}

int command_list(int argc, const char **argv, struct error *error)
{
	struct hashmap events;
	const char **operands;
	int result = options_parse(&usage, argc, argv, &operands, error);

	if (result)
		return result < 0 ? -1 : 0;
	if (operands[0] && operands[1])
		return error_usage(error, "give one pattern, in quotes if it has wildcards");
	if (perf_options.dry_run) {
		event_list_print_commands(perf_options.perf);
		return 0;
	}
	result = event_list_read(perf_options.perf, operands[0], &events, error) ?:
			 print(&events, operands[0], error);
	hashmap_free(&events);
	return result;
}
