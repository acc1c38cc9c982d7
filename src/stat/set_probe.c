#include "stat/set_probe.h"

#include <stdio.h>
#include <stdlib.h>

#include "stat/set.h"
#include "ui/log.h"

/* The supervisor logs the line again, with the program's name. */
static void write_bare(enum log_level level, struct text line)
{
	(void)level;
	fprintf(stderr, "%.*s\n", TEXT_ARGS(line));
}

static int add_options(const char *set_name, const char *perf, struct args *options,
		       struct error *error)
{
	const struct set *set = set_find(set_name, error);

	if (!set || set_add_events(set, perf, false, options, error) < 0)
		return -1;
	args_add(options, "-e", "duration_time");
	if (set->per_socket)
		args_add(options, SET_PROBE_PER_SOCKET);
	return 0;
}

int set_probe_main(const char *set_name, const char *perf)
{
	struct args options = { 0 };
	struct error error;
	int result;

	log_redirect(write_bare);
	result = add_options(set_name, perf, &options, &error);
	for (size_t i = 0; result == 0 && i < options.count; i++)
		puts(options.argv[i]);
	args_free(&options);
	if (result == 0)
		return EXIT_SUCCESS;
	fputs(error.message, stderr);
	return error.usage ? SET_PROBE_BAD_SET : EXIT_FAILURE;
}
