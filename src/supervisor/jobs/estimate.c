#include "supervisor/jobs/estimate.h"

#include "supervisor/jobs/stall_counts.h"
#include "supervisor/service/async_io.h"
#include "ui/log.h"
#include "verdict/cause.h"
#include "words/verdict.h"

void verdict_log(const struct incident *incident, const char *label, const char *reason)
{
	struct buffer words = { 0 };

	verdict_sentence(incident, &words);
	if (reason)
		buffer_printf(&words, " (%s: %s)", label, reason);
	log_warning("%s", buffer_string(&words));
	buffer_free(&words);
}

enum cause estimate_log(const struct incident *incident, const char *label, const char *reason)
{
	struct incident judged = *incident;

	if (!judged.judged)
		cause_decide(&judged, &(struct sample_counts){ 0 });
	verdict_log(&judged, label, reason);
	return judged.verdict.cause;
}

static void log_misses(const struct session *session, const char *reason)
{
	int64_t longest_ns = 0;

	for (size_t i = 0; i < session->incident_count; i++)
		longest_ns = MAX(longest_ns, stall_length_ns(&session->incidents[i].stall));
	log_warning("%zu more stalls, the longest %s, are not explained yet: %s",
		    session->incident_count, clock_duration(longest_ns).string, reason);
}

void estimate_job(struct metrics *metrics, struct job *job, const char *reason)
{
	const struct session *session = &job->session;
	bool of_misses = job->window.kind == WINDOW_MISSES, has_doubts = job_has_doubts(job);

	if (job->progress != JOB_UNJUDGED || !session->incident_count)
		return;
	if (of_misses)
		log_misses(session, reason);
	for (size_t i = 0; i < session->incident_count && !has_doubts; i++) {
		const struct incident *incident = &session->incidents[i];

		stall_counts_add(metrics, &incident->stall,
				 of_misses ? CAUSE_UNKNOWN :
					     estimate_log(incident, "not profiled yet", reason));
	}
	job->progress = JOB_ESTIMATED;
	async_io_write_metrics();
}
