/*
 * A session is one recording, with the metadata from its messages. A session list owns the latest
 * ones while input is read. Input that is not a profile is one session without metadata.
 */
#pragma once

#include "profile/incident.h"
#include "profile/stack_faults.h"
#include "sys/clock.h"
#include "sys/cpus.h"

#define WATCHDOG_STARTED "watchdog mode started"

/* Of the messages that are made of another tool's trace, which has none. */
#define NO_DATE "0000-00-00 00:00:00"

enum session_kind {
	SESSION_NONE,
	SESSION_WATCHDOG,
	SESSION_CONTROL,
	SESSION_ONESHOT,
	SESSION_RUN,
	SESSION_ASK,
	SESSION_UNPROFILED, /* no session, only an incident: it has no rows and the number 0 */
	SESSION_IMPORTED,   /* some of the delays in another tool's trace */
	SESSION_KIND_COUNT,
};

struct session {
	int number;	   /* from 1, across all the input of a command */
	const char *input; /* the name of the file it was read from */
	struct label date; /* of its first message */
	enum session_kind kind;
	cpu_set_t cpus;
	bool cut_short; /* it began with a message, and has no "done" */

	bool mixes_events; /* it has several, and rows that do not say which they are of */

	int decimals; /* of folded stacks: their weights are multiplied by so many tens */

	char *host;
	char *kernel;
	char *recorder;
	char *event;
	char *command;
	char *note; /* on an imported trace: which delays were taken, and what it lacks */
	int frequency_hz;
	int has_stacks; /* the watchdog was asked for them */
	int has_trace;
	bool all_traced;  /* every CPU was */
	bool preemptible; /* the kernel is known to be so fully */
	int64_t wall_ns;  /* since the epoch */
	int64_t clock_ns; /* the same instant on the samples' clock */

	int64_t samples;
	int64_t unpicked_samples; /* of those, the ones of events that a report leaves out */
	int64_t lost_samples;
	int64_t omitted_stalls; /* shorter ones, for which it had no room */
	int64_t omitted_longest_ns;
	int64_t size_limit_bytes; /* at which its recording was ended */
	struct stack_faults stack_faults;
	char *failure; /* why there is no profile, or only part of one */

	/* In a file they come before the rows, so a sink finds them filled in. */
	struct incident *incidents;
	size_t incident_count;
	size_t incident_capacity;
	struct lane *lanes; /* only where it is recorded; reading a profile passes them over */
	size_t lane_count;
	size_t lane_capacity;
	struct verdict busiest; /* of a session without a stall, once it is judged */
	bool diagnosed;
	size_t held_bytes; /* about, if it is in a list */
};

struct session_list {
	struct session **sessions;
	size_t count;
	size_t capacity;
	size_t held_bytes;
	int numbered;
	int numbered_stalls;
	const char *input;
	struct session *open;
};

/* "watchdog", "control", "oneshot"...; "" for none. */
const char *session_kind_name(enum session_kind kind);

/* A session that begins now, on this machine. */
void session_init_here(struct session *session, enum session_kind kind);
void session_free(struct session *session);
struct incident *session_add_incident(struct session *session, const struct stall *stall);

/* Frees it, and closes the gap. */
void session_remove_incident(struct session *session, size_t index);

/* Replaces the session's copy of the same stall. False if it has none. */
bool session_update_stall(struct session *session, const struct stall *newer);

/* Appends a line if its recording was ended at the limit of size. */
void session_describe_size_limit(const struct session *session, struct buffer *lines);

/* Append the messages that precede, and follow, the session's "$" line and rows. */
void session_write_head(const struct session *session, struct buffer *out);
void session_write_tail(const struct session *session, const char *date, struct buffer *out);

/* Makes a session of the lines that those two wrote; other lines are passed over. It has no number.
 */
void session_read_messages(struct session *session, struct text lines);

/* Converts a sample's time to nanoseconds since the epoch. Falls back on the session's date. */
int64_t session_wall_ns(const struct session *session, int64_t time_ns);

/* The same moment in the local time of the machine that wrote the session; "" if unknown. */
struct label session_date(const struct session *session, int64_t time_ns);

/* Those of the event that a report takes; or all, if it has none of that. */
static inline int64_t session_shown_samples(const struct session *session)
{
	return session->samples - session->unpicked_samples ?: session->samples;
}

/* Whether its samples are taken by a timer's interrupt, rather than by a counter's. */
bool session_samples_by_timer(const struct session *session);

/* Whether a sample was taken inside one of the session's stalls. */
bool session_in_stall(const struct session *session, int cpu, int64_t time_ns);

/* Ends the open session. input names what is read next, and must outlive the list. */
void session_list_next_input(struct session_list *list, const char *input);

/* The session that a sample read now belongs to; one is opened if none is. */
struct session *session_list_current(struct session_list *list);

/* Parses a message. Returns the session that it belongs to, or NULL between sessions. */
struct session *session_list_message(struct session_list *list, struct text date, struct text body);

/* Fails if the open session has outgrown the limits of one. */
int session_list_check(const struct session_list *list, struct error *error);

/* How many of the oldest should be dropped, to bound the list's memory. Never the newest. */
size_t session_list_surplus(const struct session_list *list);
void session_list_drop(struct session_list *list, size_t count);

void session_list_free(struct session_list *list);
