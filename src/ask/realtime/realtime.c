#include "ask/realtime/realtime.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "ask/probed.h"
#include "ask/realtime/report.h"
#include "perf/data/splice.h"
#include "perf/measure.h"
#include "perf/names/own_recording.h"
#include "perf/session_writer.h"
#include "perf/tracefs.h"
#include "perf/tracing.h"
#include "sys/files.h"
#include "ui/quote.h"
#include "view/gate.h"

#define RING_BYTES (32 << 20)
#define LEAST_RING_BYTES (1 << 20)
#define ALL_RINGS_BYTES (256 << 20)
#define MOST_MAPS_BYTES ((size_t)16 << 20)

struct inquiry {
	const struct realtime_request *request;
	struct scope scope;
	struct buffer pids;
	struct probe probes[PROBED_FUNCTIONS];
	struct measure measure;
	struct workspace workspace;
	struct script_plan script;
	struct own_recording own;
	struct session session;
	struct symbols symbols;
	struct session_writer writer;

	struct surroundings surroundings;
	struct thread_events events;
	struct findings findings;
	struct buffer unseen;
	bool is_partial; /* a hazard of what was asked about may have gone unseen */
};

int realtime_check(struct error *error)
{
	if (tracing_check(error) < 0)
		return -1;
	if (!tracefs_has_event("raw_syscalls:sys_enter"))
		return error_set(error,
				 "this kernel traces no system calls (CONFIG_FTRACE_SYSCALLS)");
	return 0;
}

static int first_pid(const struct inquiry *inquiry)
{
	struct text pids = text_of(inquiry->scope.pids);
	int pid;

	return text_to_int(text_cut(&pids, ','), &pid) ? pid : inquiry->measure.workload.child.pid;
}

static int choose_scope(struct inquiry *inquiry, struct error *error)
{
	struct scope *scope = &inquiry->scope;

	*scope = inquiry->request->common->scope;
	if (scope->mode || scope->cgroup || scope->command_only_times || CPU_COUNT(&scope->cpus) ||
	    (!scope->command && !scope->pids && !inquiry->request->threads))
		return error_usage(error, "'realtime' looks at one program: give %s",
				   "a command, --pid, --comm or --thread, and no other scope");
	if (scope->command || scope->pids)
		return 0;
	surroundings_find_processes(inquiry->request->threads, &inquiry->pids);
	scope->pids = buffer_string(&inquiry->pids);
	return *scope->pids ? 0 :
			      error_set(error, "--thread: no such thread runs; %s",
					"ps -eLo tid,cls,comm shows their names");
}

/* A command has not started, and is taken to have the C library that we have. */
static int prepare_probes(struct inquiry *inquiry, struct error *error)
{
	const int pid = first_pid(inquiry) ?: getpid();
	char *path = memory_format("/proc/%d/maps", pid), *library = NULL;
	struct buffer maps = { 0 };
	int result = file_load(path, MOST_MAPS_BYTES, &maps, error);

	for (struct text rest = buffer_text(&maps); rest.length && !library;) {
		struct text line = text_cut(&rest, '\n'), file = line;

		text_cut(&file, '/');
		if (text_starts_with(text_basename(file), "libc.so") ||
		    text_starts_with(text_basename(file), "libc-") ||
		    text_starts_with(text_basename(file), "ld-musl"))
			library = memory_format("/proc/%d/root/%.*s", pid, TEXT_ARGS(file));
	}
	if (result == 0 && !library)
		result = error_set(error, "process %d has no shared C library", pid);
	for (int i = 0; result == 0 && i < PROBED_FUNCTIONS; i++)
		result = probe_prepare(&inquiry->probes[i], inquiry->request->common->perf, library,
				       probed_functions[i], error);
	buffer_free(&maps);
	free(library);
	free(path);
	return result < 0 ? error_prefix(error, "--probes") : 0;
}

static void plan_recording(struct inquiry *inquiry, const char *path)
{
	const struct request *common = inquiry->request->common;
	struct record_spec *spec = &inquiry->measure.perf.record;

	*spec = (struct record_spec){ common->perf, path, inquiry->scope, .every_occurrence = true,
				      .limit_bytes = record_limit_bytes(&common->options, true) };
	if (geteuid() == 0)
		spec->ring_bytes =
			record_spec_fit_ring(RING_BYTES, LEAST_RING_BYTES, ALL_RINGS_BYTES);
	if (inquiry->scope.command)
		spec->build_ids =
			common->dry_run || perf_record_takes(common->perf, BUILD_IDS_OPTION);
	else
		spec->without_build_ids =
			common->dry_run || record_spec_can_omit_build_ids(common->perf);
	thread_events_plan(spec, inquiry->probes);
	inquiry->script = (struct script_plan){ common->perf,		path,
						.stacks = true,		.inlined = common->inlined,
						.no_payloads = true,	.shows_progress = true,
						.name = "the recording" };
}

