/*
 * What the recording stage hands to the writing stage: a session and its files, a stall that gets
 * no profile, or news: of a stall's end, of blind spans, or of the threads' cycles. A job owns all
 * that it holds, and points to nothing else.
 */
#pragma once

#include <limits.h>

#include "capture/window.h"
#include "perf/data/excerpt.h"
#include "perf/names/held_files.h"
#include "profile/session.h"
#include "sys/args.h"
#include "sys/workspace.h"

#define JOB_PREFIX_BYTES (sizeof(((struct workspace *)0)->path) + 16)

/* The perfs of a recording. The last is there only if stalls are traced. */
enum job_perf { JOB_SAMPLER, JOB_TRACKER, JOB_TRACER, JOB_PERFS };

enum job_progress {
	JOB_UNJUDGED,
	JOB_ESTIMATED, /* its stalls were logged from the snapshot, and counted unless in doubt */
	JOB_JUDGED,    /* its verdicts are logged and counted */
	JOB_SPOOLED,   /* and its session waits in a file */
};

/* Each is empty if it was not kept. */
struct kept_paths {
	char capture[PATH_MAX];
	char data[PATH_MAX];
};

/* What the worker that writes a session needs to know from the one that judged it. */
struct judgement {
	bool has_session;
	bool has_document;
	bool failed;
	int64_t samples; /* negative if the session says that it failed */
	struct kept_paths kept;
};

struct job {
	struct job *next;
	struct session session; /* with SESSION_NONE, only one of the next three counts */
	struct stall ended_stall;
	char *time_lines; /* of blind or watched time; or NULL */
	int cycles_fd;	  /* of the table, which is not the job's own; or 0 */
	bool logs_cycles;
	struct window window;

	char prefix[JOB_PREFIX_BYTES]; /* of the paths of its files */
	int64_t trace_from_ns;	       /* earlier events are left from another recording */
	int file_counts[JOB_PERFS];
	bool is_streamed; /* those are not files but excerpts, which stay while the job is queued */
	struct excerpt excerpts[JOB_PERFS][MOST_EXCERPTS];
	int perf_pids[JOB_PERFS];
	struct held_files held; /* of its first suspects; only the supervisor has them */
	char *failure;		/* why the recording is missing or cut short; or NULL */

	/* Of its misses. */
	cpu_set_t late_threads; /* a bit for each, by its tid */
	int64_t shortest_ns;	/* once it is full, none that it can lose is shorter */

	int64_t queued_ns;
	enum job_progress progress;
	struct judgement judgement; /* once it is spooled */
	int deaths;		    /* of its workers */
	int document_fd;	    /* with --exec, the file for its session as JSON; or -1 */
};

struct job_path {
	char string[JOB_PREFIX_BYTES + 32];
};

struct job *job_new(const struct workspace *workspace, enum session_kind kind,
		    enum window_kind window_kind, int64_t now_ns);

/* Removes its files too. */
void job_free(struct job *job);

struct job_path job_path(const struct job *job, const char *name);

/* Of one of the perf's successive files, from 0. */
struct job_path job_data_path(const struct job *job, enum job_perf perf, int number);

/* Adds the paths of all of them. */
void job_data_paths(const struct job *job, enum job_perf perf, struct args *paths);

/* Of the copy of a process's /proc/PID/maps. */
struct job_path job_maps_path(const struct job *job, int pid);

/* Takes the incident over, and holds the files of its suspects. */
void job_add_incident(struct job *job, const struct incident *incident);

/*
 * Makes room for a miss, and returns its incident. With no room left the shortest miss is only
 * counted, and that is given in omitted; but some room is kept for threads that have no miss in the
 * job yet. NULL if it is the new one, or if the job has that already.
 */
struct incident *job_add_miss(struct job *job, const struct stall *miss, struct stall *omitted);

/* False if the job does not have it. */
bool job_remove_miss(struct job *job, const struct stall *miss);

/* The memory of its excerpts. */
int64_t job_streamed_bytes(const struct job *job);

void job_fail(struct job *job, const struct error *error);

/* Its stalls will be explained, and written without the samples. */
void job_leave_unprofiled(struct job *job, const char *reason);

/* Whether the trace may show that one of its misses was none. */
bool job_has_doubts(const struct job *job);

static inline bool job_ends_stall(const struct job *job)
{
	return job->session.kind == SESSION_NONE && !job->time_lines && !job->cycles_fd;
}

static inline bool job_has_recording(const struct job *job)
{
	return job->window.kind != WINDOW_NONE;
}

static inline bool job_is_profiled(const struct job *job)
{
	return job_has_recording(job) && job->session.kind != SESSION_UNPROFILED;
}
