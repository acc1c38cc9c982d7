#include "worker/cycle_news.h"

#include "supervisor/service/cycle_table.h"
#include "ui/log.h"
#include "words/cycles.h"

static int64_t percentile_ns(const struct cycle_row *row, int percent)
{
	int64_t total = 0, below = 0;
	size_t bucket = 0;

	for (size_t i = 0; i < CYCLE_BUCKETS; i++)
		total += row->buckets[i];
	if (!total)
		return -1;
	while ((below += row->buckets[bucket]) * 100 < total * percent)
		bucket++;
	return MIN(cycle_bucket_ns(bucket), row->counts.figures.longest_ns);
}

void cycle_news_write(const struct job *job, struct buffer *lines)
{
	static struct cycle_row row;
	struct cycle_figures *figures = &row.counts.figures;
	struct buffer words = { 0 };

	for (size_t i = 0; cycle_table_read(job->cycles_fd, i, &row, sizeof(row)); i++) {
		if (figures->thread.tid < 0)
			continue;
		figures->median_ns = percentile_ns(&row, 50);
		figures->p99_ns = percentile_ns(&row, 99);
		message_write(lines, clock_date(figures->wall_ns).string, &cycle_figures_form,
			      figures);
		words.length = 0;
		cycles_words_figures(figures, &words);
		if (job->logs_cycles)
			log_info("%s", buffer_string(&words));
	}
	buffer_free(&words);
}
