/*
 * The jobs that wait to be written, and the one worker that writes them, in order. Admission bounds
 * their number. Nothing here waits for the worker.
 */
#pragma once

#include "supervisor/jobs/hook_queue.h"
#include "supervisor/jobs/overdue.h"
#include "supervisor/record/admission.h"

struct job_queue {
	const struct settings *settings;
	struct metrics *metrics;
	struct job *jobs;
	struct worker_process worker; /* of the first job */
	struct overdue overdue;
	struct hook_queue hooks;
	int document_fd; /* where the worker puts the first job's JSON for --exec; or -1 */
	struct stall *last_written; /* for each CPU of the metrics, as the output has it */
	int found_sessions;	    /* written by jobs that screened; the caller takes them away */
	int empty_sessions;	    /* of misses that all came to nothing; likewise */
	int64_t progress_ns; /* when the first job became that, or last waited for the output */
	int64_t retry_ns;
	int deaths;   /* of workers on the first job */
	int refusals; /* failed starts of a worker, in a row */
	bool salvaging;
	bool abandoned;
	bool last_failed;
};

int job_queue_open(struct job_queue *queue, const struct settings *settings,
		   const struct placement *placement, struct metrics *metrics, struct error *error);
void job_queue_close(struct job_queue *queue);

/* Takes over a list of jobs, which may be empty. */
void job_queue_add(struct job_queue *queue, struct job *jobs);

/* Adds those that wait to the counts. */
void job_queue_count(const struct job_queue *queue, struct backlog *backlog);

/* Whether no job waits, and --exec has been run for all that were written. */
bool job_queue_is_idle(const struct job_queue *queue);

/* Starts workers and collects them. False once the output's reader has gone for good. */
bool job_queue_poll(struct job_queue *queue, struct wakeups *wakeups);

/* Brings a waiting copy of the stall up to date. False if no copy is waiting any more. */
bool job_queue_follow_stall(struct job_queue *queue, const struct stall *stall);

/* The starved CPUs have changed. */
void job_queue_place(const struct job_queue *queue);

/* Patience is only ever lowered. */
void job_queue_limit_patience(struct job_queue *queue, enum patience patience);

/* Kills the workers; of what is left, only the recordings are kept. */
void job_queue_abandon(struct job_queue *queue);
