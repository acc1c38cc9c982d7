/*
 * What the recording stage hands to the writing stage: a session and its files, a stall that gets
 * no profile, or the news that a stall already written has ended. A job owns all that it holds,
 * and points to nothing else.
 */
#pragma once

#include "profile/session.h"
#include "sys/workspace.h"

#define JOB_INCIDENTS 64
#define JOB_PREFIX_BYTES (sizeof(((struct workspace *)0)->path) + 16)

/* A CPU can be held for this long before its heartbeat is late: the kernel may let that in. */
#define JOB_TRACE_BEFORE_NS (2 * SECOND_NS)

/* The perfs of a recording. The last is there only if stalls are traced. */
enum job_perf { JOB_SAMPLER, JOB_TRACKER, JOB_TRACER, JOB_PERFS };

struct job {
	struct job *next;
	struct session session; /* with SESSION_NONE, only ended_stall counts */
	struct stall ended_stall;

	char prefix[JOB_PREFIX_BYTES]; /* of the paths of its files */
	int64_t from_ns;	       /* the samples that belong to it */
	int64_t until_ns;
	int64_t trace_from_ns; /* earlier events are left from another recording */
	int file_counts[JOB_PERFS];
	int perf_pids[JOB_PERFS];
	char *failure; /* why the recording is missing or cut short; or NULL */

	/*
	 * With --expect a job starts without stalls. Its worker screens the trace between these
	 * times for them, and writes nothing if there are none. Otherwise they are 0.
	 */
	int64_t screen_from_ns;
	int64_t screen_until_ns;
	const char *refusal; /* why stalls that are found get no profile; or NULL */
};

struct job_path {
	char string[JOB_PREFIX_BYTES + 32];
};

struct job *job_new(const struct workspace *workspace, enum session_kind kind);

/* Removes its files too. */
void job_free(struct job *job);

struct job_path job_path(const struct job *job, const char *name);

/* Of one of the perf's successive files, from 0. */
struct job_path job_data_path(const struct job *job, enum job_perf perf, int number);

/* Of the copy of a process's /proc/PID/maps. */
struct job_path job_maps_path(const struct job *job, int pid);

/* Takes the incident over. */
void job_add_incident(struct job *job, const struct incident *incident);

void job_fail(struct job *job, const struct error *error);

/* Whether it is a session, and so has a recording. */
bool job_is_session(const struct job *job);
