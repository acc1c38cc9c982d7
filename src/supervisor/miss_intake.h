/*
 * The session loop's part in misses: collects them from the real-time heartbeats, the watched
 * threads and the late lines, keeps the worst for sessions, and counts the rest. It knows when
 * they could not have seen one.
 */
#pragma once

#include "supervisor/detect/cpustat.h"
#include "supervisor/detect/realtime_heartbeats.h"
#include "supervisor/stages.h"

/* What is logged at most once in a while, with how often it happened meanwhile. */
struct tally {
	int64_t count;
	int64_t longest_ns;
	int64_t quiet_until_ns;
};

#define MISSES_REMEMBERED 64

/* The caller sets the first five. */
struct miss_intake {
	const struct settings *settings;
	struct stages *stages;
	struct metrics *metrics;
	struct cpustat *cpustat;
	const cpu_set_t *present; /* the traced CPUs that are online */

	struct realtime_heartbeats heartbeats;
	struct thread_places places;
	int64_t began_ns;
	int64_t seen_ns; /* until then, a miss that needs the trace was taken in or is in a blind
			    span */
	bool has_seen;	 /* the trace has been read at some time */
	struct stall own_delay; /* the longest that has not been noted; or zeroed */
	int64_t own_delay_due_ns;
	struct stall latest[MISSES_REMEMBERED]; /* as a ring */
	size_t latest_count;
	int64_t polled_ns;
	int64_t beats_ns;	  /* when they were last collected */
	struct tally unexplained; /* misses that got no session */
	const char *refusal;	  /* why the latest got none */
	struct tally refused;	  /* late lines */
	int lines_logged;
};

/*
 * Starts the detectors that the settings call for. It forks, so call it before any thread starts.
 */
int miss_intake_open(struct miss_intake *intake, struct error *error);

/* Once the sessions are open. */
void miss_intake_begin(struct miss_intake *intake);

/* Whether the detectors have begun to see. */
static inline bool miss_intake_sees(const struct miss_intake *intake)
{
	return !intake->settings->threads || intake->has_seen;
}

/* Fails if the heartbeats' process has died. */
int miss_intake_poll(struct miss_intake *intake, struct wakeups *wakeups, struct error *error);

/*
 * Stops the heartbeats. True once every miss that had ended by then has been taken in, or waiting
 * for that has been given up.
 */
bool miss_intake_finish(struct miss_intake *intake, int64_t time_ns, struct wakeups *wakeups);

/* Ends the detectors, and logs what has not been. */
void miss_intake_close(struct miss_intake *intake);

/* For a late line that has been parsed, and for one that could not be. */
void miss_intake_take_line(struct miss_intake *intake, const struct trigger *trigger);
void miss_intake_refuse_line(struct miss_intake *intake, struct text line, const char *reason);
