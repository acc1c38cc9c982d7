#include "watch/record/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "watch/service/async_io.h"

struct job *job_new(const struct workspace *workspace, enum session_kind kind)
{
	static unsigned serial;
	struct job *job = memory_alloc(1, sizeof(*job));

	session_init_here(&job->session, kind);
	job->from_ns = job->session.clock_ns;
	job->until_ns = NEVER_NS;
	snprintf(job->prefix, sizeof(job->prefix), "%s/%u.", workspace->path, ++serial);
	return job;
}

void job_free(struct job *job)
{
	if (job_is_session(job))
		async_io_discard(job->prefix);
	session_free(&job->session);
	free(job->failure);
	free(job);
}

struct job_path job_path(const struct job *job, const char *name)
{
	struct job_path path;

	snprintf(path.string, sizeof(path.string), "%s%.31s", job->prefix, name);
	return path;
}

struct job_path job_data_path(const struct job *job, enum job_perf perf, int number)
{
	static const char *const kinds[] = { "samples", "tasks", "trace" };
	char name[32];

	snprintf(name, sizeof(name), "%s%.0d.data", kinds[perf], number);
	return job_path(job, name);
}

struct job_path job_maps_path(const struct job *job, int pid)
{
	char name[32];

	snprintf(name, sizeof(name), "%d.maps", pid);
	return job_path(job, name);
}

void job_add_incident(struct job *job, const struct incident *incident)
{
	struct session *session = &job->session;

	*MEMORY_PUSH(session->incidents, session->incident_count, session->incident_capacity) =
		*incident;
}

void job_fail(struct job *job, const struct error *error)
{
	free(job->failure);
	job->failure = text_duplicate(text_of(error->message));
}

bool job_is_session(const struct job *job)
{
	return job->session.kind != SESSION_NONE && job->session.kind != SESSION_UNPROFILED;
}
