#include "words/cycles.h"

#include <inttypes.h>

#include "trace/mechanisms.h"
#include "words/tasks.h"
#include "words/verdict.h"

/* What a thread does after its loop is not worth a word unless it takes longer. */
#define USUAL_ENDING_NS (100 * MILLISECOND_NS)

void cycles_words_learnt(const struct cycle_figures *figures, int64_t threshold_ns,
			 struct buffer *out)
{
	task_thread_open(&figures->thread, out);
	if (!figures->has_wait)
		buffer_append(out, TEXT(") has no cycle so far"));
	else if (figures->period_ns < 0)
		buffer_append(out, TEXT(") has cycles without a steady period"));
	else
		buffer_printf(out, ") has a period of %s",
			      clock_duration(figures->period_ns).string);
	if (figures->has_wait && figures->deadline_ns >= 0)
		buffer_printf(out, "; a cycle over %s is a miss",
			      clock_duration(figures->deadline_ns).string);
	else
		buffer_printf(out, "; %sonly a delay over %s is a miss",
			      figures->has_wait ? "without --deadline, " : "",
			      clock_duration(threshold_ns).string);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each three digits */
static void append_count(int64_t count, struct buffer *out)
{
	if (count >= 1000)
		append_count(count / 1000, out);
	buffer_printf(out, count >= 1000 ? ",%03d" : "%d", (int)(count % 1000));
}

void cycles_words_figures(const struct cycle_figures *figures, struct buffer *out)
{
	task_thread_open(&figures->thread, out);
	buffer_append(out, TEXT("): "));
	if (figures->cycles <= 0) {
		buffer_append(out, figures->has_wait ? TEXT("no steady period, and no --deadline") :
						       TEXT("no cycle was found"));
		return;
	}
	append_count(figures->cycles, out);
	buffer_append(out, figures->cycles == 1 ? TEXT(" cycle") : TEXT(" cycles"));
	if (figures->period_ns >= 0)
		buffer_printf(out, " of %s", clock_duration(figures->period_ns).string);
	buffer_printf(out, "; median %s, 99%% %s, longest %s; ",
		      clock_duration(figures->median_ns).string,
		      clock_duration(figures->p99_ns).string,
		      clock_duration(figures->longest_ns).string);
	if (figures->deadline_ns < 0) {
		buffer_append(out, TEXT("no --deadline"));
		return;
	}
	append_count(MAX(figures->misses, 0), out);
	buffer_append(out, TEXT(" missed"));
	if (figures->deadline_ns != figures->period_ns)
		buffer_printf(out, " the deadline of %s",
			      clock_duration(figures->deadline_ns).string);
	if (figures->pushed_back > 0)
		buffer_printf(out, ", which pushed %" PRId64 " more back", figures->pushed_back);
	if (figures->unfinished_ns > USUAL_ENDING_NS)
		buffer_printf(out, "; after the last it did not come back to its wait for %s",
			      clock_duration(figures->unfinished_ns).string);
}

static void append_code(const char *lead, const struct verdict *holder, struct buffer *out)
{
	if (!verdict_has_code(holder))
		return;
	buffer_append(out, text_of(lead));
	verdict_code(holder, out);
}

static void append_wait(const struct verdict *holder, struct buffer *out)
{
	struct text words = text_of(task_wait_words(holder));

	text_skip(&words, "blocked ");
	buffer_append(out, words);
	append_code(" in ", holder, out);
}

static void append_culprit(const struct verdict *verdict, struct buffer *out)
{
	if (verdict->culprit.tid > 0 && verdict->cause != CAUSE_THROTTLED)
		buffer_append(out, text_of(task_short_name(&verdict->culprit)));
	else
		buffer_append(out,
			      text_of(verdict->name[0] ? verdict->name : verdict_cause(verdict)));
}

void cycles_words_cause(const struct incident *incident, struct buffer *out)
{
	const struct verdict *verdict = &incident->verdict;
	bool waited = incident->link_count &&
		      (verdict->cause == CAUSE_BLOCKED || verdict->cause == CAUSE_INVERSION);

	buffer_printf(out, "%s: ", cause_names[verdict->cause]);
	if (verdict->cause == CAUSE_SELF) {
		verdict_explanation(incident, out);
	} else if (verdict->act) {
		buffer_append(out, text_of(task_short_name(&verdict->culprit)));
		append_code(" in ", verdict, out);
		buffer_append(out, TEXT(", which "));
		verdict_act(verdict, out);
		return;
	} else if (verdict->cause == CAUSE_OWN || (verdict->work && verdict->culprit.tid <= 0) ||
		   verdict->work == WORK_USER_SPIN) {
		buffer_append(out, text_of(mechanism_of(verdict->work)->words ?: "its own work"));
		append_code(" in ", verdict, out);
	} else if (!waited) {
		append_culprit(verdict, out);
		append_code(" in ", verdict, out);
	} else {
		append_wait(&incident->links[0].holder, out);
	}
	if (!waited || verdict->culprit.tid <= 0 || verdict->culprit.tid == incident->stall.tid)
		return;
	buffer_printf(out, ", while %s ", task_short_name(&verdict->culprit));
	if (verdict->wait) {
		buffer_printf(out, "was %s", task_wait_words(verdict));
		append_code(" in ", verdict, out);
	} else {
		buffer_append(out, TEXT("ran"));
		append_code(" ", verdict, out);
	}
}
