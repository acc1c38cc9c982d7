#include "watch/write/job_queue.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "ui/log.h"
#include "watch/service/async_io.h"

#define RETRY_NS (200 * MILLISECOND_NS)
#define REFUSALS_AT_EXIT 25

/* Two tries at the whole job, and one at keeping the recording. */
#define FULL_ATTEMPTS 2

int job_queue_open(struct job_queue *job_queue, const struct worker_plan *plan,
		   struct metrics *metrics, struct error *error)
{
	void *shared = mmap(NULL, sizeof(struct outcome), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return error_errno(error, "cannot share memory with the worker");
	*job_queue = (struct job_queue){ .plan = *plan, .metrics = metrics };
	job_queue->plan.outcome = shared;
	return 0;
}

static void drop_first(struct job_queue *job_queue)
{
	struct job *job = job_queue->jobs;

	job_queue->jobs = job->next;
	job_free(job);
}

void job_queue_close(struct job_queue *job_queue)
{
	child_release(&job_queue->worker);
	while (job_queue->jobs)
		drop_first(job_queue);
	if (job_queue->plan.outcome)
		munmap(job_queue->plan.outcome, sizeof(struct outcome));
}

static void settle(struct job_queue *job_queue)
{
	const struct outcome *outcome = job_queue->plan.outcome;
	const struct session *session = &job_queue->jobs->session;

	for (size_t i = 0; i < session->incident_count; i++)
		metrics_count_stall(job_queue->metrics, session->incidents[i].stall.cpu,
				    outcome->causes[i]);
	job_queue->metrics->sessions[session->kind] += outcome->written;
	job_queue->metrics->lost_samples += outcome->lost_samples;
	if (job_is_session(job_queue->jobs) || !outcome->written)
		job_queue->last_failed = outcome->failed || !outcome->finished;
	drop_first(job_queue);
	async_io_write_metrics();
}

static void collect(struct job_queue *job_queue)
{
	struct error error;
	bool died = child_result(&job_queue->worker, "the worker", &error) < 0;
	bool again = !job_queue->plan.outcome->finished && !job_queue->plan.salvage;

	child_release(&job_queue->worker);
	job_queue->worker.pid = 0;
	if (died && !job_queue->worker.timed_out) {
		job_queue->metrics->failures++;
		log_error("%s%s", error.message, again ? "; starting another" : "");
	}
	if (again)
		job_queue->jobs->attempts++;
	else
		settle(job_queue);
}

static void start_worker(struct job_queue *job_queue)
{
	const struct child_plan plan = { .out.kind = CHILD_INHERIT,
					 .err.kind = CHILD_INHERIT,
					 .keep_fds = { async_io_log_fd() },
					 .close_others = true,
					 .without_wait = true,
					 .in_child = worker_run,
					 .context = &job_queue->plan };
	struct outcome *outcome = job_queue->plan.outcome;
	struct error error;

	*outcome = (struct outcome){ .patience = outcome->patience,
				     .output_gone = outcome->output_gone };
	job_queue->plan.job = job_queue->jobs;
	job_queue->plan.salvage =
		job_queue->abandoned || job_queue->jobs->attempts >= FULL_ATTEMPTS;
	if (child_start(&job_queue->worker, &plan, &error) == 0) {
		job_queue->refusals = 0;
		return;
	}
	if (!job_queue->refusals++) {
		job_queue->metrics->failures++;
		log_error("cannot write the session yet: %s", error.message);
	}
	job_queue->retry_ns = clock_now_ns() + RETRY_NS;
	if (outcome->patience != PATIENCE_ENDLESS && job_queue->refusals > REFUSALS_AT_EXIT)
		settle(job_queue);
}

void job_queue_tend(struct job_queue *job_queue, struct wakeups *wakeups)
{
	bool ended = job_queue->worker.pid && !child_poll(&job_queue->worker);

	job_queue->metrics->failures += atomic_exchange(&job_queue->plan.outcome->failures, 0);
	if (ended)
		collect(job_queue);
	if (job_queue->jobs && !job_queue->worker.pid && clock_now_ns() >= job_queue->retry_ns)
		start_worker(job_queue);
	if (job_queue->jobs && !job_queue->worker.pid)
		wakeups_at(wakeups, job_queue->retry_ns);
}

bool job_queue_follow_stall(struct job_queue *job_queue, const struct stall *stall)
{
	for (struct job *job = job_queue->jobs; job; job = job->next)
		if (session_update_stall(&job->session, stall))
			return job != job_queue->jobs || !job_queue->worker.pid;
	return false;
}

void job_queue_lose_patience(struct job_queue *job_queue, enum patience patience)
{
	if (patience > job_queue->plan.outcome->patience)
		job_queue->plan.outcome->patience = patience;
}

void job_queue_abandon(struct job_queue *job_queue)
{
	job_queue->abandoned = true;
	child_abandon(&job_queue->worker);
}
