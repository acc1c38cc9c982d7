/*
 * The scanner's side of the table of cycles: gives a thread a row, and counts its cycles there.
 */
#pragma once

#include "supervisor/service/cycle_table.h"
#include "trace/cycles.h"

struct cycle_rows {
	struct cycle_row *all;
	bool is_taken[CYCLE_TABLE_ROWS]; /* by a thread of this scanner's that has not ended */
};

/* The rows that an earlier scanner has left stay. */
int cycle_rows_open(struct cycle_rows *rows, int fd, struct error *error);

/*
 * The thread's row from an earlier scanner, an unused one, or that of the thread that ended first.
 * NULL if all are taken.
 */
struct cycle_row *cycle_rows_take(struct cycle_rows *rows, const struct suspect *thread,
				  int64_t start_ns);

/* The thread has ended. Unless the row is kept, it is not written again. */
void cycle_rows_leave(struct cycle_rows *rows, struct cycle_row *row, bool is_kept);

void cycle_row_add(struct cycle_row *row, const struct cycle *cycle);

/* An ongoing cycle was counted as a miss, and has turned out to be none. */
void cycle_row_withdraw_miss(struct cycle_row *row);

/* All cycles until then have been added. */
void cycle_row_update(struct cycle_row *row, const struct cycles *cycles,
		      const struct suspect *thread, int64_t now_ns);
