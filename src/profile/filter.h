/*
 * The filter options that all views share. Zeroed, a filter keeps everything; it owns nothing, and
 * may be copied.
 */
#pragma once

#include "profile/sample.h"
#include "profile/session.h"

#define RANGES_LIMIT 256

/* An empty list matches every number. */
struct ranges {
	size_t count;
	struct {
		int first, last;
	} ranges[RANGES_LIMIT];
};

/* Unset while its date is empty. */
struct moment {
	int64_t wall_ns;
	struct label date;
	bool is_date; /* given as a date, not as an age or as "@SECONDS" */
	bool precise; /* it has a fraction, and is not the whole of a second */
};

struct filter {
	struct ranges sessions, cpus, pids, tids;
	const char *comm; /* of the process or the thread; a name, or a shell pattern */
	unsigned states;  /* a bit for each enum sample_state; 0 for all */
	struct moment since, until;
	bool stall_only;

	/* These choose stalls, and with them their sessions. */
	struct ranges stalls;
	int64_t longer_than_ns;
	bool has_length; /* so that is set, if only to 0 */
	bool realtime;
};

/* "3", "1,4-6" */
int ranges_parse(const char *list, struct ranges *ranges, struct error *error);

/* "blocked", "preempted,blocked" */
int states_parse(const char *list, unsigned *states, struct error *error);

/* A local date or time, "@SECONDS" since the epoch, or a duration before now. */
int moment_parse(const char *string, struct moment *moment, struct error *error);

bool filter_is_empty(const struct filter *filter);

/*
 * Narrows a stretch of time since the epoch to --since and --until; it may end up reversed. Dates
 * are taken in the zone that is so far ahead of UTC.
 */
void filter_clip_time(const struct filter *filter, int64_t zone_seconds, int64_t *from_ns,
		      int64_t *to_ns);

/* By --since and --until. With a negative time it goes by the session's date. */
bool filter_keeps_time(const struct filter *filter, const struct session *session, int64_t time_ns);

bool filter_keeps_sample(const struct filter *filter, const struct sample *sample);

bool filter_keeps_cpu(const struct filter *filter, int cpu);

/* By --pid, --tid and --comm. */
bool filter_keeps_task(const struct filter *filter, int pid, int tid, struct text comm,
		       struct text thread);
bool filter_keeps_suspect(const struct filter *filter, const struct suspect *task);

/* By --stall, --longer-than and --realtime. */
bool filter_keeps_stall(const struct filter *filter, const struct incident *incident);

/* By those three, --session, --cpu, --since, --until and --stall-only. */
bool filter_keeps_session(const struct filter *filter, const struct session *session);

/*
 * By those; by --pid, --tid and --comm, which the culprit or the subject must match; and by
 * --state, which is that of the late thread.
 */
bool filter_keeps_incident(const struct filter *filter, const struct session *session,
			   const struct incident *incident);
