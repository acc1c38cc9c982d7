#include "supervisor/jobs/overdue.h"

#include "supervisor/jobs/announce.h"
#include "supervisor/jobs/stall_counts.h"
#include "supervisor/service/async_io.h"
#include "ui/log.h"

#define STUCK_NS (15 * SECOND_NS)

static void log_misses(const struct session *session, const char *reason)
{
	int64_t longest_ns = 0;

	for (size_t i = 0; i < session->incident_count; i++)
		longest_ns = MAX(longest_ns, stall_length_ns(&session->incidents[i].stall));
	log_warning("%zu more stalls, the longest %s, are not explained yet: %s",
		    session->incident_count, clock_duration(longest_ns).string, reason);
}

void overdue_use_snapshot(struct metrics *metrics, struct job *job, const char *reason)
{
	const struct session *session = &job->session;

	if (job->overdue || !session->incident_count)
		return;
	if (job->has_misses)
		log_misses(session, reason);
	for (size_t i = 0; i < session->incident_count && !job->has_doubts; i++) {
		const struct incident *incident = &session->incidents[i];

		stall_counts_add(metrics, &incident->stall,
				 job->has_misses ? CAUSE_UNKNOWN :
						   announce_from_snapshot(
							   incident, "not profiled yet", reason));
	}
	job->counted = !job->has_doubts;
	job->overdue = true;
	async_io_write_metrics();
}

void overdue_check_progress(struct overdue *overdue, struct job *jobs, int64_t since_ns,
			    struct wakeups *wakeups)
{
	if (clock_now_ns() < since_ns + STUCK_NS) {
		wakeups_at(wakeups, since_ns + STUCK_NS);
		return;
	}
	for (struct job *job = jobs; job; job = job->next)
		overdue_use_snapshot(overdue->worker.metrics, job,
				     "the worker is taking too long over one session");
}

void overdue_take_outcome(struct metrics *metrics, struct job *job, const struct outcome *outcome)
{
	if (job->announced)
		return;
	stall_counts_add_job(metrics, job, outcome);
	job->overdue = job->announced = true;
	async_io_write_metrics();
}

static void start_next(struct overdue *overdue, struct job *job)
{
	struct error error;

	for (; job; job = job->next) {
		if (job->overdue)
			continue;
		if (worker_process_start(
			    &overdue->worker,
			    (struct assignment){ *overdue->settings, *job, .task = TASK_JUDGE },
			    &error) == 0)
			break;
		overdue_use_snapshot(overdue->worker.metrics, job, error.message);
	}
	overdue->job = job;
	overdue->began_ns = clock_now_ns();
}

void overdue_judge(struct overdue *overdue, struct job *jobs, struct wakeups *wakeups)
{
	struct worker_process *worker = &overdue->worker;
	struct error error;
	enum worker_state state = worker_process_poll(worker, &error);

	if (state == WORKER_DIED || state == WORKER_ENDED) {
		if (worker->outcome->finished)
			overdue_take_outcome(worker->metrics, overdue->job, worker->outcome);
		else
			overdue_use_snapshot(worker->metrics, overdue->job, "its worker died");
		overdue->job->overdue = true;
	}
	if (state != WORKER_BUSY)
		start_next(overdue, jobs);
	if (overdue->job)
		overdue_check_progress(overdue, jobs, overdue->began_ns, wakeups);
}

void overdue_cancel(struct overdue *overdue)
{
	worker_process_release(&overdue->worker);
	overdue->job = NULL;
}
