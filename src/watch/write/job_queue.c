#include "watch/write/job_queue.h"

#include <stdatomic.h>

#include "ui/log.h"
#include "watch/service/async_io.h"
#include "watch/write/worker.h"

#define RETRY_NS (200 * MILLISECOND_NS)
#define REFUSALS_AT_EXIT 25

/* Two tries at the whole job, and one at keeping the recording. */
#define FULL_ATTEMPTS 2

int job_queue_open(struct job_queue *queue, const struct settings *settings,
		   const struct placement *placement, struct metrics *metrics, struct error *error)
{
	*queue = (struct job_queue){ settings, placement, .metrics = metrics };
	queue->last_written = memory_alloc(metrics->cpu_count, sizeof(*queue->last_written));
	queue->handoff_fd = handoff_create(error);
	if (queue->handoff_fd >= 0)
		queue->outcome = handoff_map(queue->handoff_fd, error);
	return queue->outcome ? 0 : -1;
}

static void drop_first(struct job_queue *queue)
{
	struct job *job = queue->jobs;

	queue->jobs = job->next;
	queue->deaths = 0;
	queue->must_fork = false;
	job_free(job);
}

void job_queue_close(struct job_queue *queue)
{
	child_release(&queue->worker);
	while (queue->jobs)
		drop_first(queue);
}

void job_queue_add(struct job_queue *queue, struct job *jobs)
{
	struct job **end = &queue->jobs;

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

static void count_stalls(struct job_queue *queue, const struct job *job)
{
	const struct outcome *outcome = queue->outcome;

	for (size_t i = 0; i < outcome->stall_count; i++) {
		const struct outcome_stall *noted = &outcome->stalls[i];
		struct cpu_metrics *metrics;

		/* The longest delay is given on request, however short it was. */
		if (noted->stall.source == SOURCE_LONGEST)
			continue;
		queue->metrics->misses[noted->stall.source]++;
		queue->metrics->unprofiled_stalls += job->refusal != NULL;
		if (noted->stall.cpu < 0)
			continue;
		metrics = metrics_of_cpu(queue->metrics, noted->stall.cpu);
		metrics->stalls[noted->cause]++;
		for (int kind = 0; kind < SHARE_KIND_COUNT; kind++)
			metrics->share_ns[kind] += noted->share_ns[kind];
		if (noted->stall.ongoing && !stall_has_subject(&noted->stall))
			*last_written_on(queue, noted->stall.cpu) = noted->stall;
		if (job->screen_from_ns || noted->stall.source == SOURCE_REALTIME_HEARTBEAT)
			metrics->starved_ns += noted->stall.starved_ns;
	}
}

static void finish_first(struct job_queue *queue)
{
	const struct outcome *outcome = queue->outcome;
	const struct job *job = queue->jobs;
	bool profiled = outcome->written && !job->refusal;

	count_stalls(queue, job);
	queue->metrics->sessions[job->session.kind] += profiled;
	queue->found_sessions += profiled && job->screen_from_ns;
	queue->empty_sessions += job->has_misses && !job->refusal && !outcome->stall_count;
	queue->metrics->refused_lines += outcome->refused_lines;
	queue->metrics->lost_samples += outcome->lost_samples;
	if (job_is_session(queue->jobs) || !outcome->written)
		queue->last_failed = outcome->failed || !outcome->finished;
	drop_first(queue);
	async_io_write_metrics();
}

static void collect(struct job_queue *queue)
{
	const struct outcome *outcome = queue->outcome;
	struct error error;
	bool died = child_result(&queue->worker, "the worker", &error) < 0;
	bool again = !outcome->finished && !queue->salvaging;

	child_release(&queue->worker);
	queue->worker.pid = 0;

	/* Short of memory, or with our libraries replaced, a fork works where an exec does not. */
	if (!outcome->started && !queue->must_fork) {
		queue->must_fork = true;
		return;
	}
	if (died && !queue->worker.timed_out) {
		queue->metrics->failures++;
		log_error("%s%s", error.message, again ? "; starting another" : "");
	}
	if (again)
		queue->deaths++;
	else
		finish_first(queue);
}

static void place_worker(const void *placement)
{
	placement_enter(placement, ROLE_WORKER);
}

static int start_worker(struct job_queue *queue, struct error *error)
{
	const struct assignment assignment = { *queue->settings, *queue->jobs, async_io_log_fd(),
					       salvages(queue) };
	struct outcome *outcome = queue->outcome;
	struct child_plan plan = { .in = { CHILD_FD, queue->handoff_fd },
				   .out.kind = CHILD_INHERIT,
				   .err.kind = CHILD_INHERIT,
				   .keep_fds = { assignment.log_fd },
				   .close_others = true,
				   .without_wait = true };
	char *const argv[] = { WORKER_NAME, NULL };

	if (queue->must_fork) {
		plan.in_child = worker_main;
		plan.context = outcome;
	} else {
		plan.argv = argv;
		plan.program = "/proc/self/exe";
		plan.before_exec = place_worker;
		plan.context = (void *)queue->placement;
	}
	*outcome = (struct outcome){ outcome->patience, .output_gone = outcome->output_gone };
	handoff_note_stalls(outcome, &queue->jobs->session);
	queue->salvaging = assignment.salvage;
	if (handoff_write(queue->handoff_fd, &assignment, error) < 0 ||
	    child_start(&queue->worker, &plan, error) < 0)
		return -1;
	job_queue_place(queue);
	return 0;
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
	if (queue->outcome->patience != PATIENCE_ENDLESS && queue->refusals > REFUSALS_AT_EXIT)
		finish_first(queue);
}

bool job_queue_poll(struct job_queue *queue, struct wakeups *wakeups)
{
	bool ended = queue->worker.pid && !child_poll(&queue->worker);

	queue->metrics->failures += atomic_exchange(&queue->outcome->failures, 0);
	if (ended)
		collect(queue);
	if (queue->jobs && !queue->worker.pid && clock_now_ns() >= queue->retry_ns)
		try_worker(queue);
	if (queue->jobs && !queue->worker.pid)
		wakeups_at(wakeups, queue->retry_ns);
	return !queue->outcome->output_gone;
}

bool job_queue_follow_stall(struct job_queue *queue, const struct stall *stall)
{
	for (struct job *job = queue->jobs; job; job = job->next)
		if (session_update_stall(&job->session, stall))
			return job != queue->jobs || !queue->worker.pid;
	return false;
}

void job_queue_place(const struct job_queue *queue)
{
	if (queue->worker.running)
		placement_apply(queue->placement, queue->worker.pid, ROLE_WORKER);
}

void job_queue_limit_patience(struct job_queue *queue, enum patience patience)
{
	if (patience > queue->outcome->patience)
		queue->outcome->patience = patience;
}

void job_queue_abandon(struct job_queue *queue)
{
	queue->abandoned = true;
	child_abandon(&queue->worker);
}
