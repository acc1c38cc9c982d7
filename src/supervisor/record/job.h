/*
 * What the recording stage hands to the writing stage: a session and its files, a stall that gets
 * no profile, or the news that a stall already written has ended. A job owns all that it holds,
 * and points to nothing else.
 */
#pragma once

#include "perf/names/held_files.h"
#include "profile/session.h"
#include "symbols/symbols.h"
#include "sys/args.h"
#include "sys/workspace.h"

#define JOB_INCIDENTS 64
#define JOB_MISSES 256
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
	struct held_files held; /* of its first suspects; only the supervisor has them */
	struct symbols symbols; /* only the worker has them */
	char *failure;		/* why the recording is missing or cut short; or NULL */

	/*
	 * With --expect a job starts without stalls. Its worker screens the trace between these
	 * times for them, and writes nothing if there are none. Otherwise they are 0.
	 */
	int64_t screen_from_ns;
	int64_t screen_until_ns;
	const char *refusal; /* why its stalls get no profile; or NULL */

	bool has_misses;    /* and no other stalls */
	bool seeks_longest; /* its worker looks for the longest delay before the request */
	bool streamed;	    /* its trace has no hole between two files */
	bool unsampled;	    /* some of its CPUs were only traced */
	bool has_doubts;    /* the trace may show that one of its misses was none */

	bool overdue;	/* it has had a verdict of some kind ahead of its turn */
	bool announced; /* its full verdicts are in the log */
	bool counted;	/* its stalls are in the metrics */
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

/* Adds the paths of all of them. */
void job_data_paths(const struct job *job, enum job_perf perf, struct args *paths);

/* Of the copy of a process's /proc/PID/maps. */
struct job_path job_maps_path(const struct job *job, int pid);

/* Takes the incident over, and holds the files of its suspects. */
void job_add_incident(struct job *job, const struct incident *incident);

/*
 * Makes room for a miss, and returns its incident. With no room left the shortest miss is only
 * counted, and that is given in omitted. NULL if it is the new one, or if the job has that already.
 */
struct incident *job_add_miss(struct job *job, const struct stall *miss, struct stall *omitted);

void job_fail(struct job *job, const struct error *error);

/* Whether it is a session, and so has a recording. */
bool job_is_session(const struct job *job);
