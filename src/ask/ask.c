#include "ask/ask.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "ask/answer.h"
#include "ask/meaning.h"
#include "ask/probed.h"
#include "offcpu/waits.h"
#include "perf/data/detached.h"
#include "perf/measure.h"
#include "perf/names/own_recording.h"
#include "perf/permission.h"
#include "perf/session_writer.h"
#include "profile/thread.h"
#include "sys/files.h"
#include "sys/workspace.h"
#include "ui/log.h"
#include "ui/quote.h"

#define USER_ONLY "only user space was recorded; " PERMISSION_ADVICE

struct ask {
	const struct request *request;
	struct plan plan;
	struct measure measure;
	struct workspace workspace;
	struct script_plan script;
	struct session session;
	struct answer answer;
	struct symbols symbols;
	struct own_recording own;
	struct session_writer writer;
	char own_name[16];
	bool command_started;
	int64_t unreadable;
};

/* Samples that the recording itself caused, of the idle task, or of the command before its exec. */
static bool is_irrelevant(const struct ask *ask, const struct part *part,
			  const struct sample *sample)
{
	const cpu_set_t *cpus = &ask->request->scope.cpus;

	/* While perf starts, some CPUs and events are recorded and others are not yet. */
	if (sample->time_ns < ask->measure.start_ns)
		return true;
	if (part->in_interrupts)
		return false;
	if (sample->pid == ask->measure.workload.child.pid && !ask->command_started &&
	    text_is(sample->thread, ask->own_name))
		return true;
	if (part->source == FROM_DEFAULT_EVENT || part->source == FROM_HARDWARE)
		return sample->pid == 0 && part->source == FROM_DEFAULT_EVENT;
	if (part->weigh && meaning_is_perf_overhead(sample))
		return true;
	return sample->pid == getpid() || sample->pid == ask->measure.perf_pid ||
	       (CPU_COUNT(cpus) && !cpus_has(cpus, sample->cpu));
}

static int on_sample(void *state, const struct sample *recorded, struct error *error)
{
	struct ask *ask = state;
	int index = plan_part_of(&ask->plan, recorded->event);
	struct sample sample = *recorded;
	const struct part *part;

	if (index < 0)
		return 0;
	part = &ask->request->question->parts[index];
	if (is_irrelevant(ask, part, &sample))
		return 0;
	if (part->weigh && (sample.weight = part->weigh(recorded)) == MEANING_UNREADABLE) {
		ask->unreadable++;
		return 0;
	}
	if (part->saved_as)
		sample.event = text_of(part->saved_as);
	if (session_writer_add(&ask->writer, &sample, error) < 0)
		return -1;
	if (part->unit == UNIT_SAMPLES)
		sample.weight = 1;
	sample.event = recorded->event;
	answer_add(&ask->answer, (size_t)index, &sample);
	return 0;
}

static int on_task(void *state, const struct task_event *event, struct error *error)
{
	struct ask *ask = state;

	(void)error;
	if (event->kind == TASK_EXEC && event->time_ns &&
	    event->pid == ask->measure.workload.child.pid)
		ask->command_started = true;
	return 0;
}

static int read_samples(struct ask *ask, struct error *error)
{
	struct sink sink = { .sample = on_sample, .task = on_task, .state = ask };
	struct waits waits;
	int result;

	waits_init(&waits, &ask->session, OFF_CPU_EVENT, &sink);
	waits.has_wakings = ask->plan.has_wakings;
	waits.end_ns = ask->measure.start_ns + ask->measure.elapsed_ns;
	if (plan_has_source(&ask->plan, FROM_SWITCHES))
		sink = waits_sink(&waits);
	ask->script.names = own_recording_names(&ask->own, ask->measure.workload.child.pid);
	result = session_writer_read(&ask->writer, &ask->script, &sink, error);
	if (result == 0)
		result = waits_finish(&waits, error);
	waits_free(&waits);
	return result;
}

