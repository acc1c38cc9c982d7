#include "supervisor/jobs/fallback.h"

#include <stdlib.h>

#include "supervisor/jobs/delivery.h"
#include "supervisor/jobs/estimate.h"
#include "supervisor/jobs/keep.h"
#include "supervisor/service/async_io.h"
#include "verdict/cause.h"

static void announce(struct delivery *delivery)
{
	const struct session *session = &delivery->assignment->job.session;

	for (size_t i = 0; i < session->incident_count; i++)
		verdict_log(&session->incidents[i], NULL, NULL);
}

static void rescue(struct delivery *delivery, struct error *error)
{
	keep_advise(&delivery->outcome->judgement.kept, error);
}

/* Without the trace a miss has no cause, and one that is in doubt is not known to be a miss. */
static void judge_by_snapshot(struct session *session)
{
	for (size_t i = session->incident_count; i--;) {
		struct incident *incident = &session->incidents[i];

		if (incident->doubtful)
			session_remove_incident(session, i);
		else if (incident->stall.source)
			incident->judged = true;
		else if (!incident->judged)
			cause_decide(incident, &(struct sample_counts){ 0 });
	}
}

static void keep_and_fail(struct delivery *delivery, struct job *job)
{
	const struct settings *settings = &delivery->assignment->settings;
	struct judgement *judgement = &delivery->outcome->judgement;
	char name[KEPT_NAME_BYTES];
	struct error error, failure;

	error_set(&error, "%s", job->failure ?: "the session could not be finished");
	if (keep_is_possible(job)) {
		if (keep_name(settings, name, &failure) < 0 ||
		    keep_perf_files(job, name, &judgement->kept, &failure) < 0)
			error_advise(&error, "the recording could not be kept: %s",
				     failure.message);
		else
			keep_trim(settings, name);
	}
	rescue(delivery, &error);
	delivery_report_failure(delivery, &error);
	judgement->failed = true;
	free(job->session.failure);
	job->session.failure = text_duplicate(text_of(error.message));
}

int fallback_main(void *context)
{
	const struct fallback *fallback = context;
	struct delivery delivery = { fallback->assignment, fallback->outcome, announce, rescue,
				     false };
	struct job *job = &fallback->assignment->job;
	struct session *session = &job->session;
	struct buffer lines = { 0 };

	delivery_become_worker();
	async_io_log_to(fallback->assignment->log_fd);
	fallback->outcome->started = true;
	judge_by_snapshot(session);
	handoff_note_stalls(fallback->outcome, session);
	if (job_has_recording(job))
		keep_and_fail(&delivery, job);
	if (job_is_profiled(job))
		session->cpus = job->window.cpus;
	if (session->kind == SESSION_NONE) {
		delivery_news(job, &lines);
	} else if (session->incident_count || session->kind == SESSION_CONTROL) {
		session_write_head(session, &lines);
		session_write_tail(session, clock_date(clock_wall_ns()).string, &lines);
	}
	fallback->outcome->judgement.has_session = lines.length;
	if (lines.length)
		delivery_write(&delivery, (struct text[]){ buffer_text(&lines) }, 1);
	fallback->outcome->finished = true;
	delivery_announce(&delivery);
	buffer_free(&lines);
	return EXIT_SUCCESS;
}
