#include "ask/ask.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "analysis/waits.h"
#include "ask/answer.h"
#include "ask/meaning.h"
#include "perf/measure.h"
#include "perf/session_writer.h"
#include "sys/files.h"
#include "sys/signals.h"
#include "sys/workspace.h"
#include "ui/log.h"
#include "ui/quote.h"

struct inquiry {
	const struct request *request;
	struct plan plan;
	struct measure measure;
	struct workspace workspace;
	struct script_plan script;
	struct session session;
	struct answer answer;
	struct session_writer writer;
	char own_name[16];
	bool command_started;
	int64_t unreadable;
};

/* What the recording itself caused, the idle task, and the command until it has made its exec. */
static bool is_beside_the_point(const struct inquiry *inquiry, const struct part *part,
				const struct sample *sample)
{
	const cpu_set_t *cpus = &inquiry->request->scope.cpus;

	/* While perf starts, some CPUs and events are recorded and others are not yet. */
	if (sample->time_ns < inquiry->measure.start_ns)
		return true;
	if (part->in_interrupts)
		return false;
	if (sample->pid == inquiry->measure.workload.child.pid && !inquiry->command_started &&
	    text_is(sample->thread, inquiry->own_name))
		return true;
	if (part->source == FROM_DEFAULT_EVENT || part->source == FROM_HARDWARE)
		return sample->pid == 0 && part->source == FROM_DEFAULT_EVENT;
	if (part->weigh && meaning_is_perf_at_work(sample))
		return true;
	return sample->pid == getpid() || sample->pid == inquiry->measure.perf_pid ||
	       (CPU_COUNT(cpus) && !cpus_has(cpus, sample->cpu));
}

static int take_sample(void *state, const struct sample *recorded, struct error *error)
{
	struct inquiry *inquiry = state;
	int index = plan_part_of(&inquiry->plan, recorded->event);
	struct sample sample = *recorded;
	const struct part *part;

	if (index < 0)
		return 0;
	part = &inquiry->request->question->parts[index];
	if (is_beside_the_point(inquiry, part, &sample))
		return 0;
	if (part->weigh && (sample.weight = part->weigh(recorded)) == MEANING_UNREADABLE) {
		inquiry->unreadable++;
		return 0;
	}
	if (part->saved_as)
		sample.event = text_of(part->saved_as);
	if (session_writer_add(&inquiry->writer, &sample, error) < 0)
		return -1;
	if (part->unit == UNIT_SAMPLES)
		sample.weight = 1;
	sample.event = recorded->event;
	answer_add(&inquiry->answer, (size_t)index, &sample);
	return 0;
}

static int take_task(void *state, const struct task_event *event, struct error *error)
{
	struct inquiry *inquiry = state;

	(void)error;
	if (event->kind == TASK_EXEC && event->time_ns &&
	    event->pid == inquiry->measure.workload.child.pid)
		inquiry->command_started = true;
	return 0;
}

static int read_samples(struct inquiry *inquiry, struct error *error)
{
	struct sink sink = { .sample = take_sample, .task = take_task, .state = inquiry };
	struct waits waits;
	int result;

	waits_init(&waits, &inquiry->session, "off-cpu", &sink);
	waits.end_ns = inquiry->measure.start_ns + inquiry->measure.elapsed_ns;
	if (plan_has_source(&inquiry->plan, FROM_SWITCHES))
		sink = waits_sink(&waits);
	result = session_writer_read(&inquiry->writer, &inquiry->script, &sink, error);
	if (result == 0)
		result = waits_finish(&waits, waits.end_ns, error);
	waits_free(&waits);
	return result;
}

