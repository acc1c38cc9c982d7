/*
 * Keeps a scanner reading the waiting perfs' streams, replaces one that is stuck, and gathers what
 * it finds. It also has the scanner discard the records that nobody needs. The caller gives the
 * time.
 */
#pragma once

#include "supervisor/record/recorder.h"
#include "supervisor/record/scanner.h"
#include "supervisor/record/shedding.h"
#include "supervisor/record/stream.h"

/* What the detectors take away. */
struct findings {
	struct thread_miss *misses;
	size_t miss_count;
	size_t miss_capacity;
	int64_t read_ns; /* every miss of a watched thread that had ended by then has been found */
	struct thread_places places;
	struct time_range unseen[BLIND_REASON_COUNT]; /* since they were last taken away */
	int64_t stuck_until_ns; /* when a scanner was last found stuck or missing */
	cpu_set_t shed;		/* the CPUs that are being read with less detail */
};

/* Zeroed, it has not begun. */
struct scanning {
	struct scanner scanner;
	struct scan_order order;
	struct findings findings;
	struct shedding shedding;
	int finished[JOB_PERFS]; /* the serial of the latest part that was read to its end */
	bool outdated[JOB_PERFS];
	int64_t ordered_ns;
	int64_t hurried_until_ns;
	int64_t restart_ns;
	int failures; /* in a row */
};

/* Takes the scanner's reports. True if it may have many more. */
bool scanning_collect(struct scanning *scanning, struct stream streams[JOB_PERFS], int64_t now_ns);

/* Gives the scanner its next order, if it has done the last. Starts one if none runs. */
void scanning_advance(struct scanning *scanning, const struct stream streams[JOB_PERFS],
		      const struct recorder *recorder, int64_t now_ns);

/* Arranges to discard all but what the streams still have, and the excerpts of those jobs. */
void scanning_discard(struct scanning *scanning, const struct stream streams[JOB_PERFS],
		      const struct job *jobs);

void scanning_place(const struct scanning *scanning, const struct placement *placement,
		    int64_t now_ns);

/* The streams have been halted. Kills the scanner, without waiting for it. */
void scanning_halt(struct scanning *scanning);

void scanning_free(struct scanning *scanning);
