#include "supervisor/record/job.h"

#include <stdio.h>
#include <stdlib.h>

#include "supervisor/service/async_io.h"
#include "sys/files.h"

/* Of each stall, so that there is room for those of a second one. */
#define SUSPECTS_HELD 2

#define ROOM_FOR_NEW_THREADS 64

/* A new miss may be the same as one of the latest so many. */
#define MISSES_COMPARED 256

struct job *job_new(const struct workspace *workspace, enum session_kind kind,
		    enum window_kind window_kind, int64_t now_ns)
{
	static unsigned serial;
	struct job *job = memory_alloc(1, sizeof(*job));

	session_init_here(&job->session, kind);
	job->window = (struct window){ window_kind, .from_ns = now_ns, .until_ns = NEVER_NS };
	job->document_fd = -1;
	snprintf(job->prefix, sizeof(job->prefix), "%s/%u.", workspace_directory(workspace),
		 ++serial);
	return job;
}

void job_free(struct job *job)
{
	async_io_discard(job->prefix);
	file_close(&job->document_fd);
	held_files_release(&job->held, async_io_close);
	session_free(&job->session);
	free(job->failure);
	free(job->time_lines);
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

void job_data_paths(const struct job *job, enum job_perf perf, struct args *paths)
{
	for (int number = 0; number < job->file_counts[perf]; number++)
		args_add(paths, job_data_path(job, perf, number).string);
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
	for (size_t i = 0;
	     job_has_recording(job) && i < MIN(incident->suspect_count, SUSPECTS_HELD); i++)
		held_files_add(&job->held, incident->suspects[i].pid);
}

static int64_t rank_ns(const struct stall *miss)
{
	return miss->ongoing ? NEVER_NS : stall_length_ns(miss);
}

/* Its index, plus one; or 0. */
static size_t find_miss(const struct session *session, const struct stall *miss)
{
	for (size_t i = session->incident_count;
	     i-- && session->incident_count - i <= MISSES_COMPARED;) {
		const struct stall *stall = &session->incidents[i].stall;

		if (stall->tid == miss->tid && stall->start_ns == miss->start_ns &&
		    stall->end_ns == miss->end_ns)
			return i + 1;
	}
	return 0;
}

bool job_remove_miss(struct job *job, const struct stall *miss)
{
	size_t place = find_miss(&job->session, miss);

	if (place)
		session_remove_incident(&job->session, place - 1);
	job->shortest_ns = 0;
	return place;
}

static struct incident *shortest_of(const struct session *session, size_t count)
{
	struct incident *shortest = session->incidents;

	for (size_t i = 0; i < count; i++)
		if (rank_ns(&session->incidents[i].stall) < rank_ns(&shortest->stall))
			shortest = &session->incidents[i];
	return shortest;
}

struct incident *job_add_miss(struct job *job, const struct stall *miss, struct stall *omitted)
{
	struct session *session = &job->session;
	size_t room = job_is_profiled(job) ? WINDOW_MOST_MISSES - ROOM_FOR_NEW_THREADS : 1;
	int bit = (int)((unsigned)miss->tid % CPUS_MAX);
	bool is_new = job_is_profiled(job) && !cpus_has(&job->late_threads, bit);
	struct incident *shortest = NULL;

	if (find_miss(session, miss))
		return NULL;
	cpus_add(&job->late_threads, bit);
	if (session->incident_count < (is_new ? WINDOW_MOST_MISSES : room))
		return session_add_incident(session, miss);
	if (rank_ns(miss) > job->shortest_ns) {
		shortest = shortest_of(session, room);
		job->shortest_ns = rank_ns(&shortest->stall);
	}
	if (rank_ns(miss) <= job->shortest_ns)
		shortest = NULL;
	*omitted = shortest ? shortest->stall : *miss;
	session->omitted_stalls++;
	session->omitted_longest_ns = MAX(session->omitted_longest_ns, stall_length_ns(omitted));
	if (shortest) {
		incident_free(shortest);
		incident_init(shortest, miss);
	}
	return shortest;
}

int64_t job_streamed_bytes(const struct job *job)
{
	int64_t bytes = 0;

	for (enum job_perf perf = 0; job->is_streamed && perf < JOB_PERFS; perf++)
		for (int i = 0; i < job->file_counts[perf]; i++)
			bytes += job->excerpts[perf][i].records.end -
				 job->excerpts[perf][i].records.start;
	return bytes;
}

void job_fail(struct job *job, const struct error *error)
{
	free(job->failure);
	job->failure = text_duplicate(text_of(error->message));
}

void job_leave_unprofiled(struct job *job, const char *reason)
{
	job->session.kind = SESSION_UNPROFILED;
	job->session.failure = text_duplicate(text_of(reason));
}

bool job_has_doubts(const struct job *job)
{
	for (size_t i = 0; i < job->session.incident_count; i++)
		if (job->session.incidents[i].doubtful)
			return true;
	return false;
}
