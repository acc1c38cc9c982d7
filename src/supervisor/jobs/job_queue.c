#include "supervisor/jobs/job_queue.h"

#include "supervisor/jobs/estimate.h"
#include "supervisor/jobs/stall_counts.h"
#include "supervisor/service/async_io.h"
#include "ui/log.h"

#define RETRY_NS (200 * MILLISECOND_NS)
#define REFUSALS_AT_EXIT 25
#define STUCK_NS (15 * SECOND_NS)

/* A worker stops yielding when it has had so long, and so many jobs wait. */
#define HURRY_AFTER_NS (2 * SECOND_NS)
#define HURRY_AT_JOBS 3

/* By then the programs and cgroups that a verdict must name may be gone. */
#define STALE_NS (5 * SECOND_NS)

#define HURRY_POLL_NS (250 * MILLISECOND_NS)

/* What a job's worker is to do, by how many have died on it. After these it is given up. */
enum { DEATHS_TO_SALVAGE = 2, DEATHS_TO_ESTIMATE, DEATHS_TO_GIVE_UP };

int job_queue_open(struct job_queue *queue, const struct settings *settings,
		   const struct worker_process *worker, struct error *error)
{
	*queue = (struct job_queue){ settings, worker->metrics, .worker = *worker,
				     .spooler = *worker };
	queue->last_judged = memory_alloc(queue->metrics->cpu_count, sizeof(*queue->last_judged));
	hook_queue_init(&queue->hooks, settings, worker);
	return worker_process_open(&queue->worker, error);
}

static void drop_first(struct job_queue *queue)
{
	struct job *job = queue->jobs;

	queue->jobs = job->next;
	job_free(job);
}

void job_queue_close(struct job_queue *queue)
{
	worker_process_release(&queue->worker);
	worker_process_release(&queue->spooler);
	while (queue->jobs)
		drop_first(queue);
	hook_queue_drop(&queue->hooks);
	queue_free(&queue->hooks.documents);
}

void job_queue_add(struct job_queue *queue, struct job *jobs, int64_t now_ns)
{
	struct job **end = &queue->jobs;

	if (!queue->jobs)
		queue->progress_ns = now_ns;
	while (*end)
		end = &(*end)->next;
	*end = jobs;
	for (; jobs; jobs = jobs->next)
		jobs->queued_ns = now_ns;
}

void job_queue_count(const struct job_queue *queue, struct backlog *backlog)
{
	for (const struct job *job = queue->jobs; job; job = job->next) {
		backlog->jobs++;
		backlog->sessions += job_has_recording(job);
		backlog->bytes += job_streamed_bytes(job);
	}
}

bool job_queue_is_idle(const struct job_queue *queue)
{
	return !queue->jobs && hook_queue_is_empty(&queue->hooks);
}

static struct stall *last_judged_on(const struct job_queue *queue, int cpu)
{
	return &queue->last_judged[metrics_of_cpu(queue->metrics, cpu) - queue->metrics->cpus];
}

/* The output knows a stall by its start, which the trace may have moved. */
static void match_judged(struct job_queue *queue, struct stall *ended)
{
	struct stall *judged = last_judged_on(queue, ended->cpu);

	if (!judged->ongoing || stall_has_subject(ended))
		return;
	ended->starved_ns += ended->start_ns - judged->start_ns;
	ended->start_ns = judged->start_ns;
	metrics_of_cpu(queue->metrics, ended->cpu)->share_ns[SHARE_UNACCOUNTED] +=
		MAX(ended->end_ns - judged->end_ns, 0);
	judged->ongoing = false;
}

static void take_verdicts(struct job_queue *queue, struct job *job, const struct outcome *outcome)
{
	if (job->progress >= JOB_JUDGED)
		return;
	stall_counts_add_job(queue->metrics, job, outcome);
	for (size_t i = 0; i < outcome->stall_count; i++) {
		const struct stall *stall = &outcome->stalls[i].stall;

		if (stall->cpu >= 0 && stall->ongoing && !stall_has_subject(stall))
			*last_judged_on(queue, stall->cpu) = *stall;
	}
	queue->empty_sessions +=
		job->window.kind == WINDOW_MISSES && job_is_profiled(job) && !outcome->stall_count;
	queue->metrics->refused_lines += outcome->refused_lines;
	queue->metrics->lost_samples += outcome->lost_samples;
	job->progress = JOB_JUDGED;
	async_io_write_metrics();
}

