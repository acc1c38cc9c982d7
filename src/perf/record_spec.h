/*
 * What one perf record is to do, and the one place that turns this into perf's options. A spec owns
 * its events and borrows its other strings.
 */
#pragma once

#include "perf/perf.h"
#include "perf/scope.h"

#define BUILD_IDS_OPTION "--buildid-mmap"

/* perf then writes to its standard output, in the form for pipes, and never seeks. */
#define STREAM_PATH "-"

struct record_spec {
	const char *perf; /* --perf, or NULL */
	const char *path; /* of the perf.data; or STREAM_PATH */
	struct scope scope;
	struct args events; /* filled by record_spec_add_*() */

	/* For events without a rate of their own. With none of these, perf chooses. */
	int frequency_hz;
	int64_t period;
	bool every_occurrence;

	enum call_graph call_graph;
	int stack_bytes; /* copied for dwarf; 0 for perf's default */

	int64_t ring_bytes;  /* for each CPU; 0 for perf's default */
	int64_t limit_bytes; /* of the file; 0 for none */

	bool in_segments;     /* SIGUSR2 ends the file and begins another */
	bool starts_disabled; /* until "enable" comes on the control channel */
	bool names_last;      /* sample first, and read /proc at the end */
	bool without_names;   /* do not read /proc at all */
	bool timed_tasks;     /* task records carry their time, even with no sample beside them */
	bool data_mappings;   /* mappings without code are recorded too */

	/*
	 * The kernel gives each mapping's build id. Only for a command of ours: for processes that
	 * are there already perf opens each path, which is slow, and before 6.1 is blind to
	 * containers.
	 */
	bool build_ids;
	bool without_build_ids; /* recent perfs record them unless told not to */
};

/* name is as `perf record -e` takes it. filter is for a tracepoint, or NULL. */
void record_spec_add_event(struct record_spec *spec, const char *name, const char *filter);

/* Leaves out what perf itself causes of the tracepoint that was added last. */
void record_spec_exclude_perf(struct record_spec *spec);

/* When threads leave and regain a CPU; and, unless name is NULL, their stacks under that name. */
void record_spec_add_switches(struct record_spec *spec, const char *name);

/* Appends the name of each event, without its terms if it is a tracepoint. */
void record_spec_event_names(const struct record_spec *spec, struct args *names);

/* Whether perf can be told not to read /proc. The first call runs it. */
bool record_spec_can_omit_names(const char *perf);

/* Whether perf can be told not to record build ids. Both questions share one run of perf. */
bool record_spec_can_omit_build_ids(const char *perf);

/* Halves a ring, down to least_bytes, until those of all CPUs together fit total_bytes. */
int64_t record_spec_fit_ring(int64_t bytes, int64_t least_bytes, int64_t total_bytes);

/* Appends the whole command. */
void record_spec_args(const struct record_spec *spec, struct args *args);

void record_spec_free(struct record_spec *spec);
