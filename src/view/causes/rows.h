/*
 * The stalls of any number of inputs, grouped so that each row is one thing to fix.
 */
#pragma once

#include "profile/watched_time.h"
#include "sys/hashmap.h"

/* Stalls of further kinds are added together. */
#define CAUSE_MOST_ROWS 10000

/* Where a stall is to be found. */
struct stall_place {
	int number;
	int session;
	struct label date;
	int64_t time_ns; /* since the epoch; or if it has no date, on its trace's clock */
};

struct cause_row {
	int64_t incidents; /* with the alike ones that they stand for, as is total_ns */
	int64_t alike;
	int64_t total_ns;
	int64_t longest_ns;
	struct stall_place worst, first, last;
	bool has_subject;
	bool has_namesakes; /* the late threads have several names, of one family */
	bool is_imported;   /* its stalls may be a selection */
	cpu_set_t cpus;

	/* Of a stall in the function that had most of the time. */
	struct verdict verdict;
	struct suspect subject;
	char *words;
	const char *advice;
	int64_t lead_ns;

	/* Stalls that come close together are one burst, and one draw of chance. */
	int64_t burst_start_ns, burst_ns;
	double bursts, burst_squares;

	int hosts;
	uint32_t host;	   /* the first; an id in cause_rows.hosts */
	int64_t *times_ns; /* of that host's first stalls */
	size_t time_count, time_capacity;
	int64_t cycle_period_ns;

	/* After cause_rows_finish(). */
	int64_t period_ns;
	bool began, ended; /* within the watched time, by more than chance */
};

/* Zeroed but for the first two, it is empty. */
struct cause_rows {
	const struct filter *filter;
	bool by_thread; /* threads of one name stay apart, as do CPUs */
	struct hashmap rows;
	struct hashmap hosts;
	struct hashmap row_hosts;
	size_t time_count;
};

enum cause_order { CAUSES_BY_TOTAL, CAUSES_BY_LONGEST, CAUSES_BY_COUNT };

/* Takes the stalls that pass the filter. Returns the id of the stall's row, or HASHMAP_ABSENT. */
uint32_t cause_rows_add(struct cause_rows *rows, const struct session *session,
			const struct incident *incident);

/* The same for all of a session's, as a sink's function. */
int cause_rows_add_session(void *rows, struct session *session, struct error *error);

/* Finds how each row recurs. */
void cause_rows_finish(struct cause_rows *rows, const struct watched_time *watched);

static inline struct cause_row *cause_row_at(const struct cause_rows *rows, size_t id)
{
	return hashmap_value(&rows->rows, id);
}

/* The ids, the worst first. The caller frees them. */
uint32_t *cause_rows_sort(const struct cause_rows *rows, enum cause_order order);

/* "servo", "worker-*", "cpu 0-1" */
void cause_row_subject(const struct cause_row *row, struct buffer *out);

/* "from 2026-03-02 02:10:00 on", "on 3 hosts"; or nothing. */
void cause_row_extent(const struct cause_row *row, struct buffer *out);

void cause_rows_free(struct cause_rows *rows);
