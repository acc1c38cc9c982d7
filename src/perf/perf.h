/*
 * The system's perf as a child process: how to start it so that nothing of the user's set-up
 * changes what it prints, and what its failures mean.
 */
#pragma once

#include "sys/args.h"
#include "sys/child.h"

#define PERF_OLDEST_VERSION "5.10"
#define PERF_DEFAULT_FREQUENCY_HZ 997

enum call_graph { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_DWARF, CALL_GRAPH_LBR };

/* perf's own default for dwarf, and its limit. */
#define PERF_DEFAULT_STACK_BYTES 8192
#define PERF_MOST_STACK_BYTES 65528

#define DEFAULT_RECORD_BYTES (INT64_C(1) << 30)

/* What the user may say of any recording. Zeroed, nothing was said. */
struct record_options {
	int stack_bytes;     /* copied for dwarf */
	int64_t limit_bytes; /* of the file; -1 for none */
	bool no_perf_maps;   /* runtimes are left alone */
};

/* 0 for none. */
static inline int64_t record_limit_bytes(const struct record_options *options, bool by_default)
{
	if (options->limit_bytes)
		return options->limit_bytes < 0 ? 0 : options->limit_bytes;
	return by_default ? DEFAULT_RECORD_BYTES : 0;
}

/* Starts a command line with "PERF SUBCOMMAND". perf is the value of --perf, or NULL. */
void perf_args(struct args *args, const char *perf, const char *subcommand);

/*
 * As child_start(), with args as argv and perf's own environment. plan may be NULL; of an
 * environment it may have only PERF_CONFIG.
 */
int perf_start(struct child *child, const struct args *args, const struct child_plan *plan,
	       struct error *error);

/* As child_result(), but a known failure is told as its cause and its fix. */
int perf_result(struct child *child, const char *name, struct error *error);

/* Runs a short perf command to its end. Its standard output is appended to output, if given. */
int perf_run(const struct args *args, int64_t timeout_ns, struct buffer *output,
	     struct error *error);

/* Checks that perf is there and starts, and appends its version to version, if given. */
int perf_check(const char *perf, struct buffer *version, struct error *error);

/* Whether perf record, and the kernel, take this option. */
bool perf_record_takes(const char *perf, const char *option);

/* "cycles" where the CPU has counters, "cpu-clock" where it has none. */
const char *perf_default_event(void);

const char *perf_call_graph_name(enum call_graph call_graph);

/* CALL_GRAPH_NONE unless what stands before any comma is a kind. */
enum call_graph perf_call_graph_of(struct text string);

/* "fp", "lbr", "dwarf" or "dwarf,SIZE". NULL is "fp". */
int perf_parse_call_graph(const char *string, enum call_graph *call_graph, int *stack_bytes,
			  struct error *error);
