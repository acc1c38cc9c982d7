#include "perf/record_spec.h"

#include <inttypes.h>
#include <unistd.h>

#define WITHOUT_NAMES_OPTION "--synth=no"

void record_spec_add_event(struct record_spec *spec, const char *name, const char *filter)
{
	args_add(&spec->events, "-e", name);
	if (filter)
		args_add(&spec->events, "--filter", filter);
}

void record_spec_exclude_perf(struct record_spec *spec)
{
	args_add(&spec->events, "--exclude-perf");
}

void record_spec_add_switches(struct record_spec *spec, const char *name)
{
	/* Without the k, a perf that may not see the kernel would quietly record no switch. */
	if (name) {
		args_add(&spec->events, "-e");
		args_printf(&spec->events, "context-switches/period=1,name=%s/k", name);
	}
	args_add(&spec->events, "--switch-events");
}

void record_spec_event_names(const struct record_spec *spec, struct args *names)
{
	for (size_t i = 1; i < spec->events.count; i++) {
		struct text event = text_of(spec->events.argv[i]), rest = event;
		struct text name = text_cut(&rest, '/');

		if (!strcmp(spec->events.argv[i - 1], "-e"))
			args_printf(names, "%.*s",
				    TEXT_ARGS(text_contains(name, ":") ? name : event));
	}
}

/* From perf 5.16. */
bool record_spec_can_omit_names(const char *perf)
{
	static bool asked, can;

	if (!asked)
		can = perf_record_takes(perf, WITHOUT_NAMES_OPTION);
	asked = true;
	return can;
}

/* --no-buildid-mmap is older than --synth, and no perf without --synth records build ids unasked.
 */
bool record_spec_can_omit_build_ids(const char *perf)
{
	return record_spec_can_omit_names(perf);
}

int64_t record_spec_fit_ring(int64_t bytes, int64_t least_bytes, int64_t total_bytes)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	while (bytes > least_bytes && bytes * cpus > total_bytes)
		bytes /= 2;
	return bytes;
}

static void add_size(struct args *args, const char *option, int64_t bytes)
{
	const char *unit = "BKMG";

	if (!bytes)
		return;
	for (; bytes % 1024 == 0 && unit[1]; unit++)
		bytes /= 1024;
	args_add(args, option);
	args_printf(args, "%" PRId64 "%c", bytes, *unit);
}

static void add_flag(struct args *args, const char *option, bool wanted)
{
	if (wanted)
		args_add(args, option);
}

void record_spec_args(const struct record_spec *spec, struct args *args)
{
	perf_args(args, spec->perf, "record");

	/* Without the last three, perf spends a second at exit on build ids and a BPF thread. */
	args_add(args, "-k", "mono", "--sample-cpu", "--no-bpf-event", "-B", "-N");
	if (spec->call_graph != CALL_GRAPH_NONE) {
		args_add(args, "--call-graph");
		if (spec->stack_bytes)
			args_printf(args, "dwarf,%d", spec->stack_bytes);
		else
			args_add(args, perf_call_graph_name(spec->call_graph));
	}

	/* Linux may refuse an ordinary user the kernel's frames, even of a sample in user mode. */
	add_flag(args, "--user-callchains", spec->call_graph && spec->scope.mode == SCOPE_USER);
	scope_args(&spec->scope, args);
	args_add_all(args, (const char *const *)spec->events.argv);
	if (spec->scope.cgroup)
		args_add(args, "-G", spec->scope.cgroup);
	if (spec->frequency_hz) {
		args_add(args, "-F");
		args_printf(args, "%d", spec->frequency_hz);
	} else if (spec->period || spec->every_occurrence) {
		args_add(args, "-c");
		args_printf(args, "%" PRId64, spec->period ?: 1);
	}
	add_flag(args, BUILD_IDS_OPTION, spec->build_ids);
	add_flag(args, "--no-buildid-mmap", spec->without_build_ids);
	add_flag(args, "-T", spec->timed_tasks);
	add_flag(args, "-d", spec->data_mappings);
	add_flag(args, "--tail-synthesize", spec->names_last);
	add_flag(args, WITHOUT_NAMES_OPTION, spec->without_names);
	if (spec->starts_disabled)
		args_add(args, "-D", "-1");
	add_size(args, "-m", spec->ring_bytes);
	add_size(args, "--max-size", spec->limit_bytes);
	add_flag(args, "--switch-output=signal", spec->in_segments);
	args_add(args, "-o", spec->path);
}

void record_spec_free(struct record_spec *spec)
{
	args_free(&spec->events);
}
