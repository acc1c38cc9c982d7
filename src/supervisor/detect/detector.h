/*
 * The incident logic for one CPU: a pure state machine from what its heartbeat did, and when, to
 * the beginnings and ends of stalls. It reads no clock.
 *
 * The kernel lets normal tasks run for some 50 ms of each second, so one long starvation is a
 * train of late beats. A stall ends only when the heartbeat has been punctual for settle_ns.
 * The fair server can even spread those 50 ms over most of a second, in which a heartbeat that
 * needs microseconds notices nothing; so the stall also lasts while its hog is seen to stay.
 * Looks at the hog can be held up, so it lasts until one has found the hog gone or resting.
 *
 * A short stall settles in no more than its own length, so that the next is told from it. But each
 * costs a snapshot and a verdict: after a burst of them, they take the full time and run together.
 */
#pragma once

#include "profile/incident.h"
#include "supervisor/detect/trigger.h"

struct timing {
	int64_t threshold_ns;
	int64_t period_ns;
	int64_t settle_ns;

	/* While a stall settles, beats are quicker, and even a short last piece counts. */
	int64_t settling_period_ns;
	int64_t settling_threshold_ns;
};

/* A beat that was due, and either ran at seen_ns or had not yet run then. */
struct beat {
	int64_t due_ns;
	int64_t seen_ns;
	bool ran;
};

enum finding { FOUND_NOTHING, FOUND_BEGINNING, FOUND_END };

struct detector {
	const struct timing *timing;
	struct stall stall;
	int64_t settles_ns;	 /* a beat due after this is no part of the stall */
	int64_t finished_due_ns; /* the latest beat known to have run */
	int64_t excused_ns;	 /* lateness before this does not count */
	int64_t hog_gone_ns;	 /* the hog has left: a beat that runs before this ends the stall */
	int64_t bucket_ns;	 /* a leaky bucket: each stall moves this on by settle_ns */
	bool in_burst;

	/*
	 * The caller keeps this up: the trigger_ns of the stall whose hog is being followed; or 0.
	 */
	int64_t followed_ns;
};

/* The period that suits a threshold. */
int64_t timing_period_ns(int64_t threshold_ns);

/* gap_ns is how long the kernel holds real-time tasks back in each of its periods. */
struct timing timing_for(int64_t threshold_ns, int64_t period_ns, int64_t gap_ns);

void detector_init(struct detector *detector, const struct timing *timing, int cpu);

/* One beat can end a stall and begin the next: call again until nothing is found. */
enum finding detector_step(struct detector *detector, const struct beat *beat, int64_t now_ns);

/* The trigger of the stall that has just begun. tid is the heartbeat's. */
struct trigger detector_trigger(const struct detector *detector, int tid);

/* The real-time task that was there at the trigger has been runnable at every look since. */
void detector_hog_stays(struct detector *detector, int64_t now_ns);

/*
 * That task has exited or become a normal one. If the heartbeat has run since, or is about to, the
 * stall is over without settling, so that a hog that follows at once is a stall of its own.
 */
void detector_hog_left(struct detector *detector, int64_t due_ns, int64_t now_ns);

/* Drops the stall that just began, because it was our own doing, and starts afresh from now. */
void detector_excuse(struct detector *detector, int64_t now_ns);

/* When to look again at a beat that is due then. */
int64_t detector_deadline(const struct detector *detector, int64_t due_ns, int64_t now_ns);
