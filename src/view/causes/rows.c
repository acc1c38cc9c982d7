#include "view/causes/rows.h"

#include <stdlib.h>

#include "tally/chance.h"
#include "tally/ranking.h"
#include "tally/recurrence.h"
#include "words/advice.h"
#include "words/causes.h"
#include "words/tasks.h"
#include "words/verdict.h"

#define MOST_HOSTS_OF_ROWS 1000000
#define TIMES_A_ROW 8192
#define MOST_TIMES ((size_t)2 << 20)
#define BURST_NS (100 * MILLISECOND_NS)

/* A loop can miss only at a multiple of its own period, so a short one is no news. */
#define LEAST_CYCLES_IN_A_PERIOD 4

/* A cause began or ended if a steady one would leave such a quiet time less often than this. */
#define QUIET_CHANCE 0.0001

static void add_to(int64_t *sum, int64_t amount)
{
	*sum += MIN(MAX(amount, 0), INT64_MAX - *sum);
}

static uint32_t find_row(struct cause_rows *rows, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	struct buffer key = { 0 };
	uint32_t id;

	cause_key(incident, &key);
	if (rows->by_thread)
		buffer_printf(&key, "%d", stall_has_subject(stall) ? stall->tid : ~stall->cpu);
	if (rows->rows.count >= CAUSE_MOST_ROWS &&
	    hashmap_find(&rows->rows, buffer_text(&key)) == HASHMAP_ABSENT)
		key.length = 0;
	rows->rows.value_size = sizeof(struct cause_row);
	id = hashmap_add(&rows->rows, key.length ? buffer_text(&key) : TEXT(""));
	buffer_free(&key);
	return id;
}

/* A running vote, which a function that has over half of the time is sure to win. */
static void vote_for_words(struct cause_row *row, const struct session *session,
			   const struct incident *incident, int64_t ns)
{
	struct buffer words = { 0 };

	cause_words(incident, &words);
	if (text_is(buffer_text(&words), row->words)) {
		add_to(&row->lead_ns, ns);
	} else if (row->lead_ns > ns) {
		row->lead_ns -= ns;
	} else {
		row->lead_ns = ns - row->lead_ns;
		free(row->words);
		row->words = text_duplicate(buffer_text(&words));
		message_clear(&verdict_form, &row->verdict);
		row->verdict = verdict_copy(&incident->verdict);
		row->subject = incident->subject;
		row->subject.tid = incident->stall.tid;
		row->advice = advice_for(session, incident);
	}
	buffer_free(&words);
}

static void add_burst(struct cause_row *row, int64_t time_ns, int64_t ns)
{
	if (row->bursts == 0 || time_ns < row->burst_start_ns ||
	    time_ns - row->burst_start_ns > BURST_NS) {
		row->bursts++;
		row->burst_start_ns = time_ns;
		row->burst_ns = 0;
	}
	row->burst_squares -= (double)row->burst_ns * (double)row->burst_ns;
	add_to(&row->burst_ns, ns);
	row->burst_squares += (double)row->burst_ns * (double)row->burst_ns;
}

static void add_host_and_time(struct cause_rows *rows, uint32_t id, const struct session *session,
			      int64_t time_ns)
{
	struct cause_row *row = cause_row_at(rows, id);
	const size_t known = rows->row_hosts.count;
	uint32_t pair[] = { id, 0 };

	if (known == MOST_HOSTS_OF_ROWS)
		return;
	pair[1] = hashmap_add(&rows->hosts, text_of(session->host ?: session->input));
	if (hashmap_add(&rows->row_hosts, HASHMAP_KEY(pair)) == known && !row->hosts++)
		row->host = pair[1];
	if (pair[1] != row->host || time_ns < 0 || row->time_count == TIMES_A_ROW ||
	    rows->time_count == MOST_TIMES)
		return;
	*MEMORY_PUSH(row->times_ns, row->time_count, row->time_capacity) = time_ns;
	rows->time_count++;
}

static void add_place(struct cause_row *row, const struct session *session,
		      const struct incident *incident, int64_t time_ns)
{
	const int64_t length_ns = stall_length_ns(&incident->stall);
	const struct stall_place place = { incident->number, session->number,
					   session->kind == SESSION_IMPORTED ?
						   clock_seconds(time_ns) :
						   session_date(session, incident->stall.start_ns),
					   time_ns };

	if (!row->incidents || length_ns > row->longest_ns) {
		row->worst = place;
		row->longest_ns = length_ns;
	}
	if (!row->incidents || time_ns < row->first.time_ns)
		row->first = place;
	if (!row->incidents || time_ns >= row->last.time_ns)
		row->last = place;
}

uint32_t cause_rows_add(struct cause_rows *rows, const struct session *session,
			const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	const int64_t time_ns = session->kind == SESSION_IMPORTED ?
					stall->start_ns :
					session_wall_ns(session, stall->start_ns);
	int64_t ns = MAX(stall_length_ns(stall), 0);
	struct cause_row *row;
	uint32_t id;

	if (stall->source == SOURCE_LONGEST ||
	    !filter_keeps_incident(rows->filter, session, incident))
		return HASHMAP_ABSENT;
	id = find_row(rows, incident);
	row = cause_row_at(rows, id);
	row->has_namesakes |= row->incidents && strcmp(task_short_name(&row->subject),
						       task_short_name(&incident->subject)) != 0;
	row->is_imported |= session->kind == SESSION_IMPORTED;
	row->has_subject = stall_has_subject(stall);
	if (stall->cpu >= 0 && stall->cpu < CPUS_MAX)
		cpus_add(&row->cpus, stall->cpu);
	row->cycle_period_ns = MAX(row->cycle_period_ns, incident->cycle.period_ns);
	add_place(row, session, incident, time_ns);
	add_to(&row->incidents, 1);

	/* The alike ones are shorter, by an amount that is not known. */
	if (!rows->filter->has_length ||
	    (incident->alike > 0 &&
	     incident->alike_ns / incident->alike > rows->filter->longer_than_ns)) {
		add_to(&row->incidents, incident->alike);
		add_to(&row->alike, incident->alike);
		add_to(&ns, incident->alike_ns);
	}
	add_to(&row->total_ns, ns);
	vote_for_words(row, session, incident, ns);
	add_burst(row, time_ns, ns);
	add_host_and_time(rows, id, session, time_ns);
	return id;
}

