#include "supervisor/stages.h"

#include <unistd.h>

struct backlog stages_backlog(const struct stages *stages)
{
	struct backlog backlog = { 0 };

	sessions_count(&stages->sessions, &backlog);
	job_queue_count(&stages->jobs, &backlog);
	return backlog;
}

void stages_follow_stall(struct stages *stages, const struct stall *stall)
{
	struct job *job;

	if (sessions_follow_stall(&stages->sessions, stall) ||
	    job_queue_follow_stall(&stages->jobs, stall) || stall->ongoing)
		return;
	job = job_new(&stages->sessions.workspace, SESSION_NONE, WINDOW_NONE, clock_now_ns());
	job->ended_stall = *stall;
	job_queue_add(&stages->jobs, job, clock_now_ns());
}

void stages_note_blind(struct stages *stages, enum blind_reason reason, int64_t start_ns,
		       int64_t end_ns)
{
	if (!admission_is_closed(&stages->admission))
		blind_spans_add(&stages->blind, reason, start_ns, end_ns, clock_now_ns());
}

void stages_write_cycles(struct stages *stages, bool logs)
{
	struct job **link = &stages->jobs.jobs, *job;
	int64_t now_ns = clock_now_ns();

	if (!stages->jobs.metrics->cycles_fd)
		return;

	/* So that they do not pile up behind a blocked output. The first job may have begun. */
	while (*link && (link == &stages->jobs.jobs || !(*link)->cycles_fd))
		link = &(*link)->next;
	job = *link ?: job_new(&stages->sessions.workspace, SESSION_NONE, WINDOW_NONE, now_ns);
	job->cycles_fd = stages->jobs.metrics->cycles_fd;
	job->logs_cycles |= logs;
	if (!*link)
		job_queue_add(&stages->jobs, job, now_ns);
}

/* While one is queued no other need be, so that they do not pile up behind a blocked output. */
static bool has_time_lines(const struct stages *stages)
{
	for (const struct job *job = stages->jobs.jobs; job; job = job->next)
		if (job->time_lines)
			return true;
	return false;
}

static void queue_time_lines(struct stages *stages, struct buffer *lines, int64_t now_ns)
{
	struct job *job = job_new(&stages->sessions.workspace, SESSION_NONE, WINDOW_NONE, now_ns);

	job->time_lines = (char *)buffer_string(lines);
	job_queue_add(&stages->jobs, job, now_ns);
}

void stages_write_blind(struct stages *stages, struct wakeups *wakeups)
{
	int64_t due_ns = blind_spans_due_ns(&stages->blind), now_ns = clock_now_ns();
	struct buffer lines = { 0 };

	if (due_ns == NEVER_NS)
		return;
	if (!admission_is_closed(&stages->admission)) {
		if (now_ns < due_ns) {
			wakeups_at(wakeups, due_ns);
			return;
		}
		if (has_time_lines(stages))
			return;
	}
	blind_spans_write(&stages->blind, &lines, now_ns);
	queue_time_lines(stages, &lines, now_ns);
}

void stages_write_watched(struct stages *stages, int64_t until_ns, bool is_last)
{
	int64_t now_ns = clock_now_ns(), boot_ns = clock_wall_ns() - now_ns;
	struct watched_piece piece = { { stages->watched_ns, MAX(until_ns, stages->watched_ns),
					 .wall_ns = boot_ns + stages->watched_ns },
				       is_last };
	struct buffer lines = { 0 };

	if (!stages->watched_ns || (!is_last && has_time_lines(stages)))
		return;
	gethostname(piece.span.host, sizeof(piece.span.host) - 1);
	message_write(&lines, clock_date(boot_ns + piece.span.end_ns).string, &watched_form,
		      &piece);
	queue_time_lines(stages, &lines, now_ns);
	stages->watched_ns = piece.span.end_ns;
}