static void describe_session(struct ask *ask)
{
	const struct request *request = ask->request;
	struct session *session = &ask->session;

	session_init_here(session, SESSION_ASK);
	session->cpus = request->scope.cpus;
	if (plan_has_source(&ask->plan, FROM_DEFAULT_EVENT)) {
		session->event = text_duplicate(text_of(ask->plan.events[0].argv[0]));
		session->frequency_hz = request->frequency_hz;
	}
	if (request->scope.command)
		session->command = workload_describe(request->scope.command);
}

static unsigned profile_columns(const struct plan *plan)
{
	unsigned columns = COLUMNS_STACK;

	if (plan_has_source(plan, FROM_SWITCHES))
		columns |= COLUMNS_STATE;
	if (plan_has_source(plan, FROM_TRACEPOINTS) || plan_has_source(plan, FROM_OPERAND))
		columns |= COLUMNS_DETAIL;
	return columns;
}

static int begin_profile(struct ask *ask, struct error *error)
{
	const struct request *request = ask->request;
	FILE *out = file_create(request->output, error);
	struct buffer line = { 0 };

	if (!out)
		return -1;
	session_writer_begin(&ask->writer, out, request->output);
	message_say(&line, ask->session.date.string, "question: %s%s%s", request->question->name,
		    request->operand ? " " : "", request->operand ?: "");
	if (ask->plan.kernel_denied)
		message_say(&line, ask->session.date.string, RUN_WARNING USER_ONLY);
	session_writer_add_messages(&ask->writer, buffer_text(&line));
	buffer_free(&line);
	return 0;
}

static int read_and_save(struct ask *ask, struct error *error)
{
	session_writer_init(&ask->writer, &ask->session, &ask->symbols,
			    profile_columns(&ask->plan));
	if (ask->request->output && begin_profile(ask, error) < 0)
		return -1;
	return session_writer_end(&ask->writer, read_samples(ask, error), error);
}

static void describe_unseen_waits(const struct ask *ask, struct buffer *lines)
{
	if (!ask->plan.scope.command || !scope_follows_threads(&ask->plan.scope))
		buffer_printf(lines, "waits that began before the recording are not counted, %s\n",
			      "however long they lasted; poor-perf run --pid counts those too");
	waits_describe_kernel(&ask->session, lines);
}

static void warn_of_gaps(const struct ask *ask)
{
	struct buffer lines = { 0 };

	if (ask->plan.kernel_denied && ask->request->scope.mode != SCOPE_USER)
		log_warning(USER_ONLY);
	if (ask->session.lost_samples > 0)
		log_warning("perf lost %" PRId64 " samples, so the figures are too low; "
			    "narrow the scope, or use --filter",
			    ask->session.lost_samples);
	if (ask->unreadable)
		log_warning("%" PRId64
			    " samples are left out, since this perf cannot read their size; "
			    "use a perf as new as the kernel",
			    ask->unreadable);
	if (scope_follows_threads(&ask->plan.scope))
		detached_describe(ask->script.data_path, &lines);
	if (plan_has_source(&ask->plan, FROM_SWITCHES))
		describe_unseen_waits(ask, &lines);
	session_writer_describe_gaps(&ask->writer, &lines);
	log_warnings(buffer_text(&lines));
	buffer_free(&lines);
}

/* Moves an unreadable recording out of the workspace. Returns -1, and adds where to the error. */
static int keep_recording(const struct ask *ask, struct error *error)
{
	char *path = memory_format("%s/" PACKAGE_NAME "-ask-XXXXXX", workspace_parent());
	int fd = mkstemp(path);

	if (fd >= 0 && rename(ask->script.data_path, path) == 0)
		error_advise(error, "the recording is kept in %s", path);
	else if (fd >= 0)
		unlink(path);
	file_close(&fd);
	free(path);
	return -1;
}

