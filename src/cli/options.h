/*
 * What every command does with popt: parse, answer --help and --version, and turn the strings
 * given to options into values, with errors that name the option.
 */
#pragma once

#include <popt.h>
#include <stdint.h>

#include "perf/perf.h"

/* What options_parse() returns when it has answered --help or --version, and nothing is left to do.
 */
#define OPTIONS_ANSWERED 1

struct usage {
	const char *operands; /* after the command's name in the first line of help */
	const struct poptOption *options;
	void (*more_help)(void); /* prints after the options; or NULL */
	bool takes_operands;
	bool ends_at_operand; /* what follows the first operand belongs to a command to run */
};

/*
 * Returns 0, OPTIONS_ANSWERED or -1. Operands, and the strings that popt stores for options,
 * stay valid until exit. *operands ends with NULL; operands itself may be NULL.
 */
int options_parse(const struct usage *usage, int argc, const char **argv, const char ***operands,
		  struct error *error);

/* The options of every command that runs perf: --perf and --dry-run. */
struct perf_options {
	char *perf;
	int dry_run;
};

extern struct perf_options perf_options;
extern const struct poptOption perf_option_table[];

/* -g, --call-graph[=KIND] and --inline. */
extern const struct poptOption stack_option_table[];

/* Those, --record-size and --no-perf-maps. */
extern const struct poptOption record_option_table[];

/* Reads either table. */
int options_stacks(enum call_graph *call_graph, bool *inlined, struct record_options *options,
		   struct error *error);

#define OPTIONS_INCLUDE(table, heading)                                                            \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, heading, NULL                 \
	}

/* Each leaves the value as it is when string is NULL: the option was not given. */
int options_time(const char *option, const char *string, int64_t least_ns, int64_t *ns,
		 struct error *error);
int options_int(const char *option, const char *string, int least, int most, int *value,
		struct error *error);

/* Of --frequency: a number, or "max" as in perf. */
int options_frequency(const char *string, int *frequency_hz, struct error *error);

/* "4096", "64K", "100M", "2G" */
int options_size(const char *option, const char *string, int64_t *bytes, struct error *error);