static int start_worker(struct job_queue *queue, struct worker_process *worker, struct job *job,
			enum worker_task task, struct error *error)
{
	if (job_ends_stall(job) && job->progress < JOB_JUDGED)
		match_judged(queue, &job->ended_stall);
	if (queue->settings->exec && job_is_profiled(job) && job->document_fd < 0 &&
	    (job->document_fd = hook_queue_create_document(error)) < 0)
		return -1;
	return worker_process_start(
		worker, (struct assignment){ *queue->settings, *job, .task = task }, error);
}

/* At a stop, --exec is begun only for so long after the last session. */
static void limit_hooks(struct job_queue *queue, int64_t now_ns)
{
	if (queue->worker.outcome->patience == PATIENCE_NONE)
		queue->hooks.deadline_ns =
			queue->abandoned ? 0 : now_ns + queue->settings->exec_timeout_ns;
}

static void finish_first(struct job_queue *queue, int64_t now_ns)
{
	const struct outcome *outcome = queue->worker.outcome;
	const struct judgement *judgement = &outcome->judgement;
	struct job *job = queue->jobs;
	bool profiled = outcome->written && job_is_profiled(job);

	if (!outcome->finished && !outcome->judged)
		estimate_job(queue->metrics, job, "no worker could finish its session");
	take_verdicts(queue, job, outcome);
	queue->metrics->sessions[job->session.kind] += profiled;
	queue->found_sessions += profiled && job->window.kind == WINDOW_SCREENING;
	if (job_has_recording(job) || !outcome->written)
		queue->last_failed = judgement->failed || !outcome->finished ||
				     (judgement->has_session && !outcome->written);
	if (profiled && judgement->has_document) {
		hook_queue_add(&queue->hooks, job->document_fd);
		job->document_fd = -1;
		limit_hooks(queue, now_ns);
	}
	drop_first(queue);
	queue->progress_ns = now_ns;
	async_io_write_metrics();
}

/* death is how the worker died; or NULL, if it finished or we killed it. */
static void collect(struct job_queue *queue, struct error *death, int64_t now_ns)
{
	const struct outcome *outcome = queue->worker.outcome;
	struct job *job = queue->jobs;

	if (outcome->judged)
		take_verdicts(queue, job, outcome);
	job->deaths++;
	if (death && !outcome->started) {
		job->deaths = MAX(job->deaths, DEATHS_TO_ESTIMATE);
		error_prefix(death, "the converter did not start");
		error_advise(death, "if that lasts, restart " PACKAGE_NAME);
	}
	if (death && job->deaths == DEATHS_TO_ESTIMATE)
		job_fail(job, death);
	else if (death)
		log_error("%s%s", death->message,
			  outcome->finished || job->deaths == DEATHS_TO_GIVE_UP ?
				  "" :
				  "; starting another");
	if (outcome->finished || job->deaths == DEATHS_TO_GIVE_UP)
		finish_first(queue, now_ns);
}

static enum worker_task task_for(const struct job_queue *queue, const struct job *job)
{
	if (job->deaths >= DEATHS_TO_ESTIMATE)
		return TASK_ESTIMATE;
	return queue->abandoned || job->deaths == DEATHS_TO_SALVAGE ? TASK_SALVAGE : TASK_WRITE;
}

static void start_first(struct job_queue *queue, int64_t now_ns)
{
	struct error error;

	if (start_worker(queue, &queue->worker, queue->jobs, task_for(queue, queue->jobs),
			 &error) == 0) {
		queue->refusals = 0;
		return;
	}
	if (!queue->refusals++) {
		queue->metrics->failures++;
		log_error("cannot write the session yet: %s", error.message);
	}
	queue->retry_ns = now_ns + RETRY_NS;
	if (queue->worker.outcome->patience != PATIENCE_ENDLESS &&
	    queue->refusals > REFUSALS_AT_EXIT)
		finish_first(queue, now_ns);
}

static void collect_spooler(struct job_queue *queue, int64_t now_ns)
{
	const struct outcome *outcome = queue->spooler.outcome;
	struct job *job = queue->spooling;
	struct error ignored;

	if (!job || worker_process_poll(&queue->spooler, &ignored) == WORKER_BUSY)
		return;
	if (outcome->judged) {
		take_verdicts(queue, job, outcome);
	} else if (!queue->abandoned) {
		estimate_job(queue->metrics, job, "its worker died");
		job->deaths++;
	}
	if (outcome->judged && outcome->spooled) {
		job->progress = JOB_SPOOLED;
		job->judgement = outcome->judgement;
	}
	queue->spooling = NULL;
	queue->progress_ns = now_ns;
}

/* A job on which a worker has died waits for its turn. */
static void start_spooler(struct job_queue *queue, int64_t now_ns)
{
	struct error error;

	queue->progress_ns = now_ns;
	for (struct job *job = queue->jobs; job && !queue->spooling; job = job->next) {
		if (job->progress >= JOB_JUDGED || job->deaths)
			continue;
		if (start_worker(queue, &queue->spooler, job, TASK_SPOOL, &error) == 0)
			queue->spooling = job;
		else
			estimate_job(queue->metrics, job, error.message);
	}
}