static void look(void *state)
{
	struct inquiry *inquiry = state;

	surroundings_add_process(&inquiry->surroundings, first_pid(inquiry));
	surroundings_look(&inquiry->surroundings);
}

static int record(struct inquiry *inquiry, struct error *error)
{
	int pid;

	inquiry->measure.environment =
		own_recording_environment(&inquiry->own, inquiry->scope.command);
	for (struct text pids = text_of(inquiry->scope.pids);
	     text_to_int(text_cut(&pids, ','), &pid);) {
		own_recording_hold(&inquiry->own, pid);
		surroundings_add_process(&inquiry->surroundings, pid);
	}
	return probes_measure(inquiry->probes, PROBED_FUNCTIONS, &inquiry->measure, error);
}

static int add_stack(void *state, const struct sample *stack, struct error *error)
{
	struct inquiry *inquiry = state;
	const struct occurrence *occurrence = findings_add_stack(&inquiry->findings, stack);
	struct sample row = *stack;

	if (!occurrence)
		return 0;
	row.event = TEXT("hazards");
	row.detail = text_of(hazard_words[occurrence->kind].name);
	row.weight = (uint64_t)MAX(occurrence->ns, 1);
	return session_writer_add(&inquiry->writer, &row, error);
}

static void write_figures(struct inquiry *inquiry)
{
	const struct session *session = &inquiry->session;
	struct buffer lines = { 0 };

	message_say(&lines, session->date.string, "question: realtime");
	for (size_t i = 0; i < inquiry->findings.count; i++) {
		struct cycle_figures *figures = &inquiry->findings.threads[i].loop.figures;

		if (!figures->has_wait)
			continue;
		text_copy(text_of(session->host), figures->host, sizeof(figures->host));
		figures->wall_ns = session_wall_ns(session, figures->start_ns);
		message_write(&lines, clock_date(figures->wall_ns).string, &cycle_figures_form,
			      figures);
	}
	session_writer_add_messages(&inquiry->writer, buffer_text(&lines));
	buffer_free(&lines);
}

static int name_hazards(struct inquiry *inquiry, struct error *error)
{
	const char *output = inquiry->request->common->output;
	struct args paths = { 0 }, none = { 0 };
	const struct splice splice = { &paths, &none, .until_ns = NEVER_NS,
				       .times = &inquiry->findings.wanted };
	FILE *out = output ? file_create(output, error) : NULL;
	int result = 0;

	if (output && !out)
		return -1;
	session_writer_init(&inquiry->writer, &inquiry->session, &inquiry->symbols,
			    COLUMNS_STACK | COLUMNS_DETAIL);
	if (out)
		session_writer_begin(&inquiry->writer, out, output);
	write_figures(inquiry);
	args_add(&paths, inquiry->script.data_path);
	inquiry->script.names =
		own_recording_names(&inquiry->own, inquiry->measure.workload.child.pid);
	inquiry->script.names.splice = &splice;
	if (inquiry->findings.wanted.count)
		result = session_writer_read(&inquiry->writer, &inquiry->script,
					     &(struct sink){ add_stack, .state = inquiry }, error);
	inquiry->script.names.splice = NULL;
	args_free(&paths);
	return session_writer_end(&inquiry->writer, result, error);
}

static void describe_unseen(struct inquiry *inquiry)
{
	const struct findings *findings = &inquiry->findings;
	struct buffer *unseen = &inquiry->unseen;
	size_t descriptors = 0, judged = 0;

	for (size_t i = 0; i < findings->count; i++) {
		descriptors += findings->threads[i].occurrences.unknown_descriptors;
		judged += !findings->threads[i].unjudged;
		if (!findings->threads[i].unjudged)
			continue;
		buffer_printf(unseen, "thread %d: %s\n",
			      findings->threads[i].loop.figures.thread.tid,
			      findings->threads[i].unjudged);
	}
	if (!findings->count)
		buffer_printf(unseen, "any thread: none that was asked about ran\n");
	if (inquiry->events.lost)
		buffer_printf(unseen, "%" PRId64 " events that perf lost\n", inquiry->events.lost);
	if (inquiry->session.size_limit_bytes)
		buffer_printf(unseen, "what came after the recording had reached --record-size\n");
	inquiry->is_partial = !judged || inquiry->events.lost || inquiry->session.size_limit_bytes;
	if (descriptors)
		buffer_printf(
			unseen,
			"whether %zu reads and writes can block: their descriptors were soon closed\n",
			descriptors);
	if (inquiry->scope.command)
		buffer_printf(
			unseen,
			"start-up and shutdown: each thread's first %d cycles, and its last %d\n",
			START_UP_CYCLES, SHUTDOWN_CYCLES);
	if (!inquiry->request->probes)
		buffer_printf(
			unseen,
			"allocations and locks that did not reach the kernel; --probes finds those\n");
	buffer_printf(unseen, "code that did not run meanwhile\n");
}

