#include "supervisor/jobs/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "stat/session_counters.h"
#include "supervisor/jobs/account.h"
#include "supervisor/jobs/announce.h"
#include "supervisor/jobs/convert.h"
#include "supervisor/jobs/handoff.h"
#include "supervisor/jobs/hook.h"
#include "supervisor/jobs/keep.h"
#include "supervisor/jobs/output.h"
#include "supervisor/service/async_io.h"
#include "sys/priority.h"
#include "sys/signals.h"
#include "ui/log.h"

#define BLOCKED_NS (2 * SECOND_NS)
#define BLOCKED_AGAIN_NS (100 * MILLISECOND_NS)
#define RETRY_MS 250

struct work {
	const struct settings *settings;
	struct job *job;
	struct outcome *outcome;
	struct session_writer writer;
	struct job_path data; /* the recording as one file; empty if there is none */
	char kept[PATH_MAX];
	bool blocked;
};

/* Once; as a rule after the write, so that whoever reads the verdict finds the session. */
static void announce(struct work *work)
{
	struct job *job = work->job;

	if (job->announced)
		return;
	job->announced = true;
	if (job->session.kind == SESSION_NONE)
		log_info("the stall on cpu %d has ended, after %s", job->ended_stall.cpu,
			 clock_duration(stall_length_ns(&job->ended_stall)).string);
	else
		announce_session(&job->session);
}

/* The supervisor then counts this job's stalls, and has the later ones judged. */
static void begin_waiting(struct work *work)
{
	announce(work);
	work->outcome->waiting = true;
	kill(getppid(), SIGCHLD);
}

static bool keep(struct work *work, struct error *error)
{
	if (!work->kept[0] &&
	    keep_recording(work->settings, work->data.string, work->kept, error) < 0)
		work->kept[0] = '\0';
	return work->kept[0];
}

static void report_failure(const struct work *work, const struct error *error)
{
	work->outcome->failures++;
	log_error("%s", error->message);
}

/* Keeps the recording, and adds where to the error. */
static void rescue(struct work *work, struct error *error)
{
	struct error failure;

	if (!work->data.string[0])
		return;
	if (keep(work, &failure))
		error_advise(error, "the recording is kept in %s", work->kept);
	else
		error_advise(error, "the recording could not be kept: %s", failure.message);
}

static bool keep_waiting(void *context, int64_t waited_ns)
{
	struct work *work = context;

	if (waited_ns < (work->outcome->output_blocked ? BLOCKED_AGAIN_NS : BLOCKED_NS))
		return true;
	if (!work->blocked && !work->settings->oneshot) {
		begin_waiting(work);
		log_warning("the output is blocked; waiting for it, and watching meanwhile");
	}
	work->blocked = true;
	work->outcome->output_blocked = work->outcome->patience == PATIENCE_NONE;
	return !work->outcome->output_blocked;
}

static bool deliver(struct work *work, const struct text *parts, size_t count)
{
	const struct settings *settings = work->settings;
	const struct output output = { settings->output, settings->output_bytes, keep_waiting,
				       work };
	struct outcome *outcome = work->outcome;
	bool reported = false;
	struct error error;

	while (output_append(&output, parts, count, &error) < 0) {
		outcome->output_gone = error.number == EPIPE && !strcmp(settings->output, "-");
		if (!reported) {
			announce(work);
			rescue(work, &error);
			report_failure(work, &error);
			begin_waiting(work);
			reported = true;
		}
		if (outcome->output_gone || outcome->patience != PATIENCE_ENDLESS)
			return false;
		poll(NULL, 0, RETRY_MS);
	}
	if (reported)
		log_info("%s can be written again, and has what was held back", settings->output);
	return true;
}

static bool write_job(struct work *work)
{
	const struct job *job = work->job;
	struct text parts[SESSION_PARTS];
	struct buffer before = { 0 };
	struct buffer after = { 0 };
	struct error error;

	if (job->session.kind == SESSION_NONE) {
		message_write(&before, clock_date(clock_wall_ns()).string, &stall_end_form,
			      &job->ended_stall);
		return deliver(work, (struct text[]){ buffer_text(&before) }, 1);
	}
	announce_in_profile(&job->session, &before);
	if (settings_want_counters(work->settings) && job_is_session(job) &&
	    session_counters_messages(work->settings->stat_set, job_path(job, "counters").string,
				      job->session.date.string, &after, &error) < 0)
		log_warning("this session has no counters: %s", error.message);
	session_writer_assemble(&work->writer, NULL, buffer_text(&before), buffer_text(&after),
				parts);
	return deliver(work, parts, SESSION_PARTS);
}

static void convert(struct work *work, bool salvage)
{
	struct session *session = &work->job->session;
	struct outcome *outcome = work->outcome;
	struct error error;

	work->data = convert_gather(work->settings, work->job);
	if (work->job->refusal)
		CPU_ZERO(&session->cpus);
	if (salvage && job_is_session(work->job)) {
		error_set(&error, "the session could not be finished");
		rescue(work, &error);
		job_fail(work->job, &error);
		work->data.string[0] = '\0';
	}
	if (convert_job(work->settings, work->job, work->data.string, &work->writer, &error) < 0) {
		rescue(work, &error);
		session->failure = text_duplicate(text_of(error.message));
		outcome->failed = true;
	} else if (work->settings->keep && work->data.string[0] && !work->job->refusal) {
		outcome->failed = !keep(work, &error);
	}
	if (outcome->failed)
		report_failure(work, &error);
	handoff_note_stalls(outcome, session);
	outcome->lost_samples = session->lost_samples;
}