int cause_rows_add_session(void *rows, struct session *session, struct error *error)
{
	(void)error;
	for (size_t i = 0; i < session->incident_count; i++)
		cause_rows_add(rows, session, &session->incidents[i]);
	return 0;
}

/* The stalls that stand for a flood come at the pace of the sessions, and not of their cause. */
static int64_t period_of(struct cause_row *row)
{
	int64_t period_ns = row->alike > row->incidents / 10 ?
				    -1 :
				    recurrence_period_ns(row->times_ns, row->time_count);

	return period_ns / LEAST_CYCLES_IN_A_PERIOD < row->cycle_period_ns ? -1 : period_ns;
}

/* A period leaves less to chance: a few turns that are missing on end are enough. */
static bool is_long_quiet(const struct cause_row *row, int64_t quiet_ns, int64_t busy_ns)
{
	double missing = row->period_ns > 0 ? 1 - (row->bursts - 1) * (double)row->period_ns /
							      (double)MAX(busy_ns, 1) :
					      1;

	if (quiet_ns < MAX(busy_ns / 10, 2 * SECOND_NS))
		return false;
	if (missing < 0.1 && quiet_ns / 4 > row->period_ns)
		return true;
	return chance_of_hits(0, row->bursts - 1,
			      (double)quiet_ns / ((double)quiet_ns + (double)MAX(busy_ns, 1))) <
	       QUIET_CHANCE;
}

void cause_rows_finish(struct cause_rows *rows, const struct watched_time *watched)
{
	for (size_t id = 0; id < rows->rows.count; id++) {
		struct cause_row *row = cause_row_at(rows, id);
		const char *host = row->hosts ? hashmap_key(&rows->hosts, row->host).bytes : "";
		int64_t before_ns, until_ns;

		row->period_ns = period_of(row);
		if (!hashmap_key(&rows->rows, id).length) {
			free(row->words);
			row->words = text_duplicate(TEXT("further causes, too many to keep apart"));
			row->advice =
				"choose fewer stalls with --longer-than, --realtime or --since";
		}
		if (row->hosts != 1 || row->is_imported || row->bursts < RECURRENCE_LEAST_TURNS)
			continue;
		before_ns = watched_time_before(watched, host, row->first.time_ns);
		until_ns = watched_time_before(watched, host, row->last.time_ns);
		row->began = is_long_quiet(row, before_ns, until_ns - before_ns);
		row->ended =
			is_long_quiet(row, watched_time_before(watched, host, NEVER_NS) - until_ns,
				      until_ns - before_ns);
	}
}

#define ORDER_BY(member)                                                                           \
	static int by_##member(const struct hashmap *rows, uint32_t left, uint32_t right)          \
	{                                                                                          \
		const struct cause_row *a = hashmap_value(rows, left),                             \
				       *b = hashmap_value(rows, right);                            \
                                                                                                   \
		return (a->member < b->member) - (a->member > b->member);                          \
	}

ORDER_BY(total_ns)
ORDER_BY(longest_ns)
ORDER_BY(incidents)

uint32_t *cause_rows_sort(const struct cause_rows *rows, enum cause_order order)
{
	static ranking_order *const orders[] = { by_total_ns, by_longest_ns, by_incidents };

	return ranking_sort(&rows->rows, orders[order], order ? by_total_ns : by_incidents);
}

void cause_row_subject(const struct cause_row *row, struct buffer *out)
{
	if (!row->has_subject)
		buffer_printf(out, "cpu %s", cpus_format(&row->cpus).string);
	else if (row->has_namesakes)
		buffer_printf(out, "%.*s*", TEXT_ARGS(cause_thread_family(&row->subject)));
	else if (*task_short_name(&row->subject))
		buffer_append(out, text_of(task_short_name(&row->subject)));
	else
		buffer_printf(out, "tid %d", row->subject.tid);
}

void cause_row_extent(const struct cause_row *row, struct buffer *out)
{
	if (row->hosts > 1)
		buffer_printf(out, "on %d hosts", row->hosts);
	if (row->began)
		buffer_printf(out, "began at %s%s", row->first.date.string,
			      row->ended ? ", and " : "");
	if (row->ended)
		buffer_printf(out, "ended at %s", row->last.date.string);
}

void cause_rows_free(struct cause_rows *rows)
{
	for (size_t id = 0; id < rows->rows.count; id++) {
		struct cause_row *row = cause_row_at(rows, id);

		message_clear(&verdict_form, &row->verdict);
		free(row->words);
		free(row->times_ns);
	}
	hashmap_free(&rows->rows);
	hashmap_free(&rows->hosts);
	hashmap_free(&rows->row_hosts);
}
