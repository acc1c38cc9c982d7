/*
 * Sessions in progress: starts their perf processes, decides when each has enough, and then returns
 * its job. It owns the recorders and the workspace. Only opening and closing it wait for perf. The
 * caller gives the time.
 */
#pragma once

#include "supervisor/record/admission.h"
#include "supervisor/record/recorder_set.h"
#include "supervisor/record/scanning.h"
#include "supervisor/record/session_counters.h"

struct sessions {
	const struct settings *settings;
	struct workspace workspace;
	struct recorder_set recorders;
	struct session_counters counters;
	struct open_session *open;
	int64_t stopped_ns; /* no recording goes on beyond this */
	int64_t last_end_ns;
};

int sessions_open(struct sessions *sessions, const struct settings *settings,
		  const struct placement *placement, struct metrics *metrics, int converter_fd,
		  struct error *error);
void sessions_close(struct sessions *sessions);

/* Prints the perf commands, for --dry-run. */
int sessions_describe(const struct settings *settings, int converter_fd, struct error *error);

const char *sessions_recorder_name(const struct sessions *sessions);

/* Adds those in progress to the counts. */
void sessions_count(const struct sessions *sessions, struct backlog *backlog);

/* Each of these three takes the incident over. Joining fails if no recording has room for it. */
bool sessions_join(struct sessions *sessions, const struct incident *incident, int64_t now_ns);
void sessions_begin(struct sessions *sessions, const struct incident *incident, int64_t linger_ns,
		    int64_t now_ns);
void sessions_note(struct sessions *sessions, const struct incident *incident, const char *reason,
		   int64_t now_ns);

/* The job that takes in misses now; or NULL. The caller adds them. */
struct job *sessions_gathering_misses(struct sessions *sessions, int64_t now_ns);
struct job *sessions_begin_misses(struct sessions *sessions, const cpu_set_t *cpus,
				  int64_t linger_ns, int64_t now_ns);

/* A window for the longest delay is given only where the history has a trace. */
void sessions_begin_requested(struct sessions *sessions, const cpu_set_t *cpus,
			      enum window_kind kind, int64_t now_ns);

/* For --expect: records the CPUs, to be screened from from_ns on. Returns until when. */
int64_t sessions_begin_screening(struct sessions *sessions, const cpu_set_t *cpus, int64_t from_ns,
				 int64_t now_ns);

/* Whether stalls are traced. */
bool sessions_have_trace(const struct sessions *sessions);

/* Whether the trace reaches into the past, as explaining a miss needs. */
bool sessions_have_history(const struct sessions *sessions);

/* These three need the history. The first has the scanner hold back no miss beyond that time. */
void sessions_finish_scanning(const struct sessions *sessions, int64_t time_ns);
struct findings *sessions_findings(const struct sessions *sessions);

/* It is NEVER_NS while some CPU is not traced. */
int64_t sessions_traced_since_ns(const struct sessions *sessions);

/* Frees what neither a later session nor one of those jobs can need. */
void sessions_discard(struct sessions *sessions, const struct job *jobs, int64_t now_ns);

/* Brings our copy of the stall up to date. False if we have none. */
bool sessions_follow_stall(struct sessions *sessions, const struct stall *stall);

/* As alert and place of a recorder. */
void sessions_alert(struct sessions *sessions);
void sessions_place(struct sessions *sessions, bool restart);

/* Starts and stops recordings. Returns the jobs that are complete, as a list. */
struct job *sessions_poll(struct sessions *sessions, int64_t now_ns, struct wakeups *wakeups);

/* Shows how far a oneshot has come, on a terminal. */
void sessions_show_progress(const struct sessions *sessions, int64_t now_ns,
			    struct wakeups *wakeups);
