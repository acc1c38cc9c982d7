#include "worker/worker.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "supervisor/jobs/delivery.h"
#include "supervisor/jobs/keep.h"
#include "supervisor/service/async_io.h"
#include "sys/child.h"
#include "ui/log.h"
#include "worker/announce.h"
#include "worker/cycle_news.h"
#include "worker/hook.h"
#include "worker/saving.h"

struct work {
	struct delivery delivery; /* first, so that its functions can find the rest */
	const struct settings *settings;
	const struct job *job;
	struct judgement *judgement;
	struct judged_job judged;
	struct text parts[SESSION_PARTS];
	struct buffer news;
	bool from_spool;
};

static void announce(struct delivery *delivery)
{
	announce_session(&((struct work *)delivery)->judged.explanation.session);
}

static bool may_need_keeping(const struct work *work)
{
	const struct kept_paths *kept = &work->judgement->kept;

	return !kept->capture[0] && !kept->data[0] && keep_is_possible(work->job);
}

static void rescue(struct delivery *delivery, struct error *error)
{
	struct work *work = (struct work *)delivery;
	struct error failure;

	if (may_need_keeping(work) && work->from_spool)
		saving_restore(&work->judged, delivery->assignment);
	if (may_need_keeping(work) &&
	    saving_keep(&work->judged, &work->judgement->kept, &failure) < 0)
		error_advise(error, "the recording could not be kept: %s", failure.message);
	keep_advise(&work->judgement->kept, error);
}

static void write_document(struct work *work)
{
	struct session *session = &work->judged.explanation.session;
	struct error error;

	session->input = work->settings->output;
	work->judgement->has_document =
		hook_write_document(work->job->document_fd, session, &error) == 0;
	if (!work->judgement->has_document)
		delivery_report_failure(&work->delivery, &error);
}

static void judge(struct work *work)
{
	struct explanation *explanation = &work->judged.explanation;
	struct session *session = &explanation->session;
	struct outcome *outcome = work->delivery.outcome;
	struct judgement *judgement = work->judgement;
	struct error error;

	judgement->failed = judge_job(&work->judged, work->delivery.assignment, &error) < 0;
	judgement->samples = judgement->failed ? -1 : session->samples;
	if (judgement->failed) {
		rescue(&work->delivery, &error);
		free(session->failure);
		session->failure = text_duplicate(text_of(error.message));
	} else if (work->settings->keep && work->judged.has_session && job_is_profiled(work->job)) {
		judgement->failed = saving_keep(&work->judged, &judgement->kept, &error) < 0;
	}
	if (judgement->failed)
		delivery_report_failure(&work->delivery, &error);
	handoff_note_stalls(outcome, session);
	if (work->job->window.kind == WINDOW_SCREENING)
		outcome->omitted_stalls = MAX(session->omitted_stalls, 0);
	outcome->lost_samples = session->lost_samples;
	outcome->refused_lines = explanation->refused_lines;

	/* A oneshot that came to nothing is an error, not a session. */
	judgement->has_session =
		work->judged.has_session &&
		(!judgement->failed || !work->settings->oneshot || session->samples);
	if (!judgement->has_session)
		return;
	explanation_assemble(explanation);
	memcpy(work->parts, explanation->parts, sizeof(work->parts));
	if (work->job->document_fd >= 0)
		write_document(work);
}

/* A verdict tells what its own names lack, so a watchdog's log is spared the bystanders'. */
static void warn_of_gaps(struct work *work)
{
	struct session *session = &work->judged.explanation.session;
	struct buffer lines = { 0 };

	if (session->lost_samples > 0)
		log_warning("perf lost %" PRId64 " samples; lower --frequency",
			    session->lost_samples);
	if (work->settings->oneshot)
		session_writer_describe_gaps(
			&(struct session_writer){ session, .symbols = &work->judged.symbols },
			&lines);
	else
		session_describe_size_limit(session, &lines);
	log_warnings(buffer_text(&lines));
	buffer_free(&lines);
}

static void say_written(const struct work *work)
{
	const struct judgement *judgement = work->judgement;
	const struct kept_paths *kept = &judgement->kept;

	if (judgement->samples < 0 ||
	    (!strcmp(work->settings->output, NO_OUTPUT) && !kept->capture[0]) ||
	    (work->settings->oneshot && judgement->samples && !kept->data[0]))
		return;
	log_info("wrote a session of %" PRId64 " samples%s%s%s%s", judgement->samples,
		 kept->capture[0] ? ", with the capture " : "", kept->capture,
		 kept->data[0] ? ", and kept " : "", kept->data);
}

/* If the spooled session is gone, as when a cleaner has emptied /tmp, the job is judged again. */
static void get_session(struct work *work)
{
	struct error ignored;

	work->from_spool = work->job->progress == JOB_SPOOLED &&
			   saving_map_session(work->job, &work->parts[0], &ignored) == 0;
	if (work->from_spool) {
		*work->judgement = work->job->judgement;
	} else if (work->job->session.kind == SESSION_NONE) {
		delivery_news(work->job, &work->news);
		if (work->job->cycles_fd)
			cycle_news_write(work->job, &work->news);
		work->parts[0] = buffer_text(&work->news);
		work->judged.files.assignment = work->delivery.assignment;
		work->judgement->has_session = true;
	} else {
		judge(work);
	}
}

static void do_job(struct work *work)
{
	bool spools = work->delivery.assignment->task == TASK_SPOOL;
	struct outcome *outcome = work->delivery.outcome;
	struct error ignored;

	get_session(work);
	if (spools)
		outcome->spooled =
			saving_spool(&work->judged, work->parts, SESSION_PARTS,
				     work->judgement->has_session && may_need_keeping(work),
				     &ignored) == 0;
	else if (work->judgement->has_session)
		delivery_write(&work->delivery, work->parts, SESSION_PARTS);
	outcome->finished = true;
	if (work->judgement->has_session)
		delivery_announce(&work->delivery);
	outcome->judged = true;
	if (!job_is_profiled(work->job) || !work->judgement->has_session)
		return;
	if (!work->from_spool && (spools || outcome->written))
		warn_of_gaps(work);
	if (outcome->written)
		say_written(work);
}

int worker_main(void)
{
	/* Static, since all that they hold lasts until exit. */
	static struct assignment assignment;
	static struct work work;
	struct outcome *outcome;
	struct error error;

	delivery_become_worker();
	if (handoff_read(STDIN_FILENO, &assignment, &error) < 0 ||
	    !(outcome = handoff_map(STDIN_FILENO, &error))) {
		log_error("%s", error.message);
		return EXIT_FAILURE;
	}
	outcome->started = true;
	child_publish_pid(&outcome->child);
	fcntl(assignment.log_fd, F_SETFD, FD_CLOEXEC);
	fcntl(assignment.job.document_fd, F_SETFD, FD_CLOEXEC);
	async_io_log_to(assignment.log_fd);
	work.delivery = (struct delivery){ &assignment, outcome, announce, rescue, false };
	work.settings = &assignment.settings;
	work.job = &assignment.job;
	work.judgement = &outcome->judgement;
	if (assignment.task != TASK_RUN_HOOK)
		do_job(&work);
	else if (hook_run(work.settings, assignment.job.document_fd, &error) < 0)
		delivery_report_failure(&work.delivery, &error);
	return EXIT_SUCCESS;
}
