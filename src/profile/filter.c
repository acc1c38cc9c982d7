#include "profile/filter.h"

#include <stdlib.h>

#include "profile/columns.h"

#define DAY_NS (24 * HOUR_NS)
#define TIME_ZONES_SPAN_NS (27 * HOUR_NS)

int ranges_parse(const char *list, struct ranges *ranges, struct error *error)
{
	struct text rest = text_of(list);

	ranges->count = 0;
	do {
		int first, last;

		if (!text_to_range(text_item(&rest), &first, &last))
			return error_usage(error,
					   "'%s' is not a list of numbers; write it as 3 or 1,4-6",
					   list);
		if (ranges->count == RANGES_LIMIT)
			return error_usage(error, "the list has more than %d items", RANGES_LIMIT);
		ranges->ranges[ranges->count].first = first;
		ranges->ranges[ranges->count++].last = last;
	} while (rest.length);
	return 0;
}

int states_parse(const char *list, unsigned *states, struct error *error)
{
	struct text rest = text_of(list);

	do {
		struct text name = text_item(&rest);
		unsigned state = 0;

		while (state_names[state] && !text_is(name, state_names[state]))
			state++;
		if (!state_names[state])
			return error_usage(error, "'%.*s' is no state; use %s", TEXT_ARGS(name),
					   "running, preempted or blocked");
		*states |= 1U << state;
	} while (rest.length);
	return 0;
}

static bool keeps_state(const struct filter *filter, enum sample_state state)
{
	return !filter->states || filter->states & 1U << state;
}

static bool ranges_contain(const struct ranges *ranges, int number)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (number >= ranges->ranges[i].first && number <= ranges->ranges[i].last)
			return true;
	return !ranges->count;
}

/* A missing date is today's; missing hours, minutes and seconds are 0. */
static bool read_date(const char *string, int64_t *wall_ns)
{
	static const struct {
		const char *format;
		int days_back;
	} formats[] = {
		{ "%Y-%m-%d %H:%M:%S", 0 },
		{ "%Y-%m-%dT%H:%M:%S", 0 },
		{ "%Y-%m-%d %H:%M", 0 },
		{ "%Y-%m-%dT%H:%M", 0 },
		{ "%Y-%m-%d", 0 },
		{ "%H:%M:%S", 0 },
		{ "%H:%M", 0 },
		{ "today", 0 },
		{ "yesterday", 1 },
	};
	time_t now = time(NULL);

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct tm local;
		const char *end;
		int day;

		localtime_r(&now, &local);
		local.tm_hour = local.tm_min = local.tm_sec = 0;
		end = strptime(string, formats[i].format, &local);
		if (!end || *end)
			continue;
		day = local.tm_mday;
		local.tm_mday -= formats[i].days_back;
		local.tm_isdst = -1;

		/* mktime() would take February 30 for a day in March. */
		return !__builtin_mul_overflow(mktime(&local), SECOND_NS, wall_ns) &&
		       (formats[i].days_back || local.tm_mday == day);
	}
	return false;
}

/* A bare number could be a year, a time or a duration, so it is refused. */
static bool read_age(const char *string, struct moment *moment)
{
	struct text age = text_of(string);
	struct error ignored;
	int64_t number, age_ns;

	if (text_ends_with(age, "d") &&
	    text_to_int64((struct text){ age.bytes, age.length - 1 }, &number)) {
		if (number < 0 || __builtin_mul_overflow(number, DAY_NS, &age_ns))
			return false;
	} else if (!age.length || age.bytes[age.length - 1] <= '9' ||
		   clock_parse_duration(string, &age_ns, &ignored) < 0) {
		return false;
	}
	moment->wall_ns = clock_wall_ns() - age_ns;
	moment->precise = age_ns % SECOND_NS;
	return true;
}

static bool read_epoch(const char *string, int64_t *wall_ns)
{
	struct text epoch = text_of(string);
	int64_t seconds;

	return text_skip(&epoch, "@") && text_to_int64(epoch, &seconds) &&
	       !__builtin_mul_overflow(seconds, SECOND_NS, wall_ns);
}

