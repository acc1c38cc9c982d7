/*
 * The stages that every stall goes through in the session loop, whatever detected it.
 */
#pragma once

#include "supervisor/jobs/job_queue.h"
#include "supervisor/record/sessions.h"

struct stages {
	struct admission admission;
	struct sessions sessions;
	struct job_queue jobs;
};

struct backlog stages_backlog(const struct stages *stages);

/* Passes on news of a stall. One that was written while it went on gets its end as a job. */
void stages_follow_stall(struct stages *stages, const struct stall *stall);
