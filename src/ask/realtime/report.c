#include "ask/realtime/report.h"

#include <inttypes.h>

#include "sys/interrupts.h"
#include "trace/cpu_holder.h"
#include "ui/display.h"
#include "ui/json.h"
#include "view/verdict_json.h"
#include "words/cycles.h"
#include "words/tasks.h"

#define RIVALS_NAMED 4
#define WORDS_COLUMN 19

/* The kernel's own threads of that rank, on every CPU, run only when they are asked to. */
static bool is_rival(const struct seen_thread *other, const struct seen_thread *thread)
{
	const struct text name = text_of(other->task.thread);
	cpu_set_t shared = other->cpus;

	CPU_AND(&shared, &shared, &thread->cpus);
	return other != thread && CPU_COUNT(&shared) && policy_is_realtime(other->task.policy) &&
	       suspect_prio(&other->task) <= suspect_prio(&thread->task) &&
	       !text_starts_with(name, "migration/") && !text_starts_with(name, "idle_inject/");
}

static void describe_rivals(const struct surroundings *surroundings,
			    const struct seen_thread *thread, struct buffer *out)
{
	int count = 0;

	for (size_t id = 0; id < surroundings->threads.count; id++) {
		const struct seen_thread *other = hashmap_value(&surroundings->threads, id);

		if (!is_rival(other, thread) || ++count > RIVALS_NAMED)
			continue;
		buffer_append(out, count > 1 ? TEXT(", ") : TEXT(""));
		task_thread_open(&other->task, out);
		buffer_append_byte(out, ')');
	}
	if (count > RIVALS_NAMED)
		buffer_printf(out, " and %d more", count - RIVALS_NAMED);
}

static int64_t drift_ns(const struct hazard *hazard)
{
	return hazard->kind == HAZARD_RELATIVE_SLEEP ? hazard->total_ns / hazard->times : -1;
}

static void describe_hazard(const struct hazard *hazard, struct buffer *out)
{
	buffer_append(out, text_of(hazard->what));
	if (hazard->call)
		buffer_printf(out, " (%s)", hazard->call);
	if (hazard->signal)
		buffer_printf(out, " (%s)", strsignal(hazard->signal));
	if (hazard->function)
		buffer_printf(out, ", in %s", hazard->function);
	if (hazard->other)
		buffer_printf(out, "%s %s%s(tid %d)%s",
			      hazard->kind == HAZARD_PREEMPTED	 ? " by" :
			      hazard->kind == HAZARD_LOWER_WAKER ? ":" :
								   "; woken by",
			      hazard->other_name, hazard->other_name[0] ? " " : "", hazard->other,
			      hazard->other_ranks_lower && hazard->kind != HAZARD_LOWER_WAKER ?
				      ", which ranks lower" :
				      "");
	if (drift_ns(hazard) >= 0)
		buffer_printf(out, "; it drifts by %s in each cycle",
			      clock_duration(drift_ns(hazard)).string);
}

/* Empties the buffer. */
static void print_line(FILE *out, int indent, const char *label, struct buffer *words)
{
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	if (safe.length)
		fprintf(out, "%*s%s%s\n", indent, "", label, buffer_string(&safe));
	buffer_free(&safe);
	words->length = 0;
}

static void print_hazard(FILE *out, const struct hazard *hazard)
{
	struct buffer words = { 0 };

	fprintf(out, "%8.0" PRId64 "  %7s  ", hazard->cycles,
		hazard->longest_ns < 0 ? "" : clock_duration(hazard->longest_ns).string);
	buffer_printf(&words, "%s: ", hazard_words[hazard->kind].name);
	describe_hazard(hazard, &words);
	print_line(out, 0, "", &words);
	buffer_append(&words, text_of(hazard->stack));
	print_line(out, WORDS_COLUMN, "stack: ", &words);
	fprintf(out, "%*stry: %s\n", WORDS_COLUMN, "", hazard_words[hazard->kind].advice);
	buffer_free(&words);
}

static void print_hazards(FILE *out, const struct thread_findings *thread, size_t limit)
{
	size_t shown = 0, ignored = 0;

	for (const struct hazard *hazard = thread->hazards;
	     hazard < thread->hazards + thread->hazard_count; hazard++) {
		ignored += hazard->is_ignored;
		if (hazard->is_ignored || (limit && shown == limit))
			continue;
		if (!shown++)
			fputs("  cycles  longest  hazard\n", out);
		print_hazard(out, hazard);
	}
	if (!shown)
		fputs("  no hazard was found\n", out);
	if (shown + ignored < thread->hazard_count)
		fprintf(out, "  and %zu more; --limit 0 shows all\n",
			thread->hazard_count - shown - ignored);
	if (ignored)
		fprintf(out, "  %zu accepted by --ignore\n", ignored);
}