/* Cuts ".250" off a time of day or a count of seconds. False if the string has no such end. */
static bool cut_fraction(const char *string, char (*whole)[64], int64_t *fraction_ns)
{
	const char *point = strpbrk(string, ".,"), *colon = strchr(string, ':');
	size_t digits = point ? strspn(point + 1, "0123456789") : 0;
	int64_t unit_ns = SECOND_NS;

	if (!digits || point[1 + digits] || (size_t)(point - string) >= sizeof(*whole) ||
	    (*string != '@' && colon == strrchr(string, ':')))
		return false;
	text_copy(text_between(string, point), *whole, sizeof(*whole));
	while (*++point)
		*fraction_ns += (*point - '0') * (unit_ns /= 10);
	return true;
}

int moment_parse(const char *string, struct moment *moment, struct error *error)
{
	int64_t fraction_ns = 0;
	char whole[64];
	const char *seconds;

	moment->precise = cut_fraction(string, &whole, &fraction_ns);
	seconds = moment->precise ? whole : string;
	moment->is_date = read_date(seconds, &moment->wall_ns);
	if (!moment->is_date && !read_epoch(seconds, &moment->wall_ns) && !read_age(string, moment))
		return error_usage(
			error, "'%s' is not a time; write it as %s", string,
			"'2026-03-02 08:15:40', 2026-03-02, 08:15, or 2h for two hours ago");
	moment->wall_ns += MIN(fraction_ns, INT64_MAX - MAX(moment->wall_ns, 0));
	moment->date = clock_date(moment->wall_ns);
	return 0;
}

static bool is_set(const struct moment *moment)
{
	return moment->date.string[0];
}

static bool chooses_stalls(const struct filter *filter)
{
	return filter->stalls.count || filter->has_length || filter->realtime;
}

bool filter_is_empty(const struct filter *filter)
{
	return !filter->sessions.count && !filter->cpus.count && !filter->pids.count &&
	       !filter->tids.count && !filter->comm && !filter->states && !is_set(&filter->since) &&
	       !is_set(&filter->until) && !filter->stall_only && !chooses_stalls(filter);
}

/*
 * Compares a time with a moment, as strcmp() does: to the microsecond if that has a fraction, and
 * else to the second. A moment given as a date is compared with the date that reports show, which
 * is in the time zone of the recording machine.
 */
static int compare_time(const struct session *session, int64_t time_ns, const struct moment *moment)
{
	int64_t wall_ns, difference;

	if (session->wall_ns < 0 || session->clock_ns < 0 || time_ns < 0)
		return strcmp(session->date.string, moment->date.string);
	wall_ns = session_wall_ns(session, time_ns);
	difference = wall_ns / SECOND_NS - moment->wall_ns / SECOND_NS;
	if (moment->is_date && llabs(difference) < TIME_ZONES_SPAN_NS / SECOND_NS)
		difference = strcmp(session_date(session, time_ns).string, moment->date.string);
	if (!difference && moment->precise)
		difference = wall_ns % SECOND_NS / MICROSECOND_NS -
			     moment->wall_ns % SECOND_NS / MICROSECOND_NS;
	return (difference > 0) - (difference < 0);
}

bool filter_keeps_time(const struct filter *filter, const struct session *session, int64_t time_ns)
{
	const struct moment *since = &filter->since, *until = &filter->until;

	if (!is_set(since) && !is_set(until))
		return true;
	return session->date.string[0] &&
	       (!is_set(since) || compare_time(session, time_ns, since) >= 0) &&
	       (!is_set(until) || compare_time(session, time_ns, until) <= 0);
}

/* A moment without a fraction is a whole second: its start, or with is_end its end. */
static int64_t moment_in_zone_ns(const struct moment *moment, int64_t zone_seconds, bool is_end)
{
	const time_t given = (time_t)(moment->wall_ns / SECOND_NS);
	int64_t seconds = moment->wall_ns / SECOND_NS + (is_end && !moment->precise);
	struct tm local;

	if (moment->is_date && localtime_r(&given, &local))
		seconds += local.tm_gmtoff - zone_seconds;
	if (seconds >= INT64_MAX / SECOND_NS)
		return INT64_MAX;
	return MAX(seconds, -1) * SECOND_NS + (moment->precise ? moment->wall_ns % SECOND_NS : 0);
}

