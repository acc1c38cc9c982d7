#include "supervisor/jobs/job_queue.h"

#include "supervisor/jobs/hook.h"
#include "supervisor/jobs/stall_counts.h"
#include "supervisor/service/async_io.h"
#include "sys/files.h"
#include "ui/log.h"

#define RETRY_NS (200 * MILLISECOND_NS)
#define REFUSALS_AT_EXIT 25

/* Two tries at the whole job, and one at keeping the recording. */
#define FULL_ATTEMPTS 2

int job_queue_open(struct job_queue *queue, const struct settings *settings,
		   const struct placement *placement, struct metrics *metrics, struct error *error)
{
	const struct worker_process worker = { placement, .metrics = metrics };

	*queue = (struct job_queue){ settings, metrics, .worker = worker,
				     .overdue = { settings, .worker = worker }, .document_fd = -1 };
	queue->last_written = memory_alloc(metrics->cpu_count, sizeof(*queue->last_written));
	hook_queue_init(&queue->hooks, settings, &worker);
	return worker_process_open(&queue->worker, error);
}

static void drop_first(struct job_queue *queue)
{
	struct job *job = queue->jobs;

	overdue_cancel(&queue->overdue);
	queue->jobs = job->next;
	queue->deaths = 0;
	queue->progress_ns = clock_now_ns();
	file_close(&queue->document_fd);
	job_free(job);
}

void job_queue_close(struct job_queue *queue)
{
	worker_process_release(&queue->worker);
	while (queue->jobs)
		drop_first(queue);
	hook_queue_drop(&queue->hooks);
}

void job_queue_add(struct job_queue *queue, struct job *jobs)
{
	struct job **end = &queue->jobs;

	if (!queue->jobs)
		queue->progress_ns = clock_now_ns();
	while (*end)
		end = &(*end)->next;
	*end = jobs;
}

void job_queue_count(const struct job_queue *queue, struct backlog *backlog)
{
	for (const struct job *job = queue->jobs; job; job = job->next) {
		backlog->jobs++;
		backlog->sessions += job_is_session(job);
	}
}

bool job_queue_is_idle(const struct job_queue *queue)
{
	return !queue->jobs && hook_queue_is_empty(&queue->hooks);
}

static bool salvages(const struct job_queue *queue)
{
	return queue->abandoned || queue->deaths >= FULL_ATTEMPTS;
}

static struct stall *last_written_on(const struct job_queue *queue, int cpu)
{
	return &queue->last_written[metrics_of_cpu(queue->metrics, cpu) - queue->metrics->cpus];
}

/* The output knows a stall by its start, which the trace may have moved. */
static void match_written(struct job_queue *queue, struct stall *ended)
{
	struct stall *written = last_written_on(queue, ended->cpu);

	if (!written->ongoing || stall_has_subject(ended))
		return;
	ended->starved_ns += ended->start_ns - written->start_ns;
	ended->start_ns = written->start_ns;
	metrics_of_cpu(queue->metrics, ended->cpu)->share_ns[SHARE_UNACCOUNTED] +=
		MAX(ended->end_ns - written->end_ns, 0);
	written->ongoing = false;
}

static void note_written(struct job_queue *queue, const struct outcome *outcome)
{
	for (size_t i = 0; i < outcome->stall_count; i++) {
		const struct stall *stall = &outcome->stalls[i].stall;

		if (stall->cpu >= 0 && stall->ongoing && !stall_has_subject(stall))
			*last_written_on(queue, stall->cpu) = *stall;
	}
}

/* At a stop, --exec is begun only for so long after the last session. */
static void limit_hooks(struct job_queue *queue)
{
	if (queue->worker.outcome->patience == PATIENCE_NONE)
		queue->hooks.deadline_ns =
			queue->abandoned ? 0 : clock_now_ns() + queue->settings->exec_timeout_ns;
}

static void finish_first(struct job_queue *queue)
{
	const struct outcome *outcome = queue->worker.outcome;
	struct job *job = queue->jobs;
	bool profiled = outcome->written && !job->refusal;

	if (!outcome->finished)
		overdue_use_snapshot(queue->metrics, job, "no worker could finish its session");
	stall_counts_add_job(queue->metrics, job, outcome);
	stall_counts_add_time(queue->metrics, job, outcome);
	note_written(queue, outcome);
	queue->metrics->sessions[job->session.kind] += profiled;
	queue->found_sessions += profiled && job->screen_from_ns;
	queue->empty_sessions += job->has_misses && !job->refusal && !outcome->stall_count;
	queue->metrics->refused_lines += outcome->refused_lines;
	queue->metrics->lost_samples += outcome->lost_samples;
	if (job_is_session(job) || !outcome->written)
		queue->last_failed = outcome->failed || !outcome->finished;
	if (outcome->has_document) {
		hook_queue_add(&queue->hooks, queue->document_fd);
		queue->document_fd = -1;
		limit_hooks(queue);
	}
	drop_first(queue);
	async_io_write_metrics();
}