static void prepare_for_names(struct ask *ask)
{
	const struct scope *scope = &ask->request->scope;
	int pid;

	ask->measure.environment = own_recording_environment(&ask->own, scope->command);
	for (struct text pids = text_of(scope->pids); text_to_int(text_cut(&pids, ','), &pid);)
		own_recording_hold(&ask->own, pid);
}

static int record_and_read(struct ask *ask, struct error *error)
{
	const char *output = ask->request->output;
	int output_fd = -1;
	int64_t cut_off_ns;
	int result;

	/* Fail on a bad path now, but truncate an earlier profile only after recording. */
	if (output && strcmp(output, "-") != 0 &&
	    (output_fd = file_open_output(output, 0, FILE_PRIVATE, error)) < 0)
		return -1;
	describe_session(ask);
	prepare_for_names(ask);
	result = probes_measure(&ask->plan.probe, 1, &ask->measure, error);
	cut_off_ns = own_recording_note_size_limit(
		ask->script.data_path, ask->measure.perf.record.limit_bytes, &ask->session);
	if (cut_off_ns)
		ask->measure.elapsed_ns = MAX(cut_off_ns - ask->measure.start_ns, 1);
	if (result == 0 && read_and_save(ask, error) < 0)
		result = keep_recording(ask, error);
	if (result == 0)
		warn_of_gaps(ask);
	file_close(&output_fd);
	for (size_t part = 0; part < QUESTION_PARTS_MAX; part++)
		ask->answer.sections[part].recorded = ask->plan.events[part].count;
	ask->answer.elapsed_ns = ask->measure.elapsed_ns;
	ask->answer.kernel_denied = ask->plan.kernel_denied;
	ask->answer.lost_samples = ask->session.lost_samples;
	session_free(&ask->session);
	symbols_free(&ask->symbols);
	own_recording_free(&ask->own);
	return result;
}

static void print_commands(const struct ask *ask)
{
	const struct probe *probe = &ask->plan.probe;
	struct args args = { 0 };

	if (probe->locked)
		quote_print_command(&probe->add_args);
	measure_print(&ask->measure);
	script_print_command(&ask->script);
	if (probe->locked) {
		perf_args(&args, ask->request->perf, "probe");
		args_add(&args, "--del", ask->plan.events[0].argv[0]);
		quote_print_command(&args);
		args_free(&args);
	}
}

static int execute_plan(struct ask *ask, struct error *error)
{
	const struct request *request = ask->request;
	char *data_path;
	int result = 0;

	if (ask->plan.omissions.length)
		log_warning("left out of the answer: %s", buffer_string(&ask->plan.omissions));
	if (!request->dry_run && workspace_create(&ask->workspace, error) < 0)
		return -1;
	data_path = memory_format("%s/perf.data", request->dry_run ? "." : ask->workspace.path);
	ask->script = (struct script_plan){ .perf = request->perf,
					    .data_path = data_path,
					    .stacks = true,
					    .shows_progress = true,
					    .switches = true,
					    .name = "the recording",
					    .inlined = request->inlined };
	ask->measure.perf.record = plan_record_spec(&ask->plan, data_path);
	if (request->dry_run)
		print_commands(ask);
	else
		result = record_and_read(ask, error);
	workspace_remove(&ask->workspace);
	free(data_path);
	return result;
}

int ask_answer(const struct request *request, struct error *error)
{
	struct ask ask = { .request = request,
			   .measure.scope = &ask.plan.scope,
			   .own.options = &request->options };
	int result;

	prctl(PR_GET_NAME, ask.own_name);
	if (!request->dry_run)
		probe_remove_stale();
	answer_init(&ask.answer, request->question, request->operand, (size_t)request->depth);
	result = plan_make(&ask.plan, request, error);
	if (result == 0)
		result = execute_plan(&ask, error);
	plan_free(&ask.plan);
	if (result == 0 && !request->dry_run)
		answer_print(&ask.answer, (size_t)request->limit,
			     request->to_stderr ? stderr : stdout);
	answer_free(&ask.answer);
	return measure_finish(&ask.measure, result, error);
}
