#include "watch/write/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "watch/service/async_io.h"

struct job *job_new(const struct workspace *workspace, enum session_kind trigger)
{
	static unsigned serial;
	struct job *job = memory_alloc(1, sizeof(*job));

	session_init_here(&job->session, trigger);
	job->last_trigger_ns = job->recording.from_ns = job->session.clock_ns;
	job->recording.until_ns = NEVER_NS;
	snprintf(job->recording.prefix, sizeof(job->recording.prefix), "%s/%u.", workspace->path,
		 ++serial);
	return job;
}

void job_free(struct job *job)
{
	perf_session_release(&job->counters);
	recorder_forget(&job->recording);
	if (job_is_session(job))
		async_io_discard(job->recording.prefix);
	session_free(&job->session);
	free(job);
}

bool job_is_session(const struct job *job)
{
	return job->session.kind != SESSION_NONE && job->session.kind != SESSION_UNPROFILED;
}

bool job_has_ongoing_stall(const struct job *job)
{
	for (size_t i = 0; i < job->session.incident_count; i++)
		if (job->session.incidents[i].stall.ongoing)
			return true;
	return false;
}

void job_append(struct job **list, struct job *job)
{
	while (*list)
		list = &(*list)->next;
	job->next = NULL;
	*list = job;
}