/* A verdict tells what its own names lack, so a watchdog's log is spared the bystanders'. */
static void warn_of_gaps(const struct work *work)
{
	struct buffer lines = { 0 };

	if (work->settings->oneshot)
		session_writer_describe_gaps(&work->writer, &lines);
	else
		session_describe_size_limit(&work->job->session, &lines);
	log_warnings(buffer_text(&lines));
	buffer_free(&lines);
}

static void follow_up(struct work *work, int document_fd)
{
	const struct settings *settings = work->settings;
	struct session *session = &work->job->session;
	struct error error;

	if (session->lost_samples > 0)
		log_warning("perf lost %" PRId64 " samples; lower --frequency",
			    session->lost_samples);
	warn_of_gaps(work);
	if (!session->failure && (!settings->oneshot || !session->samples || work->kept[0]))
		log_info("wrote a session of %" PRId64 " samples%s%s", session->samples,
			 work->kept[0] ? ", and kept " : "", work->kept);
	session->input = settings->output;
	if (!settings->exec)
		return;
	work->outcome->has_document = hook_write_document(document_fd, session, &error) == 0;
	if (!work->outcome->has_document)
		report_failure(work, &error);
}

/* Keeps the samples around the stalls that were found, as if each had been a trigger. */
static void narrow_to_stalls(const struct settings *settings, struct job *job)
{
	struct session *session = &job->session;
	int64_t from_ns = NEVER_NS, until_ns = 0;

	CPU_ZERO(&session->cpus);
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;

		cpus_add(&session->cpus, stall->cpu);
		from_ns = MIN(from_ns, stall->start_ns - settings->history_ns);
		until_ns = MAX(until_ns,
			       MAX(stall->end_ns, stall->trigger_ns + settings->duration_ns));
	}
	job->from_ns = from_ns;
	job->until_ns = MIN(job->until_ns, until_ns);
}

static void leave_unprofiled(struct job *job)
{
	struct session *session = &job->session;

	session->kind = SESSION_UNPROFILED;
	session->failure = text_duplicate(text_of(job->refusal));

	/* Such a miss is the longest of its hour, and its samples still give it a function. */
	if (!job->has_misses)
		job->file_counts[JOB_SAMPLER] = 0;
}

/* False if there is nothing to write. */
static bool account(struct work *work, bool salvage)
{
	struct job *job = work->job;

	if (!salvage)
		work->outcome->refused_lines = account_job(work->settings, job);
	if (job->screen_from_ns && job->session.incident_count)
		narrow_to_stalls(work->settings, job);
	if (job->refusal)
		leave_unprofiled(job);

	/* The trace may have put a stall's start earlier. */
	for (size_t i = 0; i < job->session.incident_count; i++)
		job->from_ns = MIN(job->from_ns, job->session.incidents[i].stall.start_ns);
	return (!job->screen_from_ns && !job->has_misses) || job->session.incident_count;
}

/* What fails here fails again, and is reported, when the job has its turn. */
static void judge(struct work *work)
{
	struct error ignored;

	convert_job(work->settings, work->job, convert_gather(work->settings, work->job).string,
		    &work->writer, &ignored);
	handoff_note_stalls(work->outcome, &work->job->session);
	announce(work);
	work->outcome->finished = true;
}

static void do_job(struct assignment *assignment, struct outcome *outcome)
{
	struct work work = { &assignment->settings, &assignment->job, .outcome = outcome };
	bool salvage = assignment->task == TASK_SALVAGE;
	struct error error;

	if (assignment->task == TASK_RUN_HOOK) {
		if (hook_run(work.settings, assignment->document_fd, &error) < 0)
			report_failure(&work, &error);
		return;
	}
	if (!account(&work, salvage)) {
		outcome->stall_count = 0;
		outcome->finished = true;
		return;
	}
	if (assignment->task == TASK_JUDGE) {
		judge(&work);
		return;
	}
	convert(&work, salvage);

	/* A oneshot that came to nothing is an error, not a session. */
	if (!outcome->failed || !work.settings->oneshot || work.writer.mapped_rows.length)
		outcome->written = write_job(&work);
	outcome->failed = outcome->failed || !outcome->written;
	outcome->finished = true;
	announce(&work);
	if (outcome->written && job_is_session(work.job))
		follow_up(&work, assignment->document_fd);
}

int worker_main(void *mapped)
{
	struct outcome *outcome = mapped;
	struct assignment assignment;
	struct error error;

	/* Signals for "poor-perf" by name or by cgroup are the supervisor's, which tells us. */
	signals_block(SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ);
	priority_set_normal(0, 0);
	prctl(PR_SET_NAME, WORKER_NAME);

	/* An exec that gains file capabilities cancels this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (handoff_read(STDIN_FILENO, &assignment, &error) < 0 ||
	    (!outcome && !(outcome = handoff_map(STDIN_FILENO, &error)))) {
		log_error("%s", error.message);
		return EXIT_FAILURE;
	}
	outcome->started = true;
	fcntl(assignment.log_fd, F_SETFD, FD_CLOEXEC);
	if (assignment.document_fd)
		fcntl(assignment.document_fd, F_SETFD, FD_CLOEXEC);
	async_io_log_to(assignment.log_fd);
	do_job(&assignment, outcome);
	return EXIT_SUCCESS;
}