static int record_and_judge(struct inquiry *inquiry, struct error *error)
{
	const struct request *common = inquiry->request->common;
	int output_fd = -1, result;

	/* Fail on a bad path now, but truncate an earlier profile only after recording. */
	if (common->output && strcmp(common->output, "-") != 0 &&
	    (output_fd = file_open_output(common->output, 0, FILE_PRIVATE, error)) < 0)
		return -1;
	file_close(&output_fd);
	session_init_here(&inquiry->session, SESSION_ASK);
	if (inquiry->scope.command)
		inquiry->session.command = workload_describe(inquiry->scope.command);
	result = record(inquiry, error) ?:
			 thread_events_read(inquiry->script.data_path, inquiry->probes,
					    &inquiry->events, error);
	if (result < 0)
		return -1;
	own_recording_note_size_limit(inquiry->script.data_path,
				      inquiry->measure.perf.record.limit_bytes, &inquiry->session);
	surroundings_look_at_machine(&inquiry->surroundings);
	findings_begin(&inquiry->findings,
		       (struct loop_clocks){ inquiry->session.wall_ns - inquiry->session.clock_ns,
					     inquiry->scope.command },
		       first_pid(inquiry));
	result = name_hazards(inquiry, error);
	findings_finish(&inquiry->findings);
	describe_unseen(inquiry);
	return result;
}

static int print_answer(const struct inquiry *inquiry)
{
	const struct realtime_request *request = inquiry->request;
	const struct findings *findings = &inquiry->findings;
	FILE *out = request->common->to_stderr ? stderr : stdout;

	if (request->json)
		realtime_print_json(findings, buffer_text(&inquiry->unseen), out);
	else
		realtime_print_text(findings, buffer_text(&inquiry->unseen),
				    (size_t)request->common->limit, out);
	for (size_t i = 0; request->fails && i < findings->count; i++)
		for (size_t j = 0; j < findings->threads[i].hazard_count; j++)
			if (!findings->threads[i].hazards[j].is_ignored)
				return EXIT_STALLED;
	return request->fails && inquiry->is_partial ? EXIT_UNWATCHED : 0;
}

static int inquire(struct inquiry *inquiry, struct error *error)
{
	const bool dry_run = inquiry->request->common->dry_run;
	char *path;
	int result = 0;

	if (choose_scope(inquiry, error) < 0 || (!dry_run && realtime_check(error) < 0) ||
	    (inquiry->request->probes && prepare_probes(inquiry, error) < 0) ||
	    (!dry_run && workspace_create(&inquiry->workspace, error) < 0))
		return -1;
	path = memory_format("%s/perf.data", dry_run ? "." : inquiry->workspace.path);
	plan_recording(inquiry, path);
	for (int i = 0; dry_run && i < PROBED_FUNCTIONS && inquiry->probes[i].locked; i++)
		quote_print_command(&inquiry->probes[i].add_args);
	if (dry_run) {
		measure_print(&inquiry->measure);
		script_print_command(&inquiry->script);
	} else {
		probe_remove_stale();
		result = record_and_judge(inquiry, error) ?: print_answer(inquiry);
	}
	workspace_remove(&inquiry->workspace);
	free(path);
	return result;
}

int realtime_answer(const struct realtime_request *request, struct error *error)
{
	struct inquiry inquiry = {
		request,
		.measure = { &inquiry.scope, .look = look, .look_state = &inquiry },
		.own.options = &request->common->options,
		.surroundings.names = request->threads,
		.findings = { &inquiry.surroundings, request->ignored, .events = &inquiry.events },
	};
	const int result = inquire(&inquiry, error);

	for (int i = 0; i < PROBED_FUNCTIONS; i++)
		probe_remove(&inquiry.probes[i]);
	findings_free(&inquiry.findings);
	surroundings_free(&inquiry.surroundings);
	session_free(&inquiry.session);
	symbols_free(&inquiry.symbols);
	own_recording_free(&inquiry.own);
	free(inquiry.events.all);
	buffer_free(&inquiry.unseen);
	buffer_free(&inquiry.pids);

	/* A command's own failure comes first. */
	return measure_finish(&inquiry.measure, MIN(result, 0), error) ?: result;
}
