#include "watch/backlog.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "sys/log.h"
#include "watch/chores.h"

#define RETRY_NS (200 * MILLISECOND_NS)
#define REFUSALS_AT_EXIT 25

/* Two tries at the whole job, and one at keeping the recording. */
#define FULL_ATTEMPTS 2

int backlog_open(struct backlog *backlog, const struct job *job, struct metrics *metrics,
		 struct error *error)
{
	void *shared = mmap(NULL, sizeof(struct outcome), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return error_errno(error, "cannot share memory with the worker");
	*backlog = (struct backlog){ .job = *job, .metrics = metrics };
	backlog->job.outcome = shared;
	return 0;
}

static void drop_first(struct backlog *backlog)
{
	struct take *take = backlog->takes;

	backlog->takes = take->next;
	take_free(take);
}

void backlog_close(struct backlog *backlog)
{
	child_release(&backlog->worker);
	while (backlog->takes)
		drop_first(backlog);
	if (backlog->job.outcome)
		munmap(backlog->job.outcome, sizeof(struct outcome));
}

static void settle(struct backlog *backlog)
{
	const struct outcome *outcome = backlog->job.outcome;
	const struct session *session = &backlog->takes->session;

	for (size_t i = 0; i < session->incident_count; i++)
		metrics_count_stall(backlog->metrics, session->incidents[i].stall.cpu,
				    outcome->causes[i]);
	backlog->metrics->sessions[session->trigger] += outcome->written;
	backlog->metrics->lost_samples += outcome->lost_samples;
	if (take_is_session(backlog->takes) || !outcome->written)
		backlog->last_failed = outcome->failed || !outcome->finished;
	drop_first(backlog);
	chores_write_metrics();
}

static void collect(struct backlog *backlog)
{
	struct error error;
	bool died = child_result(&backlog->worker, "the worker", &error) < 0;
	bool again = !backlog->job.outcome->finished && !backlog->job.salvage;

	child_release(&backlog->worker);
	backlog->worker.pid = 0;
	if (died && !backlog->worker.timed_out) {
		backlog->metrics->failures++;
		log_error("%s%s", error.message, again ? "; starting another" : "");
	}
	if (again)
		backlog->takes->attempts++;
	else
		settle(backlog);
}

static void start_worker(struct backlog *backlog)
{
	const struct child_plan plan = { .out.kind = CHILD_INHERIT,
					 .err.kind = CHILD_INHERIT,
					 .keep_fds = { chores_log_fd() },
					 .close_others = true,
					 .without_wait = true,
					 .in_child = worker_run,
					 .context = &backlog->job };
	struct outcome *outcome = backlog->job.outcome;
	struct error error;

	*outcome = (struct outcome){ .patience = outcome->patience,
				     .output_gone = outcome->output_gone };
	backlog->job.take = backlog->takes;
	backlog->job.salvage = backlog->abandoned || backlog->takes->attempts >= FULL_ATTEMPTS;
	if (child_start(&backlog->worker, &plan, &error) == 0) {
		backlog->refusals = 0;
		return;
	}
	if (!backlog->refusals++) {
		backlog->metrics->failures++;
		log_error("cannot write the session yet: %s", error.message);
	}
	backlog->retry_ns = clock_now_ns() + RETRY_NS;
	if (outcome->patience != PATIENCE_ENDLESS && backlog->refusals > REFUSALS_AT_EXIT)
		settle(backlog);
}

void backlog_tend(struct backlog *backlog, struct wakeups *wakeups)
{
	bool ended = backlog->worker.pid && !child_poll(&backlog->worker);

	backlog->metrics->failures += atomic_exchange(&backlog->job.outcome->failures, 0);
	if (ended)
		collect(backlog);
	if (backlog->takes && !backlog->worker.pid && clock_now_ns() >= backlog->retry_ns)
		start_worker(backlog);
	if (backlog->takes && !backlog->worker.pid)
		wakeups_at(wakeups, backlog->retry_ns);
}

bool backlog_follow_stall(struct backlog *backlog, const struct stall *stall)
{
	for (struct take *take = backlog->takes; take; take = take->next)
		if (session_update_stall(&take->session, stall))
			return take != backlog->takes || !backlog->worker.pid;
	return false;
}

void backlog_lose_patience(struct backlog *backlog, enum patience patience)
{
	if (patience > backlog->job.outcome->patience)
		backlog->job.outcome->patience = patience;
}

void backlog_abandon(struct backlog *backlog)
{
	backlog->abandoned = true;
	child_abandon(&backlog->worker);
}
