#include "watch/write/worker.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "ui/log.h"
#include "view/verdict.h"
#include "watch/write/convert.h"
#include "watch/write/hook.h"
#include "watch/write/keep.h"
#include "watch/write/output.h"

#define BLOCKED_NS (2 * SECOND_NS)
#define RETRY_MS 250

struct work {
	const struct worker_plan *plan;
	struct session *session;
	struct conversion conversion;
	char kept[PATH_MAX];
	bool announced;
	bool blocked;
};

void worker_announce(const struct incident *incident, const char *note)
{
	struct buffer words = { 0 };

	verdict_sentence(incident, &words);
	if (note)
		buffer_printf(&words, " (not profiled: %s)", note);
	log_warning("%s", buffer_string(&words));
	buffer_free(&words);
}

static void announce_details(const struct incident *incident)
{
	struct buffer victims = { 0 };

	verdict_victims(incident, &victims);
	if (incident->verdict.stack)
		log_info("  stack: %s", incident->verdict.stack);
	if (victims.length)
		log_info("  victims: %s", buffer_string(&victims));
	log_info("  try: %s", verdict_advice(&incident->verdict));
	buffer_free(&victims);
}

/* Once; as a rule after the write, so that whoever reads the verdict finds the session. */
static void announce(struct work *work)
{
	const struct session *session = work->session;
	bool profiled = job_is_session(work->plan->job);

	for (size_t i = 0; !work->announced && i < session->incident_count; i++) {
		worker_announce(&session->incidents[i], profiled ? NULL : session->failure);
		if (profiled)
			announce_details(&session->incidents[i]);
	}
	work->announced = true;
}

static bool keep(struct work *work, struct error *error)
{
	if (work->kept[0])
		return true;
	if (keep_recording(work->plan->settings, work->conversion.data_path, work->kept, error) ==
	    0)
		return true;
	work->kept[0] = '\0';
	return false;
}

static void complain(const struct work *work, const struct error *error)
{
	work->plan->outcome->failures++;
	log_error("%s", error->message);
}

/* Keeps the recording, and adds where to the error. */
static void rescue(struct work *work, struct error *error)
{
	struct error failure;

	if (!work->conversion.data_path[0])
		return;
	if (keep(work, &failure))
		error_advise(error, "the recording is kept in %s", work->kept);
	else
		error_advise(error, "the recording could not be kept: %s", failure.message);
}

static bool keep_waiting(void *context, int64_t waited_ns)
{
	struct work *work = context;

	if (waited_ns < BLOCKED_NS)
		return true;
	if (!work->blocked && !work->plan->settings->oneshot) {
		announce(work);
		log_warning("the output is blocked; waiting for it, and watching meanwhile");
	}
	work->blocked = true;
	return work->plan->outcome->patience != PATIENCE_NONE;
}

static bool deliver(struct work *work, const struct text *parts, size_t count)
{
	const struct settings *settings = work->plan->settings;
	const struct output output = { settings->output, settings->output_bytes, keep_waiting,
				       work };
	struct outcome *outcome = work->plan->outcome;
	bool complained = false;
	struct error error;

	while (output_append(&output, parts, count, &error) < 0) {
		outcome->output_gone = error.number == EPIPE && !strcmp(settings->output, "-");
		if (!complained) {
			announce(work);
			rescue(work, &error);
			complain(work, &error);
			complained = true;
		}
		if (outcome->output_gone || outcome->patience != PATIENCE_ENDLESS)
			return false;
		poll(NULL, 0, RETRY_MS);
	}
	if (complained)
		log_info("%s can be written again, and has what was held back", settings->output);
	return true;
}

static void add_counters(struct work *work, struct buffer *out)
{
	char *path = memory_format("%scounters", work->plan->job->recording.prefix);
	struct error error;

	if (session_counters_write(work->plan->counters, path, work->session->wall_ns, out,
				   &error) < 0)
		log_warning("this session has no counters: %s", error.message);
	free(path);
}

/* For people who read the file; programs have the verdict's keys. */
static void add_words(const struct session *session, struct buffer *out)
{
	struct buffer sentence = { 0 };

	for (size_t i = 0; i < session->incident_count; i++) {
		sentence.length = 0;
		verdict_sentence(&session->incidents[i], &sentence);
		message_say(out, session->wall_ns, "why: %s", buffer_string(&sentence));
		message_say(out, session->wall_ns, "try: %s",
			    verdict_advice(&session->incidents[i].verdict));
	}
	buffer_free(&sentence);
}

static bool write_take(struct work *work)
{
	const struct job *job = work->plan->job;
	struct buffer head = { 0 };
	struct buffer tail = { 0 };
	bool written;

	if (work->session->kind == SESSION_NONE) {
		message_write(&head, clock_wall_ns(), &stall_end_form, &job->stall_ended);
	} else {
		session_write_head(work->session, &head);
		add_words(work->session, &head);
		if (settings_want_counters(work->plan->settings) && job_is_session(job))
			add_counters(work, &tail);
		session_write_tail(work->session, &tail);
	}
	written = deliver(
		work,
		(struct text[]){ buffer_text(&head), work->conversion.rows, buffer_text(&tail) },
		3);
	buffer_free(&head);
	buffer_free(&tail);
	return written;
}

static void convert(struct work *work)
{
	const struct worker_plan *plan = work->plan;
	struct error error;

	convert_gather(plan->job, &work->conversion);
	if (plan->salvage) {
		error_set(&error, "the session could not be finished");
		rescue(work, &error);
		plan->job->recording.failed = true;
		plan->job->recording.failure = error;
		work->conversion.data_path[0] = '\0';
	}
	if (convert_job(plan->settings, plan->job, &work->conversion, &error) < 0) {
		rescue(work, &error);
		complain(work, &error);
		free(work->session->failure);
		work->session->failure = text_duplicate(text_of(error.message));
		plan->outcome->failed = true;
	} else if (plan->settings->keep && work->conversion.data_path[0] && !keep(work, &error)) {
		complain(work, &error);
		plan->outcome->failed = true;
	}
	for (size_t i = 0; i < work->session->incident_count; i++)
		plan->outcome->causes[i] = work->session->incidents[i].verdict.cause;
	plan->outcome->lost_samples = work->session->lost_samples;
}

static void follow_up(struct work *work)
{
	const struct settings *settings = work->plan->settings;
	const struct session *session = work->session;
	struct error error;

	if (session->lost_samples > 0)
		log_warning("perf lost %" PRId64 " samples; lower --frequency",
			    session->lost_samples);
	if (!session->failure && (!settings->oneshot || !session->samples || work->kept[0]))
		log_info("wrote a session of %" PRId64 " samples%s%s", session->samples,
			 work->kept[0] ? ", and kept " : "", work->kept);
	work->session->input = settings->output;
	if (settings->exec && hook_run(settings, session, &error) < 0)
		complain(work, &error);
}

int worker_run(void *context)
{
	const struct worker_plan *plan = context;
	struct work work = { .plan = plan, .session = &plan->job->session };
	struct outcome *outcome = plan->outcome;

	placement_apply(plan->placement, 0, ROLE_WORKER);
	prctl(PR_SET_NAME, PACKAGE_NAME "-work");
	convert(&work);

	/* A oneshot that came to nothing is an error, not a session. */
	if (!outcome->failed || !plan->settings->oneshot || work.conversion.rows.length)
		outcome->written = write_take(&work);
	outcome->failed = outcome->failed || !outcome->written;
	outcome->finished = true;
	announce(&work);
	if (outcome->written && job_is_session(plan->job))
		follow_up(&work);
	return 0;
}
