#include "app/app_summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "ui/display.h"
#include "view/blind_time.h"
#include "view/causes/row_text.h"
#include "view/diagnose.h"
#include "view/gate.h"
#include "words/cycles.h"
#include "words/tasks.h"

#define CAUSES_A_THREAD 6

/* The rows that have not been printed, the worst first. */
struct listing {
	FILE *out;
	const struct cause_rows *rows;
	uint32_t *ids;
	size_t count;
};

/* Empties the buffer. */
static void print_line(FILE *out, struct buffer *words)
{
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	fprintf(out, "%s\n", buffer_string(&safe));
	buffer_free(&safe);
	words->length = 0;
}

/* A thread's id, or the complement of a heartbeat's CPU. */
static int subject_of(const struct cause_row *row)
{
	return row->has_subject ? row->subject.tid : ~cpus_last(&row->cpus);
}

static void print_causes(struct listing *listing, int subject)
{
	uint32_t *its = memory_alloc(listing->count + 1, sizeof(*its));
	size_t count = 0, left = 0;

	for (size_t i = 0; i < listing->count; i++) {
		uint32_t id = listing->ids[i];

		if (subject_of(cause_row_at(listing->rows, id)) == subject)
			its[count++] = id;
		else
			listing->ids[left++] = id;
	}
	listing->count = left;
	if (count)
		cause_table_print(&(struct cause_table){ listing->out, .of_one_thread = true },
				  listing->rows, its, count, CAUSES_A_THREAD);
	free(its);
}

static void print_threads(FILE *out, const struct cause_rows *rows,
			  const struct cycle_list *threads)
{
	struct listing listing = { out, rows, cause_rows_sort(rows, CAUSES_BY_TOTAL),
				   rows->rows.count };
	struct buffer words = { 0 };

	for (size_t i = 0; i < threads->threads.count; i++) {
		cycles_words_figures(cycle_list_at(threads, i), &words);
		print_line(out, &words);
		print_causes(&listing, cycle_list_at(threads, i)->thread.tid);
	}
	while (listing.count) {
		const struct cause_row *row = cause_row_at(rows, listing.ids[0]);

		if (row->has_subject)
			task_thread_open(&row->subject, &words);
		else
			buffer_printf(&words, "cpu %d (its heartbeat", cpus_last(&row->cpus));
		buffer_append(&words, TEXT("):"));
		print_line(out, &words);
		print_causes(&listing, subject_of(row));
	}
	buffer_free(&words);
	free(listing.ids);
}

/* Why a watch that saw no miss may not have been able to; or NULL. */
static const char *why_unjudged(const struct settings *settings, const struct cycle_list *threads)
{
	bool has_cycles = false;

	for (size_t i = 0; i < threads->threads.count; i++)
		has_cycles |= cycle_list_at(threads, i)->cycles > 0;
	if (settings->threads && !threads->threads.count)
		return "no thread to be watched was seen to run; ps -eLo tid,cls,comm shows their names";
	if (settings->rules.deadline_ns > 0 && !has_cycles)
		return "no cycle was found, so nothing was held to --deadline";
	return NULL;
}

static void print_coverage(const struct app_summary *summary, struct gate *gate, FILE *out,
			   struct blindness *blindness, const char *unjudged)
{
	const struct time_range *watched = &summary->watched;

	gate->went_unwatched |= summary->unwatched_ns || unjudged;
	if (unjudged)
		fprintf(out, "%s\n", unjudged);
	fprintf(out, "watched for %s",
		clock_duration(watched->until_ns - watched->from_ns - summary->unwatched_ns)
			.string);
	if (summary->unwatched_ns)
		fprintf(out, ", and not for the last %s",
			clock_duration(summary->unwatched_ns).string);
	if (blindness->total_ns)
		blind_time_print(out, ", but ", blindness);
	else
		fputs(gate->went_unwatched ? "\n" : ", all of it seen\n", out);
}

int app_summary_print(struct app_summary *summary, FILE *out, struct error *error)
{
	char *older = memory_format("%s.1", summary->settings->copy);
	const char *const paths[] = { older, summary->settings->copy, NULL };
	struct input_spec input = { paths + (access(older, F_OK) < 0), .allows_no_samples = true,
				    .all_events = true, .leaves_only = true,
				    .hides_progress = true };
	struct cause_rows rows = { &input.filter, .by_thread = true };
	struct watched_time watched = { .filter = &input.filter };
	struct blindness blindness = { .filter = &input.filter };
	struct cycle_list threads = { .filter = &input.filter };
	struct gate gate = { .filter = &input.filter };
	struct session_list sessions = { 0 };
	int result;

	input.blindness = &blindness;
	input.cycles = &threads;
	input.watched = &watched;
	input.gate = &gate;
	result = diagnose_input(&input,
				&(struct sink){ .state = &rows, .session = cause_rows_add_session },
				&sessions, error);
	if (result == 0) {
		cause_rows_finish(&rows, &watched);
		print_threads(out, &rows, &threads);
		if (gate.unexplained)
			fprintf(out, "%" PRId64 " more stalls were counted and not explained\n",
				gate.unexplained);
		for (size_t i = 0; i < threads.threads.count; i++)
			gate.has_stalls |= cycle_list_at(&threads, i)->misses > 0;
		print_coverage(summary, &gate, out, &blindness,
			       why_unjudged(summary->settings, &threads));
		summary->status = gate_status(&gate, &blindness);
	}
	cause_rows_free(&rows);
	watched_time_free(&watched);
	cycle_list_free(&threads);
	blindness_free(&blindness);
	session_list_free(&sessions);
	free(older);
	return result;
}