static void print_thread(FILE *out, const struct findings *findings,
			 const struct thread_findings *thread, size_t limit)
{
	const struct loop *loop = &thread->loop;
	const struct seen_thread *seen =
		surroundings_thread(findings->surroundings, loop->figures.thread.tid);
	struct buffer words = { 0 };

	cycles_words_figures(&loop->figures, &words);
	if (text_ends_with(buffer_text(&words), "no --deadline"))
		words.length -= strlen("; no --deadline");
	if (loop->figures.period_ns > 0 && loop_margin_ns(loop) >= 0)
		buffer_printf(&words, "; margin %s", clock_duration(loop_margin_ns(loop)).string);
	print_line(out, 0, "", &words);
	if (!thread->unjudged) {
		print_hazards(out, thread, limit);
		if (seen)
			describe_rivals(findings->surroundings, seen, &words);
		print_line(out, 2, "may be kept waiting by ", &words);
		if (seen)
			interrupts_list(&seen->cpus, &words);
		print_line(out, 2, "may be interrupted by ", &words);
		fprintf(out, "  looking cost it about %s in each cycle\n",
			clock_duration(loop->cost_ns).string);
	}
	fputc('\n', out);
	buffer_free(&words);
}

void realtime_print_text(const struct findings *findings, struct text unseen, size_t limit,
			 FILE *out)
{
	struct buffer words = { 0 };

	for (size_t i = 0; i < findings->count; i++)
		print_thread(out, findings, &findings->threads[i], limit);
	fputs("not looked at:\n", out);
	while (unseen.length) {
		buffer_append(&words, text_cut(&unseen, '\n'));
		print_line(out, 2, "", &words);
	}
	buffer_free(&words);
}

#ifdef HAVE_JANSSON

static json_t *hazard_json(const struct hazard *hazard)
{
	struct buffer words = { 0 };
	json_t *object;

	describe_hazard(hazard, &words);

	/* clang-format off */
	object = json_pack("{ss so so so so sI sI so so so so ss sb}",
		"kind", hazard_words[hazard->kind].name,
		"summary", json_text(buffer_text(&words)),
		"function", json_text(text_of(hazard->function)),
		"stack", json_text(text_of(hazard->stack)),
		"call", json_text(text_of(hazard->call)),
		"cycles", (json_int_t)hazard->cycles,
		"times", (json_int_t)hazard->times,
		"longest_ns", json_known(hazard->longest_ns),
		"drift_ns", json_known(drift_ns(hazard)),
		"signal", json_known(hazard->signal ?: -1),
		"other", !hazard->other ? json_null() : json_pack("{si so sb}",
			"tid", hazard->other,
			"thread", json_text(text_of(hazard->other_name)),
			"ranks_lower", hazard->other_ranks_lower),
		"advice", hazard_words[hazard->kind].advice,
		"ignored", hazard->is_ignored);
	/* clang-format on */
	buffer_free(&words);
	return object;
}

static json_t *thread_json(const struct findings *findings, const struct thread_findings *thread)
{
	const struct loop *loop = &thread->loop;
	const struct seen_thread *seen =
		surroundings_thread(findings->surroundings, loop->figures.thread.tid);
	json_t *object = verdict_cycles_json(&loop->figures), *hazards = json_array();
	struct buffer rivals = { 0 }, interrupts = { 0 };

	for (size_t i = 0; i < thread->hazard_count; i++)
		json_array_append_new(hazards, hazard_json(&thread->hazards[i]));
	if (seen) {
		describe_rivals(findings->surroundings, seen, &rivals);
		interrupts_list(&seen->cpus, &interrupts);
	}
	json_object_set_new(object, "margin_ns",
			    loop->figures.period_ns > 0 ? json_integer(loop_margin_ns(loop)) :
							  json_null());
	json_object_set_new(object, "cost_ns", json_known(thread->unjudged ? -1 : loop->cost_ns));
	json_object_set_new(object, "looked_at", json_boolean(!thread->unjudged));
	json_object_set_new(object, "hazards", hazards);
	json_object_set_new(object, "rivals", json_text(buffer_text(&rivals)));
	json_object_set_new(object, "interrupts", json_text(buffer_text(&interrupts)));
	buffer_free(&rivals);
	buffer_free(&interrupts);
	return object;
}

void realtime_print_json(const struct findings *findings, struct text unseen, FILE *out)
{
	struct json_writer json = { .out = out };

	for (size_t i = 0; i < findings->count; i++)
		json_write_item(&json, "threads", thread_json(findings, &findings->threads[i]));
	json_end_list(&json, "threads");
	while (unseen.length)
		json_write_item(&json, "not_looked_at", json_text(text_cut(&unseen, '\n')));
	json_end_list(&json, "not_looked_at");
	json_end_object(&json);
}

#else

void realtime_print_json(const struct findings *findings, struct text unseen, FILE *out)
{
	realtime_print_text(findings, unseen, 0, out);
}

#endif
