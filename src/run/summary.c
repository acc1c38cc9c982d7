#include "run/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/ranking.h"
#include "analysis/thread_time.h"
#include "profile/columns.h"
#include "profile/frame.h"
#include "ui/table.h"

#define ROWS_SHOWN 5

void summary_init(struct summary *summary)
{
	*summary = (struct summary){ .totals = { .exit_status = -1, .signal = -1 },
				     .first_ns = NEVER_NS };
}

static size_t first_user_frame(const struct sample *row)
{
	size_t i = 0;

	while (i < row->depth && row->frames[i].kind != FRAME_USER)
		i++;
	return i;
}

/* The kernel function that chose to wait, rather than the scheduler that it called. */
static struct text kernel_reason(const struct sample *row)
{
	for (size_t i = 0; row->state == SAMPLE_BLOCKED && i < first_user_frame(row); i++)
		if (!text_contains(row->frames[i].name, "schedule"))
			return row->frames[i].name;
	return TEXT("");
}

/* The innermost function that is the program's own, rather than the C library's. */
static struct text user_caller(const struct sample *row)
{
	size_t first = first_user_frame(row);

	for (size_t i = first; i < row->depth && row->frames[i].name.length; i++)
		if (!frame_is_system_library(&row->frames[i]))
			return row->frames[i].name;
	return first < row->depth ? row->frames[first].name : TEXT("");
}

/* A key is the cells of a line of the table, each ended by a NUL. */
static void add_time(struct summary *summary, struct hashmap *times, const struct text *cells,
		     size_t count, const struct sample *row)
{
	summary->key.length = 0;
	for (size_t i = 0; i < count; i++) {
		buffer_append(&summary->key, cells[i]);
		buffer_append_byte(&summary->key, '\0');
	}
	ranking_add(times, buffer_text(&summary->key), totals_of(row));
}

void summary_add_row(struct summary *summary, const struct sample *row)
{
	if (row->state == SAMPLE_RUNNING) {
		const struct frame *leaf = &row->frames[0];
		const struct text name = frame_name_or_label(leaf, &summary->label);
		const struct text cells[] = {
			row->comm,
			leaf->kind == FRAME_KERNEL ? TEXT("kernel") : text_basename(leaf->path),
			name.length ? name : TEXT("[unknown]"),
		};

		add_time(summary, &summary->functions, cells, COUNT_OF(cells), row);
	} else {
		const struct text cells[] = { row->thread, text_of(state_names[row->state]),
					      kernel_reason(row), user_caller(row) };

		add_time(summary, &summary->waits, cells, COUNT_OF(cells), row);
	}
}

void summary_add_thread(struct summary *summary, const struct thread *thread)
{
	struct run_totals *totals = &summary->totals;

	totals->running_ns += thread->running_ns;
	totals->preempted_ns += thread->preempted_ns;
	totals->blocked_ns += thread->blocked_ns;
	totals->threads++;
	totals->processes += thread->pid == thread->tid;
	summary->first_ns = MIN(summary->first_ns, thread->start_ns);
	summary->last_ns = MAX(summary->last_ns, thread->end_ns);
	totals->wall_ns = summary->last_ns - summary->first_ns;
}

static void print_top(const struct hashmap *times, const struct table_column *columns,
		      size_t column_count, int64_t total_ns, FILE *out)
{
	uint32_t *ids;
	struct table table;

	if (!times->count)
		return;
	ids = ranking_sort(times, ranking_by_weight, NULL);
	table_init(&table, columns, column_count);
	for (size_t i = 0; i < times->count && i < ROWS_SHOWN; i++) {
		int64_t ns = (int64_t)ranking_totals(times, ids[i])->weight;

		table_printf(&table, "%s", clock_duration(ns).string);
		table_printf(&table, "%.1f%%", 100.0 * (double)ns / (double)total_ns);
		for (struct text cells = hashmap_key(times, ids[i]); cells.length;)
			table_add(&table, text_cut(&cells, '\0'));
	}
	fputc('\n', out);
	table_finish(&table, out);
	free(ids);
}

void summary_print(const struct summary *summary, FILE *out)
{
	static const struct table_column functions[] = {
		{ "ON-CPU", .right = true },	 { "SHARE", .right = true },
		{ .heading = "PROCESS" },	 { "FILE", .elastic = true },
		{ "FUNCTION", .elastic = true },
	};
	static const struct table_column waits[] = {
		{ "WAITING", .right = true }, { "SHARE", .right = true },
		{ .heading = "THREAD" },      { .heading = "STATE" },
		{ "IN", .elastic = true },    { "FUNCTION", .elastic = true },
	};
	const struct run_totals *totals = &summary->totals;

	fprintf(out, "\nwall %s, on-CPU %s, blocked %s, preempted %s",
		clock_duration(totals->wall_ns).string, clock_duration(totals->running_ns).string,
		clock_duration(totals->blocked_ns).string,
		clock_duration(totals->preempted_ns).string);
	if (totals->threads > 1)
		fprintf(out, " (%" PRId64 " threads in %" PRId64 " process%s)", totals->threads,
			totals->processes, totals->processes == 1 ? "" : "es");
	fputc('\n', out);
	print_top(&summary->functions, functions, COUNT_OF(functions), totals->running_ns, out);
	print_top(&summary->waits, waits, COUNT_OF(waits),
		  totals->blocked_ns + totals->preempted_ns, out);
	fputc('\n', out);
}

void summary_free(struct summary *summary)
{
	hashmap_free(&summary->functions);
	hashmap_free(&summary->waits);
	buffer_free(&summary->key);
	buffer_free(&summary->label);
}
