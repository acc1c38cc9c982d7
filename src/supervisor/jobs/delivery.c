#include "supervisor/jobs/delivery.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "supervisor/jobs/output.h"
#include "sys/signals.h"
#include "ui/log.h"

#define BLOCKED_NS (2 * SECOND_NS)
#define BLOCKED_AGAIN_NS (100 * MILLISECOND_NS)
/* The lines between sessions may pass the output's limit by this, rather than rotate sessions away.
 */
#define NEWS_BYTES (64 << 10)

#define RETRY_MS 250

void delivery_become_worker(void)
{
	/* Signals for "poor-perf" by name or by cgroup are the supervisor's, which tells us. */
	signals_block(SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ);
	prctl(PR_SET_NAME, WORKER_NAME);

	/* An exec that gains file capabilities cancels this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void delivery_report_failure(const struct delivery *delivery, const struct error *error)
{
	delivery->outcome->failures++;
	log_error("%s", error->message);
}

void delivery_announce(struct delivery *delivery)
{
	const struct job *job = &delivery->assignment->job;
	bool is_due = !delivery->outcome->judged && job->progress < JOB_JUDGED;

	if (is_due && job_ends_stall(job))
		log_info("the stall on cpu %d has ended, after %s", job->ended_stall.cpu,
			 clock_duration(stall_length_ns(&job->ended_stall)).string);
	else if (is_due && job->session.kind != SESSION_NONE)
		delivery->announce(delivery);
	delivery->outcome->judged = true;
}

/* The supervisor then counts this job's stalls, and has the later ones judged. */
static void begin_waiting(struct delivery *delivery)
{
	delivery_announce(delivery);
	delivery->outcome->waiting = true;
	kill(getppid(), SIGCHLD);
}

static bool keep_waiting(void *context, int64_t waited_ns)
{
	struct delivery *delivery = context;
	struct outcome *outcome = delivery->outcome;

	if (waited_ns < (outcome->output_blocked ? BLOCKED_AGAIN_NS : BLOCKED_NS))
		return true;
	if (!delivery->blocked && !delivery->assignment->settings.oneshot) {
		begin_waiting(delivery);
		log_warning("the output is blocked; waiting for it, and watching meanwhile");
	}
	delivery->blocked = true;
	outcome->output_blocked = outcome->patience == PATIENCE_NONE;
	return !outcome->output_blocked;
}

void delivery_write(struct delivery *delivery, const struct text *parts, size_t count)
{
	const struct settings *settings = &delivery->assignment->settings;
	const bool has_room = settings->output_bytes &&
			      settings->output_bytes < INT64_MAX - NEWS_BYTES &&
			      delivery->assignment->job.session.kind == SESSION_NONE;
	const int64_t limit_bytes = settings->output_bytes + (has_room ? NEWS_BYTES : 0);
	const struct output output = { settings->output, limit_bytes, keep_waiting, delivery };
	struct outcome *outcome = delivery->outcome;
	bool reported = false;
	struct error error;

	while (output_append(&output, parts, count, &error) < 0) {
		outcome->output_gone = error.number == EPIPE && !strcmp(settings->output, "-");
		if (!reported) {
			delivery_announce(delivery);
			delivery->rescue(delivery, &error);
			delivery_report_failure(delivery, &error);
			begin_waiting(delivery);
			reported = true;
		}
		if (outcome->output_gone || outcome->patience != PATIENCE_ENDLESS)
			return;
		poll(NULL, 0, RETRY_MS);
	}
	outcome->written = true;
	if (settings->copy &&
	    output_append(&(struct output){ settings->copy, limit_bytes, keep_waiting, delivery },
			  parts, count, &error) < 0)
		delivery_report_failure(delivery, &error);
	if (reported)
		log_info("%s can be written again, and has what was held back", settings->output);
}

void delivery_news(const struct job *job, struct buffer *lines)
{
	buffer_append(lines, text_of(job->time_lines));
	if (job_ends_stall(job))
		message_write(lines, clock_date(clock_wall_ns()).string, &stall_end_form,
			      &job->ended_stall);
}
