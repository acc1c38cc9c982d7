#include "ask/plan.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "offcpu/waits.h"
#include "perf/interpreter.h"
#include "perf/permission.h"
#include "perf/pmu.h"
#include "perf/tracefs.h"
#include "perf/tracing.h"
#include "perf/trial.h"
#include "perf/workload.h"
#include "profile/thread.h"

/* A CPU's ring must hold a burst of events until perf wakes up to read it. */
#define RING_BYTES (8 << 20)
#define DWARF_RING_BYTES (32 << 20)
#define LEAST_RING_BYTES (1 << 20)
#define ALL_RINGS_BYTES (256 << 20)

/* Enough stack to unwind the nearest callers, at a quarter of perf's default. */
#define PROBE_STACK_BYTES 2048

#define KERNEL_DENIED "no permission to see the kernel"

/* Without the kernel, perf would quietly count no hit of a tracepoint. */
static bool needs_kernel(const struct part *part)
{
	return part->mode == SCOPE_KERNEL || part->source == FROM_OPERAND;
}

static size_t index_of(const struct plan *plan, const struct part *part)
{
	return (size_t)(part - plan->request->question->parts);
}

static void omit(struct plan *plan, const char *what, const char *why)
{
	buffer_printf(&plan->omissions, "%s%s: %s", plan->omissions.length ? "; " : "", what, why);
}

/* Checks only the first field that the filter names; the kernel checks the rest. NULL suits. */
static bool filter_suits(const char *filter, const char *tracepoint, struct error *error)
{
	struct buffer fields = { 0 };
	bool found = false;
	struct text field;

	if (!filter)
		return true;
	filter += strspn(filter, " (!");
	for (field = (struct text){ filter, 0 };
	     isalnum((unsigned char)filter[field.length]) || filter[field.length] == '_';)
		field.length++;
	tracefs_fields(tracepoint, &fields);
	buffer_append(&fields, TEXT("comm cpu"));
	for (struct text rest = buffer_text(&fields); rest.length;)
		found |= text_equal(text_word(&rest), field);
	if (!found)
		error_usage(error, "--filter: %s has no field '%.*s'; it has %s", tracepoint,
			    TEXT_ARGS(field), buffer_string(&fields));
	buffer_free(&fields);
	return found;
}

/* If no event is chosen, error says why. */
static void choose_tracepoints(struct plan *plan, const struct part *part, struct error *error)
{
	const char *filter = plan->request->filter;

	if (!tracefs_find(error))
		return;
	error_set(error, "this kernel has no tracepoint %s", part->events[0]);
	for (const char *const *event = part->events; *event; event++)
		if (tracefs_has_event(*event) && filter_suits(filter, *event, error))
			args_add(&plan->events[index_of(plan, part)], *event);
}

/* Adds all the events of the list "a,b", or none. pmu may be NULL. Answers as trial_event(). */
static int add_if_counted(const char *perf, const char *pmu, const char *list, struct args *events,
			  struct error *error)
{
	struct args named = { 0 };
	int found = 1;

	for (struct text rest = text_of(list); found > 0 && rest.length;) {
		struct text event = text_cut(&rest, ',');

		if (pmu)
			args_printf(&named, "%s/%.*s/", pmu, TEXT_ARGS(event));
		else
			args_printf(&named, "%.*s", TEXT_ARGS(event));
		found = trial_event(perf, named.argv[named.count - 1], error);
	}
	if (found > 0)
		args_add_all(events, (const char *const *)named.argv);
	args_free(&named);
	return found;
}

static int choose_counter(struct plan *plan, const struct part *part, const char *pmu,
			  struct error *error)
{
	int found = 0;

	for (const char *const *list = part->events; !found && *list; list++)
		found = add_if_counted(plan->request->perf, pmu, *list,
				       &plan->events[index_of(plan, part)], error);
	if (!found)
		error_set(error, "perf finds no such counter here");
	return found;
}

/* Whether an earlier part has an event on that PMU. */
static bool counts_on(const struct plan *plan, const char *pmu)
{
	for (const struct args *events = plan->events; events < plan->events + QUESTION_PARTS_MAX;
	     events++)
		for (size_t i = 0; i < events->count; i++) {
			struct text event = text_of(events->argv[i]);

			if (text_is(text_cut(&event, '/'), pmu))
				return true;
		}
	return false;
}

/*
 * Each kind of core has events of its own, and perf record fails if it is asked for one that a kind
 * lacks. A baseline covers only the kinds that the other parts cover, or the ratio would be too
 * low.
 */
static int choose_hybrid_counters(struct plan *plan, const struct part *part,
				  const struct args *pmus, struct error *error)
{
	struct buffer lacking = { 0 };
	int found = 0;

	error_set(error, "perf finds no such counter here");
	for (size_t i = 0; found >= 0 && i < pmus->count; i++) {
		if (part->is_baseline && !counts_on(plan, pmus->argv[i]))
			continue;
		found = choose_counter(plan, part, pmus->argv[i], error);
		if (!found)
			buffer_printf(&lacking, "%s %s", lacking.length ? "," : "no counter on",
				      pmus->argv[i]);
	}
	if (lacking.length && plan->events[index_of(plan, part)].count)
		omit(plan, part->title, buffer_string(&lacking));
	buffer_free(&lacking);
	return found;
}

