#include "words/cycles.h"

#include <inttypes.h>

#include "words/tasks.h"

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
