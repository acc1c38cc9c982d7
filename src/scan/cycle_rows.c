#include "scan/cycle_rows.h"

#include <stdio.h>
#include <sys/mman.h>

#include "ui/display.h"

#define NEAR_DEADLINE_PERCENT 80

/* An ended thread stays in the metrics for long enough to be scraped. */
#define SHOWN_NS (5 * MINUTE_NS)

/* A row that is older is not that of a thread that a new scanner has found again. */
#define RESUMED_WITHIN_NS MINUTE_NS

int cycle_rows_open(struct cycle_rows *rows, int fd, struct error *error)
{
	size_t size = CYCLE_TABLE_ROWS * sizeof(*rows->all);

	rows->all = ftruncate(fd, (off_t)size) < 0 ?
			    MAP_FAILED :
			    mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return rows->all == MAP_FAILED ? error_errno(error, "cannot map the table of cycles") : 0;
}

static void set_labels(struct cycle_counts *counts)
{
	const struct suspect *thread = &counts->figures.thread;
	const char *name = thread->thread;
	char safe[4 * KERNEL_COMM_BYTES + 1], *end = stpcpy(counts->labels, "thread=\"");

	display_copy((struct text){ name, MIN(strlen(name), KERNEL_COMM_BYTES) }, safe,
		     sizeof(safe));
	for (const char *byte = safe; *byte; *end++ = *byte++)
		if (*byte == '\\' || *byte == '"')
			*end++ = '\\';
	snprintf(end, (size_t)(counts->labels + sizeof(counts->labels) - end), "\",tid=\"%d\"",
		 thread->tid);
}

static void begin_row(struct cycle_row *row, const struct suspect *thread, int64_t start_ns)
{
	struct cycle_figures *figures = &row->counts.figures;

	if (figures->thread.tid) {
		memset(row->slots, 0, sizeof(row->slots));
		memset(row->buckets, 0, sizeof(row->buckets));
	}
	row->slot_ns = MILLISECOND_NS;
	row->counts = (struct cycle_counts){
		.figures = { *thread, .start_ns = start_ns, .end_ns = start_ns,
			     .wall_ns = clock_wall_ns() - (clock_now_ns() - start_ns),
			     .period_ns = -1, .deadline_ns = -1, .longest_ns = -1, .misses = -1,
			     .unfinished_ns = -1 }
	};
	gethostname(figures->host, sizeof(figures->host) - 1);
	set_labels(&row->counts);
}

struct cycle_row *cycle_rows_take(struct cycle_rows *rows, const struct suspect *thread,
				  int64_t start_ns)
{
	struct cycle_row *chosen = NULL;
	bool resumes = false;

	for (size_t i = 0; i < CYCLE_TABLE_ROWS && !resumes; i++) {
		struct cycle_counts *counts = &rows->all[i].counts;

		if (rows->is_taken[i])
			continue;
		if (counts->figures.thread.tid == thread->tid) {
			resumes = counts->figures.end_ns > start_ns - RESUMED_WITHIN_NS;
			counts->shown_until_ns = 0;
		}
		if (!chosen || resumes || counts->figures.end_ns < chosen->counts.figures.end_ns)
			chosen = &rows->all[i];
		if (!counts->figures.thread.tid)
			break;
	}
	if (chosen && !resumes)
		begin_row(chosen, thread, start_ns);
	if (chosen)
		rows->is_taken[chosen - rows->all] = true;
	return chosen;
}

void cycle_rows_leave(struct cycle_rows *rows, struct cycle_row *row, bool is_kept)
{
	rows->is_taken[row - rows->all] = false;
	if (is_kept)
		return;
	row->counts.figures.thread.tid = -1;
	row->counts.figures.end_ns = row->counts.shown_until_ns = 0;
}

static void add_to_slot(struct cycle_slot *slot, struct cycle_slot more)
{
	slot->cycles += more.cycles;
	slot->total_ns += more.total_ns;
	slot->longest_ns = MAX(slot->longest_ns, more.longest_ns);
}

static struct cycle_slot *slot_at(struct cycle_row *row, int64_t time_ns)
{
	const int64_t age_ns = MAX(time_ns - row->counts.figures.start_ns, 0);

	for (; age_ns / row->slot_ns >= CYCLE_SLOTS; row->slot_ns *= 2) {
		struct cycle_slot paired[CYCLE_SLOTS] = { 0 };

		for (size_t i = 0; i < CYCLE_SLOTS; i++)
			add_to_slot(&paired[i / 2], row->slots[i]);
		memcpy(row->slots, paired, sizeof(paired));
	}
	return &row->slots[age_ns / row->slot_ns];
}

/* Without a period or a deadline its calls are not traced, and a busy loop's cycles run together.
 */
void cycle_row_add(struct cycle_row *row, const struct cycle *cycle)
{
	struct cycle_figures *figures = &row->counts.figures;
	int64_t length_ns = cycle->end_ns - cycle->start_ns, deadline_ns = cycle->facts.deadline_ns;

	if (cycle->outcome == CYCLE_UNFINISHED && deadline_ns >= 0 && length_ns > deadline_ns)
		figures->unfinished_ns = length_ns;
	if (cycle->outcome > CYCLE_MISSED || (deadline_ns < 0 && cycle->facts.period_ns < 0))
		return;
	if (deadline_ns >= 0)
		figures->misses = MAX(figures->misses, 0) +
				  (cycle->outcome == CYCLE_MISSED && !cycle->continued);
	if (cycle->ongoing)
		return;
	figures->cycles++;
	figures->period_ns = cycle->facts.period_ns;
	figures->deadline_ns = deadline_ns < 0 ? figures->deadline_ns : deadline_ns;
	figures->longest_ns = MAX(figures->longest_ns, length_ns);
	figures->pushed_back +=
		cycle->pushed_back && cycle->outcome == CYCLE_MET && cycle->facts.period_ns >= 0;
	row->counts.near_deadline +=
		deadline_ns >= 0 && length_ns > deadline_ns / 100 * NEAR_DEADLINE_PERCENT;
	histogram_add(&row->counts.lengths, length_ns);
	row->buckets[cycle_bucket_of(length_ns)]++;
	add_to_slot(slot_at(row, cycle->start_ns), (struct cycle_slot){ 1, length_ns, length_ns });
}

void cycle_row_withdraw_miss(struct cycle_row *row)
{
	if (row->counts.figures.misses > 0)
		row->counts.figures.misses--;
}

void cycle_row_update(struct cycle_row *row, const struct cycles *cycles,
		      const struct suspect *thread, int64_t now_ns)
{
	struct cycle_figures *figures = &row->counts.figures;
	bool is_renamed = strcmp(thread->thread, figures->thread.thread) != 0;

	figures->has_wait |= cycles_have_wait(cycles);
	figures->end_ns = now_ns;
	figures->thread = *thread;
	if (is_renamed)
		set_labels(&row->counts);
	row->counts.shown_until_ns = figures->cycles ? now_ns + SHOWN_NS : 0;
}