static int choose_hardware(struct plan *plan, const struct part *part, struct error *error)
{
	struct args pmus = { 0 };
	int found;

	pmu_list_cores(&pmus);
	plan->is_hybrid = pmus.count > 1;
	found = plan->is_hybrid ? choose_hybrid_counters(plan, part, &pmus, error) :
				  choose_counter(plan, part, NULL, error);
	args_free(&pmus);
	return found;
}

/* Looks in the current directory, then in PATH. It may be a library, so need not be executable. */
static char *find_binary(struct text name)
{
	struct args paths = { 0 };
	char *found = NULL;

	args_printf(&paths, "%.*s", TEXT_ARGS(name));
	if (!text_contains(name, "/"))
		workload_path_candidates(getenv("PATH"), paths.argv[0], &paths);
	for (size_t i = 0; i < paths.count && !found; i++)
		found = realpath(paths.argv[i], NULL);
	args_free(&paths);
	return found;
}

static int prepare_probe(struct plan *plan, const char *binary, const char *function,
			 struct error *error)
{
	const struct request *request = plan->request;

	if (request->scope.mode == (binary ? SCOPE_KERNEL : SCOPE_USER))
		return error_usage(error, "%s never runs in that mode; leave out %s",
				   request->operand, binary ? "--kernel" : "--user");
	if (probe_prepare(&plan->probe, request->perf, binary, function, error) == 0) {
		plan->probe.name = request->operand;
		return 0;
	}
	error_prefix(error, "cannot probe %s", request->operand);
	if (!binary && !error->usage)
		error_advise(error, "ask about a tracepoint near it (`poor-perf list`), or "
				    "about a program's function as BINARY:FUNCTION");
	return -1;
}

static int choose_operand(struct plan *plan, struct args *events, struct error *error)
{
	const char *operand = plan->request->operand;
	const char *colon = strchr(operand, ':');
	char *binary = NULL;
	int result;

	if (!tracefs_find(error))
		return -1;
	if (tracefs_has_event(operand)) {
		args_add(events, operand);
		return filter_suits(plan->request->filter, operand, error) ? 0 : -1;
	}
	if (colon && !(binary = find_binary(text_between(operand, colon))))
		return error_set(error, "%s is no tracepoint, and %.*s is no file; %s", operand,
				 (int)(colon - operand), operand,
				 "see `poor-perf list`, or give the binary's whole path");
	result = prepare_probe(plan, binary, colon ? colon + 1 : operand, error);
	if (result == 0)
		args_printf(events, "%s:call*", plan->probe.group);
	free(binary);
	return result;
}

static void choose_switches(struct plan *plan, struct args *events)
{
	struct error why;

	args_add(events, OFF_CPU_EVENT);
	plan->has_wakings = tracing_check(&why) == 0;
	if (!plan->has_wakings)
		omit(plan, "who woke each wait", why.message);
}

/* -1 fails the whole plan. If only this part is unavailable, returns 0 with the reason in error. */
static int choose_events(struct plan *plan, const struct part *part, struct error *error)
{
	struct args *events = &plan->events[index_of(plan, part)];

	if (plan->kernel_denied && needs_kernel(part))
		error_set(error, KERNEL_DENIED);
	else if (part->source == FROM_OPERAND)
		return choose_operand(plan, events, error);
	else if (part->source == FROM_TRACEPOINTS)
		choose_tracepoints(plan, part, error);
	else if (plan->request->filter)
		error_usage(error, "--filter is for tracepoints, and this is none");
	else if (part->source == FROM_HARDWARE)
		return choose_hardware(plan, part, error);
	else if (part->source == FROM_SOFTWARE)
		args_add(events, part->events[0]);
	else if (part->source == FROM_SWITCHES)
		choose_switches(plan, events);
	else
		args_add(events, plan->request->event ?: perf_default_event());
	return 0;
}

static int choose_scope(struct plan *plan, struct error *error)
{
	const struct part *part = plan->request->question->parts;

	plan->scope = plan->request->scope;

	/* Here the mode selects parts, not samples: the kernel too can fault on user memory. */
	if (part->mode)
		plan->scope.mode = SCOPE_BOTH_MODES;

	plan->kernel_denied = scope_follows_threads(&plan->scope) && !part->in_interrupts &&
			      permission_denies_kernel(plan->request->perf);
	if (plan->kernel_denied && plan->request->scope.mode == SCOPE_KERNEL)
		return error_set(error, KERNEL_DENIED "; " PERMISSION_ADVICE);
	if (plan->kernel_denied)
		plan->scope.mode = SCOPE_USER;

	/* A thread that leaves one CPU may come back on any. */
	if (part->source == FROM_SWITCHES)
		CPU_ZERO(&plan->scope.cpus);
	if (!part->in_interrupts)
		return 0;
	return scope_widen(&plan->scope,
			   "these happen in interrupts, outside any process; to pick some, "
			   "use a --filter such as 'dport == 443'",
			   error);
}

