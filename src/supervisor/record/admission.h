/*
 * Decides what becomes of each stall and each request: a session, a note without a profile, or only
 * a line in the log. When there is no room the newest is refused, with a reason. Pure.
 */
#pragma once

#include "profile/incident.h"
#include "supervisor/record/budget.h"
#include "supervisor/settings.h"

/* The work that is already under way. */
struct backlog {
	int recording; /* sessions */
	int requested; /* of those, the ones that were asked for */
	int sessions;  /* recording or waiting to be written */
	int jobs;      /* of every kind */
	int64_t bytes; /* of their excerpts */
	int64_t last_end_ns;
};

struct admission {
	const struct settings *settings;
	int sessions_begun;
	bool stopping;

	/* Apart, so that a flood of requests or of notes costs no stall its profile. */
	struct budget for_stalls;
	struct budget for_requests;
	struct budget for_notes;

	/* Leaky buckets: each miss and each session of misses moves one on from the present. */
	int64_t misses_ns;
	int64_t miss_sessions_ns;

	/* The longest miss of each source that has been kept, and until when it counts. */
	struct {
		int64_t length_ns;
		int64_t until_ns;
	} longest[SOURCE_COUNT];
};

enum request_answer { REQUEST_ADMITTED, REQUEST_MUST_WAIT, REQUEST_REFUSED };

/* NULL if a stall may have a new session, which is then counted; otherwise the reason. */
const char *admission_refuse_session(struct admission *admission, const struct backlog *backlog,
				     int64_t now_ns);

/* Gives back what a session of misses was charged, if it turned out to have none. */
void admission_refund_session(struct admission *admission, int64_t now_ns);

/* Whether a miss that was refused a session is explained all the same: it is the hour's longest. */
bool admission_allow_longest(const struct admission *admission, const struct backlog *backlog,
			     const struct stall *miss, int64_t now_ns);

/* For each miss that is kept. */
void admission_note_miss(struct admission *admission, const struct stall *miss, int64_t now_ns);

/* Whether misses have come too fast, for too long, to explain each of them. */
bool admission_is_flooded(const struct admission *admission, int64_t now_ns);

/* For a session of misses that begins now: the least time for which it takes in more. */
int64_t admission_gather_ns(struct admission *admission, const struct backlog *backlog,
			    int64_t now_ns);

/* The least time for which a session records, and takes in further stalls. */
int64_t admission_linger_ns(const struct backlog *backlog);

/* Whether a stall without a session may be noted in the output. */
bool admission_allow_note(struct admission *admission, const struct backlog *backlog,
			  int64_t now_ns);

/* Whether there is room for one more session that screens for stalls. It is not counted. */
bool admission_allow_screening(const struct admission *admission, const struct backlog *backlog);

enum request_answer admission_answer_request(struct admission *admission,
					     const struct backlog *backlog, int64_t now_ns);

/* Whether so much waits that stalls will soon be refused. */
bool admission_is_pressed(const struct backlog *backlog);

/* When --cooldown is over; NEVER_NS while that is not yet known. */
int64_t admission_cooled_ns(const struct admission *admission, const struct backlog *backlog);

/* Whether no further session may begin. */
bool admission_is_closed(const struct admission *admission);
