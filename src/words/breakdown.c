#include "words/breakdown.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "words/tasks.h"

#define SUMMARY_SHARES 4
#define SUMMARY_LEAST_PERCENT 1.0
#define MOST_ROWS 8
#define ROW_LEAST_PERCENT 0.5

static int longest_first(const void *left, const void *right, void *shares)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	int64_t a_ns = ((const struct share *)shares)[a].ns,
		b_ns = ((const struct share *)shares)[b].ns;

	return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : (a > b) - (a < b);
}

size_t *breakdown_order(const struct incident *incident)
{
	size_t *order = memory_alloc(incident->share_count, sizeof(*order));

	for (size_t i = 0; i < incident->share_count; i++)
		order[i] = i;
	qsort_r(order, incident->share_count, sizeof(*order), longest_first, incident->shares);
	return order;
}

static double percent(const struct incident *incident, double ns)
{
	int64_t length_ns = stall_length_ns(&incident->stall);

	return length_ns > 0 ? 100 * ns / (double)length_ns : 0;
}

void breakdown_share_name(const struct share *share, struct buffer *out)
{
	if (share->others)
		buffer_printf(out, "%d more %s%s%s", share->others,
			      share->realtime ? "real-time " : "", share_kind_names[share->kind],
			      share->others == 1 ? "" : "s");
	else if (share->kind == SHARE_TASK)
		buffer_append(out, text_of(task_short_name(&share->holder.culprit)));
	else if (share->kind == SHARE_IRQ || share->kind == SHARE_SOFTIRQ)
		buffer_printf(out, "%s %s", share_kind_names[share->kind], share->holder.name);
	else
		buffer_append(out, text_of(share_kind_names[share->kind]));
}

/* For a share of a thread's own state: it ran, was blocked or throttled, or had timer slack. */
static void append_state(const struct share *share, struct buffer *out)
{
	task_thread_open(&share->holder.culprit, out);
	if (share->kind == SHARE_THROTTLED) {
		buffer_append(out, TEXT("), throttled by "));
		task_limit_words(&share->holder, out);
	} else {
		buffer_printf(out, "), %s",
			      share->kind == SHARE_OWN	 ? "its own work" :
			      share->kind == SHARE_TIMER ? "asleep within its timer slack" :
							   task_wait_words(&share->holder));
	}
}

void breakdown_share(const struct share *share, struct buffer *out)
{
	static const char *const meanings[SHARE_KIND_COUNT] = {
		[SHARE_TIMER] = "the wake-up itself came late",
		[SHARE_STEAL] = "taken by the hypervisor",
		[SHARE_THROTTLED] = "the CPU idled while the heartbeat was runnable",
		[SHARE_OWN] = "the heartbeat ran, or was not yet due",
		[SHARE_SELF] = "poor-perf and its perfs",
	};
	const struct verdict *holder = &share->holder;

	if (share->kind == SHARE_TASK && !share->others) {
		task_words_open(holder, out);
		buffer_append(out, share->expected ? TEXT(", expected)") : TEXT(")"));
	} else if (holder->culprit.tid > 0) {
		append_state(share, out);
	} else {
		breakdown_share_name(share, out);
	}
	if (!share_has_holder(share))
		buffer_printf(out, ": %s", meanings[share->kind] ?: holder->name);
	if (verdict_has_code(holder))
		buffer_append(out, TEXT("  in "));
	verdict_code(holder, out);
}

void breakdown_summary(const struct incident *incident, struct buffer *out)
{
	size_t *order = breakdown_order(incident);

	for (size_t i = 0; i < MIN(incident->share_count, SUMMARY_SHARES); i++) {
		const struct share *share = &incident->shares[order[i]];

		if (percent(incident, (double)share->ns) < SUMMARY_LEAST_PERCENT)
			break;
		buffer_printf(out, "%s%s ", i ? ", " : "", clock_duration(share->ns).string);
		breakdown_share_name(share, out);
	}
	free(order);
}

size_t breakdown_count_notable(const struct incident *incident, const size_t *order)
{
	size_t count = 0;

	while (count < MIN(incident->share_count, MOST_ROWS) &&
	       percent(incident, (double)incident->shares[order[count]].ns) >= ROW_LEAST_PERCENT)
		count++;
	return count + (count + 1 == incident->share_count);
}

void breakdown_rows(const struct incident *incident,
		    void (*print)(void *context, const char *time, struct buffer *words),
		    void *context)
{
	size_t *order = breakdown_order(incident);
	const size_t notable = breakdown_count_notable(incident, order);
	struct buffer words = { 0 };
	int64_t rest_ns = 0;
	size_t rest = 0;

	for (size_t i = 0; i < incident->share_count; i++) {
		const struct share *share = &incident->shares[order[i]];

		if (share->ns < 0)
			continue;
		if (i >= notable) {
			rest_ns += MIN(share->ns, INT64_MAX - rest_ns);
			rest++;
			continue;
		}
		words.length = 0;
		buffer_printf(&words, "%3.0f%%  ", percent(incident, (double)share->ns));
		breakdown_share(share, &words);
		print(context, clock_duration(share->ns).string, &words);
	}
	words.length = 0;
	buffer_printf(&words, "%3.0f%%  %zu smaller shares", percent(incident, (double)rest_ns),
		      rest);
	if (rest)
		print(context, clock_duration(rest_ns).string, &words);
	buffer_free(&words);
	free(order);
}