int plan_make(struct plan *plan, const struct request *request, struct error *error)
{
	const struct question *question = request->question;
	enum scope_mode mode = request->scope.mode;
	bool answerable = false;
	bool tried = false;
	struct error why;

	*plan = (struct plan){ .request = request };
	if (choose_scope(plan, error) < 0)
		return -1;
	for (const struct part *part = question->parts; part->title; part++) {
		if (mode && part->mode && part->mode != mode)
			continue;
		if (choose_events(plan, part, &why) < 0) {
			*error = why;
			return -1;
		}
		if (plan->events[index_of(plan, part)].count)
			answerable |= !part->is_baseline;
		else
			omit(plan, part->title, why.message);
		if (!tried && plan->omissions.length)
			*error = why;
		tried = true;
	}
	if (!tried)
		return error_usage(error, "'%s' is about the kernel; leave out --user",
				   question->name);
	if (answerable)
		return 0;
	if (error->usage)
		return -1;
	if (plan->kernel_denied && needs_kernel(question->parts))
		return error_advise(error, PERMISSION_ADVICE);
	error_prefix(error, "'%s' needs %s", question->name, question->needs);
	return error_advise(error, "%s", question->instead);
}

void plan_free(struct plan *plan)
{
	probe_remove(&plan->probe);
	for (size_t part = 0; part < QUESTION_PARTS_MAX; part++)
		args_free(&plan->events[part]);
	buffer_free(&plan->omissions);
}

bool plan_has_source(const struct plan *plan, enum source source)
{
	for (const struct part *part = plan->request->question->parts; part->title; part++)
		if (part->source == source && plan->events[index_of(plan, part)].count)
			return true;
	return false;
}

/* perf may print an event as "cpu_core/NAME/" or "NAME:u", and a wildcard as whatever it matched.
 */
int plan_part_of(const struct plan *plan, struct text event)
{
	int only = -1;
	int parts = 0;

	for (int part = 0; part < QUESTION_PARTS_MAX; part++) {
		const struct args *events = &plan->events[part];

		for (size_t i = 0; i < events->count; i++)
			if (text_contains(event, events->argv[i]))
				return part;
		only = events->count && !parts++ ? part : only;
	}
	return parts == 1 ? only : -1;
}

static void add_event(const struct plan *plan, const struct part *part, const char *event,
		      struct record_spec *spec)
{
	bool traced = part->source == FROM_TRACEPOINTS || part->source == FROM_OPERAND;

	if (part->source == FROM_SWITCHES)
		record_spec_add_switches(spec, WAITS_SWITCH_EVENT);
	else
		record_spec_add_event(spec, event, traced ? plan->request->filter : NULL);

	if (part->source == FROM_SWITCHES && plan->has_wakings)
		record_spec_add_event(spec, WAKING_EVENT, WAKING_FILTER);

	/* perf allocates and makes system calls to write a sample, which would cause more. */
	if (traced && !scope_follows_threads(&plan->scope) && !part->in_interrupts)
		record_spec_exclude_perf(spec);
}

struct record_spec plan_record_spec(const struct plan *plan, const char *data_path)
{
	const struct request *request = plan->request;
	bool sampled =
		plan_has_source(plan, FROM_DEFAULT_EVENT) || plan_has_source(plan, FROM_HARDWARE);
	struct record_spec spec = { .perf = request->perf,
				    .path = data_path,
				    .scope = plan->scope,
				    .frequency_hz = sampled ? request->frequency_hz : 0,
				    .every_occurrence = !sampled,
				    .call_graph =
					    request->call_graph ?:
						    interpreter_call_graph(plan->scope.command,
									   &request->options),
				    .stack_bytes = request->options.stack_bytes,
				    .limit_bytes = record_limit_bytes(&request->options, true) };

	/* At a function's first instruction, the frame pointer still skips its caller. */
	if (!request->call_graph && plan->probe.kind == PROBE_USER) {
		spec.call_graph = CALL_GRAPH_DWARF;
		spec.stack_bytes = PROBE_STACK_BYTES;
	}

	if (plan->scope.command && scope_follows_threads(&plan->scope))
		spec.build_ids =
			request->dry_run || perf_record_takes(request->perf, BUILD_IDS_OPTION);
	else
		spec.without_build_ids =
			request->dry_run || record_spec_can_omit_build_ids(request->perf);

	/* Other users may lock only kernel.perf_event_mlock_kb, which is perf's default. */
	if (!sampled && geteuid() == 0)
		spec.ring_bytes = record_spec_fit_ring(
			spec.call_graph == CALL_GRAPH_DWARF ? DWARF_RING_BYTES : RING_BYTES,
			LEAST_RING_BYTES, ALL_RINGS_BYTES);

	/* An old perf records execs and mappings only on the CPUs of its first event. */
	if (plan->is_hybrid)
		record_spec_add_event(&spec, "dummy", NULL);
	for (const struct part *part = request->question->parts; part->title; part++) {
		const struct args *events = &plan->events[index_of(plan, part)];

		for (size_t i = 0; i < events->count; i++)
			add_event(plan, part, events->argv[i], &spec);
	}
	return spec;
}
