#include "supervisor/record/admission.h"

#include "sys/clock.h"

/* These bound the perfs, the memory and the temporary files, however slow the output is. */
#define RECORDINGS_AT_ONCE 4
#define SESSIONS_UNWRITTEN 16
#define JOBS_UNWRITTEN 64
#define BYTES_UNWRITTEN ((int64_t)512 << 20)

/* About what the shortest session takes to convert. */
#define CONVERSION_NS (400 * MILLISECOND_NS)

/* So many misses at once are all explained, and after those one in each interval. */
#define MISSES_IN_A_BURST 128
#define MISS_INTERVAL_NS (2 * SECOND_NS)

/* Likewise for their sessions, which at that pace stay within the default --max-sessions. */
#define SESSIONS_IN_A_BURST 30
#define SESSION_INTERVAL_NS (12 * SECOND_NS)

/* Notes must not push the sessions out of a rotated output. */
#define NOTES_AN_HOUR 600

bool admission_is_closed(const struct admission *admission)
{
	int count = admission->settings->count;

	return admission->stopping || (count && admission->sessions_begun >= count);
}

int64_t admission_cooled_ns(const struct admission *admission, const struct backlog *backlog)
{
	if (!admission->settings->cooldown_ns)
		return 0;
	if (backlog->recording)
		return NEVER_NS;
	return backlog->last_end_ns ? backlog->last_end_ns + admission->settings->cooldown_ns : 0;
}

const char *admission_refuse_session(struct admission *admission, const struct backlog *backlog,
				     int64_t now_ns)
{
	if (admission_is_closed(admission))
		return "the last session has begun";
	if (now_ns < admission_cooled_ns(admission, backlog))
		return "within --cooldown";
	if (backlog->recording >= RECORDINGS_AT_ONCE)
		return "too many recordings at once";
	if (backlog->sessions >= SESSIONS_UNWRITTEN || backlog->bytes > BYTES_UNWRITTEN)
		return "too many sessions wait to be written";
	if (!budget_spend(&admission->for_stalls, admission->settings->sessions_an_hour, now_ns))
		return "beyond --max-sessions";
	admission->sessions_begun++;
	return NULL;
}

void admission_refund_session(struct admission *admission, int64_t now_ns)
{
	admission->sessions_begun--;
	budget_refund(&admission->for_stalls, now_ns);

	/* The longest may have been one of its misses. */
	memset(admission->longest, 0, sizeof(admission->longest));
}

static bool is_longest(const struct admission *admission, const struct stall *miss, int64_t now_ns)
{
	return now_ns >= admission->longest[miss->source].until_ns ||
	       stall_length_ns(miss) > admission->longest[miss->source].length_ns;
}

bool admission_allow_longest(const struct admission *admission, const struct backlog *backlog,
			     const struct stall *miss, int64_t now_ns)
{
	return !admission_is_closed(admission) && backlog->sessions < 2 * SESSIONS_UNWRITTEN &&
	       backlog->bytes < 2 * BYTES_UNWRITTEN &&
	       (miss->ongoing || is_longest(admission, miss, now_ns));
}

void admission_note_miss(struct admission *admission, const struct stall *miss, int64_t now_ns)
{
	admission->misses_ns = MIN(MAX(admission->misses_ns, now_ns) + MISS_INTERVAL_NS,
				   now_ns + (MISSES_IN_A_BURST + 1) * MISS_INTERVAL_NS);
	if (!is_longest(admission, miss, now_ns))
		return;
	admission->longest[miss->source].length_ns = stall_length_ns(miss);
	admission->longest[miss->source].until_ns = now_ns + HOUR_NS;
}

bool admission_is_flooded(const struct admission *admission, int64_t now_ns)
{
	return admission->misses_ns > now_ns + MISSES_IN_A_BURST * MISS_INTERVAL_NS;
}

int64_t admission_gather_ns(struct admission *admission, const struct backlog *backlog,
			    int64_t now_ns)
{
	if (admission->settings->sessions_an_hour)
		admission->miss_sessions_ns =
			MAX(admission->miss_sessions_ns, now_ns) + SESSION_INTERVAL_NS;
	if (admission_is_flooded(admission, now_ns) ||
	    admission->miss_sessions_ns > now_ns + SESSIONS_IN_A_BURST * SESSION_INTERVAL_NS)
		return SESSION_INTERVAL_NS;
	return admission_linger_ns(backlog);
}

/* When sessions queue up, fewer and longer ones let the worker catch up, and leave no stall out. */
int64_t admission_linger_ns(const struct backlog *backlog)
{
	return MAX(backlog->sessions - 1, 0) * CONVERSION_NS;
}

bool admission_is_pressed(const struct backlog *backlog)
{
	return backlog->sessions >= SESSIONS_UNWRITTEN / 4 || backlog->jobs >= JOBS_UNWRITTEN / 4 ||
	       backlog->bytes >= BYTES_UNWRITTEN / 4;
}

bool admission_allow_note(struct admission *admission, const struct backlog *backlog,
			  int64_t now_ns)
{
	int limit = admission->settings->sessions_an_hour ? NOTES_AN_HOUR : 0;

	/* Or stalls that come faster than they are written would put off the exit. */
	if (admission_is_closed(admission) && !backlog->sessions)
		return false;
	return backlog->jobs < JOBS_UNWRITTEN && budget_spend(&admission->for_notes, limit, now_ns);
}

bool admission_allow_screening(const struct admission *admission, const struct backlog *backlog)
{
	return !admission_is_closed(admission) && backlog->sessions < SESSIONS_UNWRITTEN / 2;
}

enum request_answer admission_answer_request(struct admission *admission,
					     const struct backlog *backlog, int64_t now_ns)
{
	/* Half the room is kept for stalls. */
	if (admission_is_closed(admission) || backlog->requested ||
	    backlog->sessions >= SESSIONS_UNWRITTEN / 2 ||
	    now_ns < admission_cooled_ns(admission, backlog))
		return REQUEST_MUST_WAIT;
	if (!budget_spend(&admission->for_requests, admission->settings->sessions_an_hour, now_ns))
		return REQUEST_REFUSED;
	admission->sessions_begun++;
	return REQUEST_ADMITTED;
}
