#include "run/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "offcpu/thread_time.h"
#include "profile/columns.h"
#include "profile/frame.h"
#include "run/path_table.h"
#include "tally/ranking.h"
#include "ui/table.h"

#define ROWS_SHOWN 5

void summary_init(struct summary *summary)
{
	*summary = (struct summary){ .totals = { .exit_status = -1, .signal = -1 },
				     .first_ns = NEVER_NS };
}

/* The kernel function that chose to wait, rather than the scheduler that it called. */
static struct text kernel_reason(const struct sample *row)
{
	for (size_t i = 0;
	     row->state == SAMPLE_BLOCKED && i < row->depth && row->frames[i].kind != FRAME_USER;
	     i++)
		if (!text_contains(row->frames[i].name, "schedule"))
			return row->frames[i].name;
	return TEXT("");
}

/* A key is the cells of a line of the table, each ended by a NUL. */
static uint32_t add_time(struct summary *summary, struct hashmap *times, const struct text *cells,
			 size_t count, const struct sample *row)
{
	summary->key.length = 0;
	for (size_t i = 0; i < count; i++) {
		buffer_append(&summary->key, cells[i]);
		buffer_append_byte(&summary->key, '\0');
	}
	return ranking_add(times, buffer_text(&summary->key), totals_of(row));
}

void summary_add_row(struct summary *summary, const struct sample *row)
{
	const struct frame *leaf = &row->frames[0];
	const struct text name = frame_name_or_label(leaf, &summary->label);
	const struct text cells[] = {
		row->comm,
		leaf->kind == FRAME_KERNEL ? TEXT("kernel") : text_basename(leaf->path),
		name.length ? name : TEXT("[unknown]"),
	};

	if (row->state != SAMPLE_RUNNING)
		return;
	add_time(summary, &summary->functions, cells, COUNT_OF(cells), row);
	critical_path_add_running(&summary->path, row, cells[2]);
}

static struct text woken_by(struct summary *summary, const struct sample *wait)
{
	summary->label.length = 0;
	if (wait->waker)
		waker_describe(wait->waker, &summary->label);
	return buffer_text(&summary->label);
}

void summary_add_wait(struct summary *summary, const struct sample *wait)
{
	const struct text reason = kernel_reason(wait), function = sample_own_function(wait);
	const struct text cells[] = { wait->thread, text_of(state_names[wait->state]), reason,
				      function, woken_by(summary, wait) };
	const uint32_t group = add_time(summary, &summary->waits, cells, COUNT_OF(cells), wait);

	/* Where a thread was preempted is chance, and would only scatter that time. */
	summary->label.length = 0;
	if (wait->state == SAMPLE_BLOCKED)
		buffer_printf(&summary->label, "%.*s%s%.*s", TEXT_ARGS(function),
			      function.length && reason.length ? " > " : "", TEXT_ARGS(reason));
	critical_path_add_wait(&summary->path, wait, buffer_text(&summary->label), group);
}

void summary_add_thread(struct summary *summary, const struct thread *thread)
{
	struct run_totals *totals = &summary->totals;

	critical_path_end_thread(&summary->path, thread);
	totals->running_ns += thread->running_ns;
	totals->preempted_ns += thread->preempted_ns;
	totals->blocked_ns += thread->blocked_ns;
	totals->threads++;
	totals->processes += thread->pid == thread->tid;
	summary->first_ns = MIN(summary->first_ns, thread->start_ns);
	summary->last_ns = MAX(summary->last_ns, thread->end_ns);
	totals->wall_ns = summary->last_ns - summary->first_ns;
}

void summary_follow_command(struct summary *summary, int pid)
{
	if (summary->path.too_long)
		return;
	summary->delays_ns = memory_alloc(summary->waits.count, sizeof(*summary->delays_ns));
	critical_path_find(&summary->path, pid, summary->first_ns, summary->last_ns);
	critical_path_find_delays(&summary->path, pid, summary->delays_ns);
}

/* A thread that only idles through a recording holds nothing up, however long it waits. */
static int by_delay(const void *left, const void *right, void *context)
{
	const struct summary *summary = context;
	const uint32_t ids[] = { *(const uint32_t *)left, *(const uint32_t *)right };
	int64_t delays_ns[2];

	for (int i = 0; i < 2; i++) {
		const struct totals *totals = ranking_totals(&summary->waits, ids[i]);

		if (summary->delays_ns)
			delays_ns[i] = summary->delays_ns[ids[i]];
		else
			delays_ns[i] = totals->weight / totals->samples <
				       (uint64_t)summary->totals.wall_ns / 2;
	}
	return (delays_ns[0] < delays_ns[1]) - (delays_ns[0] > delays_ns[1]) ?:
		       ranking_by_weight(&summary->waits, ids[0], ids[1]);
}

static void print_top(const struct summary *summary, const struct hashmap *times,
		      const struct table_column *columns, size_t column_count, int64_t total_ns,
		      FILE *out)
{
	const bool of_waits = times == &summary->waits;
	uint32_t *ids;
	struct table table;

	if (!times->count)
		return;
	ids = ranking_sort(times, ranking_by_weight, NULL);
	if (of_waits)
		qsort_r(ids, times->count, sizeof(*ids), by_delay, (void *)summary);
	table_init(&table, columns, column_count);
	for (size_t i = 0; i < times->count && i < ROWS_SHOWN; i++) {
		int64_t ns = (int64_t)ranking_totals(times, ids[i])->weight;

		table_printf(&table, "%s", clock_duration(ns).string);
		table_printf(&table, "%.1f%%", 100.0 * (double)ns / (double)total_ns);
		for (struct text cells = hashmap_key(times, ids[i]); cells.length;)
			table_add(&table, text_cut(&cells, '\0'));
		if (of_waits && summary->delays_ns)
			table_printf(&table, "%s",
				     clock_duration(summary->delays_ns[ids[i]]).string);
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
		{ "WAITING", .right = true },	 { "SHARE", .right = true },
		{ .heading = "THREAD" },	 { .heading = "STATE" },
		{ "IN", .elastic = true },	 { "FUNCTION", .elastic = true },
		{ "WOKEN BY", .elastic = true }, { "DELAY", .right = true },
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
	print_top(summary, &summary->functions, functions, COUNT_OF(functions), totals->running_ns,
		  out);
	print_top(summary, &summary->waits, waits, COUNT_OF(waits) - !summary->delays_ns,
		  totals->blocked_ns + totals->preempted_ns, out);
	path_table_print(&summary->path, out);
	fputc('\n', out);
}

void summary_free(struct summary *summary)
{
	hashmap_free(&summary->functions);
	hashmap_free(&summary->waits);
	critical_path_free(&summary->path);
	free(summary->delays_ns);
	buffer_free(&summary->key);
	buffer_free(&summary->label);
}