static void describe_session(struct inquiry *inquiry)
{
	const struct request *request = inquiry->request;
	struct session *session = &inquiry->session;
	struct buffer text = { 0 };
	struct args command = { 0 };

	session_init_here(session, SESSION_ASK);
	session->cpus = request->scope.cpus;
	if (plan_has_source(&inquiry->plan, FROM_DEFAULT_EVENT)) {
		session->event = text_duplicate(text_of(inquiry->plan.events[0].argv[0]));
		session->frequency_hz = request->frequency_hz;
	}
	if (request->scope.command) {
		args_add_all(&command, request->scope.command);
		quote_command(&command, &text);
		session->command = text_duplicate(buffer_text(&text));
	}
	args_free(&command);
	buffer_free(&text);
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

static int begin_profile(struct inquiry *inquiry, struct error *error)
{
	const struct request *request = inquiry->request;
	FILE *out = file_create(request->output, error);
	struct buffer line = { 0 };

	if (!out)
		return -1;
	session_writer_begin(&inquiry->writer, out, request->output);
	message_say(&line, inquiry->session.wall_ns, "question: %s%s%s", request->question->name,
		    request->operand ? " " : "", request->operand ?: "");
	session_writer_add_messages(&inquiry->writer, buffer_text(&line));
	buffer_free(&line);
	return 0;
}

static int read_and_save(struct inquiry *inquiry, struct error *error)
{
	session_writer_init(&inquiry->writer, &inquiry->session, profile_columns(&inquiry->plan));
	if (inquiry->request->output && begin_profile(inquiry, error) < 0)
		return -1;
	return session_writer_end(&inquiry->writer, read_samples(inquiry, error), error);
}

/* No signal may end us while there is a probe to remove. */
static int record(struct inquiry *inquiry, struct error *error)
{
	struct probe *probe = &inquiry->plan.probe;
	int fd = signals_open(error, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGUSR1, SIGUSR2,
			      SIGALRM, SIGXFSZ);
	int result = fd < 0 ? -1 : 0;

	if (result == 0 && probe->claimed && probe_add(probe, error) < 0)
		result = error_prefix(error, "cannot probe %s", inquiry->request->operand);
	if (result == 0)
		result = measure_run(&inquiry->measure, error);
	if (result == 0 && !inquiry->measure.elapsed_ns)
		result = error_set(error, "interrupted before the recording began");
	probe_remove(probe);

	/* What has come so far ended the recording. Another signal gives up the answer too. */
	while (fd >= 0 && signals_next(fd))
		;
	file_close(&fd);
	signals_restore();
	return result;
}

static void warn_of_gaps(const struct inquiry *inquiry)
{
	struct stat status;

	if (inquiry->session.lost_samples > 0)
		log_warning("perf lost %" PRId64 " samples, so the figures are too low; "
			    "narrow the scope, or use --filter",
			    inquiry->session.lost_samples);
	if (inquiry->unreadable)
		log_warning("%" PRId64
			    " samples are left out, since this perf cannot read their size; "
			    "use a perf as new as the kernel",
			    inquiry->unreadable);
	if (stat(inquiry->script.data_path, &status) == 0 &&
	    status.st_size >= PLAN_DATA_LIMIT_BYTES)
		log_warning("the recording was ended early, at its limit of %" PRId64 " GiB",
			    PLAN_DATA_LIMIT_BYTES >> 30);
}

/* What was recorded may never happen again. Returns -1, with the place added to the error. */
static int keep_recording(const struct inquiry *inquiry, struct error *error)
{
	char *path = memory_format("%s/" PACKAGE_NAME "-ask-XXXXXX", workspace_parent());
	int fd = mkstemp(path);

	if (fd >= 0 && rename(inquiry->script.data_path, path) == 0)
		error_advise(error, "the recording is kept in %s", path);
	else if (fd >= 0)
		unlink(path);
	file_close(&fd);
	free(path);
	return -1;
}

static int inquire(struct inquiry *inquiry, struct error *error)
{
	const char *output = inquiry->request->output;
	int output_fd = -1;
	int result;

	/* A bad path shows before the recording; an earlier profile there is replaced only after
	 * it. */
	if (output && strcmp(output, "-") != 0 &&
	    (output_fd = file_open_output(output, 0, FILE_PRIVATE, error)) < 0)
		return -1;
	describe_session(inquiry);
	result = record(inquiry, error);
	if (result == 0 && read_and_save(inquiry, error) < 0)
		result = keep_recording(inquiry, error);
	if (result == 0)
		warn_of_gaps(inquiry);
	file_close(&output_fd);
	for (size_t part = 0; part < QUESTION_PARTS_MAX; part++)
		inquiry->answer.sections[part].recorded = inquiry->plan.events[part].count;
	inquiry->answer.elapsed_ns = inquiry->measure.elapsed_ns;
	inquiry->answer.lost_samples = inquiry->session.lost_samples;
	session_free(&inquiry->session);
	return result;
}

static void print_commands(const struct inquiry *inquiry)
{
	const struct probe *probe = &inquiry->plan.probe;
	struct args args = { 0 };

	if (probe->claimed)
		quote_print_command(&probe->add_args);
	measure_print(&inquiry->measure);
	script_args(&inquiry->script, &args);
	quote_print_command(&args);
	args_free(&args);
	if (probe->claimed) {
		perf_args(&args, inquiry->request->perf, "probe");
		args_add(&args, "--del", inquiry->plan.events[0].argv[0]);
		quote_print_command(&args);
		args_free(&args);
	}
}

static int carry_out(struct inquiry *inquiry, struct error *error)
{
	const struct request *request = inquiry->request;
	char *data_path;
	int result = 0;

	if (inquiry->plan.omissions.length)
		log_warning("left out of the answer: %s", buffer_string(&inquiry->plan.omissions));
	if (!request->dry_run && workspace_create(&inquiry->workspace, error) < 0)
		return -1;
	data_path = memory_format("%s/perf.data", request->dry_run ? "." : inquiry->workspace.path);
	inquiry->script = (struct script_plan){ .perf = request->perf,
						.data_path = data_path,
						.stacks = true,
						.shows_progress = true,
						.switches = true,
						.name = "the recording",
						.inlined = request->inlined };
	inquiry->measure.perf.record = plan_record_spec(&inquiry->plan, data_path);
	if (request->dry_run)
		print_commands(inquiry);
	else
		result = inquire(inquiry, error);
	workspace_remove(&inquiry->workspace);
	free(data_path);
	return result;
}

int ask_answer(const struct request *request, struct error *error)
{
	struct inquiry inquiry = { .request = request, .measure.scope = &inquiry.plan.scope };
	bool profile_is_output = request->output && !strcmp(request->output, "-");
	int result;

	prctl(PR_GET_NAME, inquiry.own_name);
	if (!request->dry_run)
		probe_sweep();
	answer_init(&inquiry.answer, request->question, request->operand, (size_t)request->depth);
	result = plan_make(&inquiry.plan, request, error);
	if (result == 0)
		result = carry_out(&inquiry, error);
	plan_free(&inquiry.plan);
	if (result == 0 && !request->dry_run)
		answer_print(&inquiry.answer, (size_t)request->limit,
			     profile_is_output ? stderr : stdout);
	answer_free(&inquiry.answer);
	return measure_finish(&inquiry.measure, result, error);
}