/* While a worker is stuck, the snapshot has to do. */
static void check_progress(struct job_queue *queue, int64_t now_ns, struct wakeups *wakeups)
{
	if (now_ns < queue->progress_ns + STUCK_NS) {
		wakeups_at(wakeups, queue->progress_ns + STUCK_NS);
		return;
	}
	for (struct job *job = queue->jobs; job; job = job->next)
		estimate_job(queue->metrics, job, "the worker is taking too long over one session");
}

/* On a CPU with watched threads, only losing sessions is worse than taking their time. */
static bool must_hurry(const struct job_queue *queue, int64_t now_ns)
{
	enum patience patience = queue->worker.outcome->patience;
	int64_t waited_ns = now_ns - queue->jobs->queued_ns;
	struct backlog backlog = { 0 };

	job_queue_count(queue, &backlog);
	if (queue->settings->oneshot || patience == PATIENCE_NONE)
		return true;
	if (!placement_has_spare_cpu(queue->worker.placement) && queue->settings->detects_misses)
		return waited_ns > HURRY_AFTER_NS &&
		       (patience != PATIENCE_ENDLESS || admission_is_pressed(&backlog));
	return waited_ns > STALE_NS ||
	       (waited_ns > HURRY_AFTER_NS &&
		(patience != PATIENCE_ENDLESS || backlog.jobs >= HURRY_AT_JOBS));
}

/* Returns whether a worker may start now. */
static bool set_pace(struct job_queue *queue, int64_t now_ns, struct wakeups *wakeups)
{
	bool hurried = must_hurry(queue, now_ns);

	wakeups_at(wakeups, now_ns + HURRY_POLL_NS);
	queue->worker.hurried = hurried || (queue->worker.hurried && queue->worker.child.running);
	queue->spooler.hurried = hurried;
	if (hurried) {
		worker_process_place(&queue->worker);
		worker_process_place(&queue->spooler);
	}
	return hurried || placement_has_idle_time(queue->worker.placement);
}

bool job_queue_poll(struct job_queue *queue, int64_t now_ns, struct wakeups *wakeups)
{
	const struct outcome *outcome = queue->worker.outcome;
	struct error error;
	enum worker_state state = worker_process_poll(&queue->worker, &error);

	collect_spooler(queue, now_ns);
	if (state == WORKER_ENDED || state == WORKER_DIED)
		collect(queue, state == WORKER_DIED ? &error : NULL, now_ns);
	if (state == WORKER_BUSY && outcome->waiting) {
		take_verdicts(queue, queue->jobs, outcome);
		if (!queue->spooling && !queue->abandoned)
			start_spooler(queue, now_ns);
	}
	if (queue->jobs && set_pace(queue, now_ns, wakeups) && queue->jobs != queue->spooling) {
		if (state != WORKER_BUSY && now_ns >= queue->retry_ns)
			start_first(queue, now_ns);
		if (queue->jobs && !queue->worker.child.pid)
			wakeups_at(wakeups, queue->retry_ns);
	}
	if (queue->jobs)
		check_progress(queue, now_ns, wakeups);
	hook_queue_poll(&queue->hooks, now_ns);
	return !outcome->output_gone;
}

bool job_queue_follow_stall(struct job_queue *queue, const struct stall *stall)
{
	for (struct job *job = queue->jobs; job; job = job->next)
		if (session_update_stall(&job->session, stall))
			return job->progress < JOB_SPOOLED && job != queue->spooling &&
			       (job != queue->jobs || !queue->worker.child.pid);
	return false;
}

void job_queue_place(struct job_queue *queue)
{
	worker_process_place(&queue->worker);
	worker_process_place(&queue->spooler);
	worker_process_place(&queue->hooks.worker);
}

void job_queue_limit_patience(struct job_queue *queue, enum patience patience, int64_t now_ns)
{
	if (patience <= queue->worker.outcome->patience)
		return;
	queue->worker.outcome->patience = patience;
	limit_hooks(queue, now_ns);
	if (patience == PATIENCE_NONE && !hook_queue_is_empty(&queue->hooks))
		log_info("stopping once %s has ended, or at a second signal",
			 queue->settings->exec);
}

void job_queue_abandon(struct job_queue *queue)
{
	queue->abandoned = true;
	child_abandon(&queue->worker.child);
	child_abandon(&queue->spooler.child);
	hook_queue_drop(&queue->hooks);
	limit_hooks(queue, 0);
}