/* death is how the worker died; or NULL. */
static void collect(struct job_queue *queue, const struct error *death)
{
	bool again = !queue->worker.outcome->finished && !queue->salvaging;

	if (death)
		log_error("%s%s", death->message, again ? "; starting another" : "");
	if (again)
		queue->deaths++;
	else
		finish_first(queue);
}

static int start_worker(struct job_queue *queue, struct error *error)
{
	struct assignment assignment = { *queue->settings, *queue->jobs,
					 .task = salvages(queue) ? TASK_SALVAGE : TASK_WRITE };

	queue->salvaging = salvages(queue);
	if (queue->settings->exec) {
		file_close(&queue->document_fd);
		assignment.document_fd = queue->document_fd = hook_create_document(error);
	}
	if (assignment.document_fd < 0)
		return -1;
	return worker_process_start(&queue->worker, assignment, error);
}

static void try_worker(struct job_queue *queue)
{
	struct error error;

	if (queue->jobs->session.kind == SESSION_NONE)
		match_written(queue, &queue->jobs->ended_stall);
	if (start_worker(queue, &error) == 0) {
		queue->refusals = 0;
		return;
	}
	if (!queue->refusals++) {
		queue->metrics->failures++;
		log_error("cannot write the session yet: %s", error.message);
	}
	queue->retry_ns = clock_now_ns() + RETRY_NS;
	if (queue->worker.outcome->patience != PATIENCE_ENDLESS &&
	    queue->refusals > REFUSALS_AT_EXIT)
		finish_first(queue);
}

static void see_to_overdue(struct job_queue *queue, struct wakeups *wakeups)
{
	const struct outcome *outcome = queue->worker.outcome;

	if (!queue->worker.child.pid || !outcome->waiting) {
		overdue_check_progress(&queue->overdue, queue->jobs, queue->progress_ns, wakeups);
		return;
	}
	queue->progress_ns = clock_now_ns();
	overdue_take_outcome(queue->metrics, queue->jobs, outcome);
	overdue_judge(&queue->overdue, queue->jobs->next, wakeups);
}

bool job_queue_poll(struct job_queue *queue, struct wakeups *wakeups)
{
	struct error error;
	enum worker_state state = worker_process_poll(&queue->worker, &error);

	if (state == WORKER_ENDED || state == WORKER_DIED)
		collect(queue, state == WORKER_DIED ? &error : NULL);
	if (queue->jobs && state != WORKER_BUSY && clock_now_ns() >= queue->retry_ns)
		try_worker(queue);
	if (queue->jobs && !queue->worker.child.pid)
		wakeups_at(wakeups, queue->retry_ns);
	if (queue->jobs)
		see_to_overdue(queue, wakeups);
	hook_queue_poll(&queue->hooks);
	return !queue->worker.outcome->output_gone;
}

bool job_queue_follow_stall(struct job_queue *queue, const struct stall *stall)
{
	for (struct job *job = queue->jobs; job; job = job->next)
		if (session_update_stall(&job->session, stall))
			return job != queue->jobs || !queue->worker.child.pid;
	return false;
}

void job_queue_place(const struct job_queue *queue)
{
	worker_process_place(&queue->worker);
	worker_process_place(&queue->overdue.worker);
	worker_process_place(&queue->hooks.worker);
}

void job_queue_limit_patience(struct job_queue *queue, enum patience patience)
{
	if (patience <= queue->worker.outcome->patience)
		return;
	queue->worker.outcome->patience = patience;
	limit_hooks(queue);
	if (patience == PATIENCE_NONE && !hook_queue_is_empty(&queue->hooks))
		log_info("stopping once %s has ended, or at a second signal",
			 queue->settings->exec);
}

void job_queue_abandon(struct job_queue *queue)
{
	queue->abandoned = true;
	child_abandon(&queue->worker.child);
	hook_queue_drop(&queue->hooks);
	limit_hooks(queue);
}