void filter_clip_time(const struct filter *filter, int64_t zone_seconds, int64_t *from_ns,
		      int64_t *to_ns)
{
	const struct moment *since = &filter->since, *until = &filter->until;

	if (is_set(since))
		*from_ns = MAX(*from_ns, moment_in_zone_ns(since, zone_seconds, false));
	if (is_set(until))
		*to_ns = MIN(*to_ns, moment_in_zone_ns(until, zone_seconds, true));
}

bool filter_keeps_task(const struct filter *filter, int pid, int tid, struct text comm,
		       struct text thread)
{
	return ranges_contain(&filter->pids, pid) && ranges_contain(&filter->tids, tid) &&
	       (!filter->comm || text_matches(comm, filter->comm) ||
		text_matches(thread, filter->comm));
}

bool filter_keeps_stall(const struct filter *filter, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;

	return ranges_contain(&filter->stalls, incident->number) &&
	       (!filter->has_length || stall_length_ns(stall) > filter->longer_than_ns) &&
	       (!filter->realtime || stall->source == SOURCE_REALTIME_HEARTBEAT ||
		(stall_has_subject(stall) && suspect_is_realtime(&incident->subject)));
}

static bool keeps_any_stall(const struct filter *filter, const struct session *session)
{
	if (!chooses_stalls(filter))
		return true;
	for (size_t i = 0; i < session->incident_count; i++)
		if (filter_keeps_stall(filter, &session->incidents[i]))
			return true;
	return false;
}

bool filter_keeps_sample(const struct filter *filter, const struct sample *sample)
{
	const struct session *session = sample->session;

	return ranges_contain(&filter->sessions, session->number) &&
	       ranges_contain(&filter->cpus, sample->cpu) && keeps_state(filter, sample->state) &&
	       filter_keeps_task(filter, sample->pid, sample->tid, sample->comm, sample->thread) &&
	       filter_keeps_time(filter, session, sample->time_ns) &&
	       keeps_any_stall(filter, session) &&
	       (!filter->stall_only || session_in_stall(session, sample->cpu, sample->time_ns));
}

bool filter_keeps_cpu(const struct filter *filter, int cpu)
{
	return ranges_contain(&filter->cpus, cpu);
}

static bool keeps_any_cpu(const struct filter *filter, const struct session *session)
{
	if (!filter->cpus.count)
		return true;
	FOR_EACH_CPU (cpu, &session->cpus)
		if (ranges_contain(&filter->cpus, cpu))
			return true;
	for (size_t i = 0; i < session->incident_count; i++)
		if (ranges_contain(&filter->cpus, session->incidents[i].stall.cpu))
			return true;

	/* A session that names no CPU is filtered by its samples alone. */
	return !CPU_COUNT(&session->cpus) && !session->incident_count;
}

bool filter_keeps_session(const struct filter *filter, const struct session *session)
{
	return ranges_contain(&filter->sessions, session->number) &&
	       keeps_any_cpu(filter, session) && filter_keeps_time(filter, session, -1) &&
	       keeps_any_stall(filter, session) &&
	       (!filter->stall_only || session->incident_count ||
		session->kind == SESSION_WATCHDOG);
}

bool filter_keeps_suspect(const struct filter *filter, const struct suspect *task)
{
	return filter_keeps_task(filter, task->pid, task->tid, text_of(task->comm),
				 text_of(task->thread));
}

static enum sample_state state_of_late_thread(enum cause cause)
{
	if (cause == CAUSE_OWN)
		return SAMPLE_RUNNING;
	return cause == CAUSE_BLOCKED || cause == CAUSE_INVERSION || cause == CAUSE_TIMER ?
		       SAMPLE_BLOCKED :
		       SAMPLE_PREEMPTED;
}

bool filter_keeps_incident(const struct filter *filter, const struct session *session,
			   const struct incident *incident)
{
	return !incident->stall.withdrawn && ranges_contain(&filter->sessions, session->number) &&
	       ranges_contain(&filter->cpus, incident->stall.cpu) &&
	       filter_keeps_time(filter, session, incident->stall.start_ns) &&
	       filter_keeps_stall(filter, incident) &&
	       (!session->incident_count ||
		keeps_state(filter, state_of_late_thread(incident->verdict.cause))) &&
	       (filter_keeps_suspect(filter, &incident->verdict.culprit) ||
		(stall_has_subject(&incident->stall) &&
		 filter_keeps_suspect(filter, &incident->subject)));
}
