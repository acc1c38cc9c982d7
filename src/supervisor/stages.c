#include "supervisor/stages.h"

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
