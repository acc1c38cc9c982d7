/*
 * The stages that every stall goes through in the session loop, whatever detected it.
 */
#pragma once

#include "supervisor/blind_spans.h"
#include "supervisor/jobs/job_queue.h"
#include "supervisor/record/sessions.h"

struct stages {
	struct admission admission;
	struct sessions sessions;
	struct job_queue jobs;
	struct blind_spans blind;
	int64_t watched_ns; /* the watched time that has not been written begins then; 0 for none */
};

struct backlog stages_backlog(const struct stages *stages);

/* Passes on news of a stall. One that was written while it went on gets its end as a job. */
void stages_follow_stall(struct stages *stages, const struct stall *stall);

/* As blind_spans_add(), unless the last session has begun, and so the watch is over. */
void stages_note_blind(struct stages *stages, enum blind_reason reason, int64_t start_ns,
		       int64_t end_ns);

/* Queues the blind spans that are due, or all of them once no session can follow. */
void stages_write_blind(struct stages *stages, struct wakeups *wakeups);

/* Has a worker write the watched threads' figures, as they are when it starts, and maybe log them.
 */
void stages_write_cycles(struct stages *stages, bool logs);

/* Queues the time that has been watched since the last call. */
void stages_write_watched(struct stages *stages, int64_t until_ns, bool is_last);
