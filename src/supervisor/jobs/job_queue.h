/*
 * The jobs that wait to be written, in order. Admission bounds their number. One worker judges and
 * writes the first. While that worker waits for the output, a second judges the later jobs and
 * spools their sessions. Both yield to all other work, unless data would be lost. Nothing here
 * waits for a worker, and the caller gives the time.
 *
 * Spooling means that no job is judged twice. With --thread or --priority and no unwatched CPU, the
 * worker yields until four sessions wait; with a poller on every CPU, it does not start until then.
 */
#pragma once

#include "supervisor/jobs/hook_queue.h"
#include "supervisor/record/admission.h"
#include "sys/wakeups.h"

struct job_queue {
	const struct settings *settings;
	struct metrics *metrics;
	struct job *jobs;
	struct worker_process worker; /* of the first job */
	struct worker_process spooler;
	struct job *spooling; /* the spooler's job; or NULL */
	struct hook_queue hooks;
	struct stall *last_judged; /* for each CPU of the metrics, as the output will have it */
	int found_sessions;	   /* written by jobs that screened; the caller takes them away */
	int empty_sessions;	   /* of misses that all came to nothing; likewise */
	int64_t progress_ns;	   /* when judging last got on, or had nothing to do */
	int64_t retry_ns;
	int refusals; /* failed starts of a worker, in a row */
	bool abandoned;
	bool last_failed;
};

/* Each of its workers starts as a copy of that one. */
int job_queue_open(struct job_queue *queue, const struct settings *settings,
		   const struct worker_process *worker, struct error *error);
void job_queue_close(struct job_queue *queue);

/* Takes over a list of jobs, which may be empty. */
void job_queue_add(struct job_queue *queue, struct job *jobs, int64_t now_ns);

/* Adds those that wait to the counts. */
void job_queue_count(const struct job_queue *queue, struct backlog *backlog);

/* Whether no job waits, and --exec has been run for all that were written. */
bool job_queue_is_idle(const struct job_queue *queue);

/* Starts workers and collects them. False once the output's reader has gone for good. */
bool job_queue_poll(struct job_queue *queue, int64_t now_ns, struct wakeups *wakeups);

/* Brings a waiting copy of the stall up to date. False if no copy is waiting any more. */
bool job_queue_follow_stall(struct job_queue *queue, const struct stall *stall);

/* The starved CPUs have changed. */
void job_queue_place(struct job_queue *queue);

/* Patience is only ever lowered. */
void job_queue_limit_patience(struct job_queue *queue, enum patience patience, int64_t now_ns);

/* Kills the workers; of what is left, only the recordings are kept. */
void job_queue_abandon(struct job_queue *queue);
