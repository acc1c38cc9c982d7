#include "stat/series.h"

#include <inttypes.h>
#include <math.h>

#include "profile/lines.h"
#include "sys/clock.h"

#define STAT_LINE_LIMIT_BYTES 65536

/* perf writes an interval in one go, and does not mark its end. */
#define FIRST_TIMEOUT_NS (10 * MILLISECOND_NS)
#define SHORT_INTERVAL_TIMEOUT_NS SECOND_NS

void series_init(struct series *series)
{
	*series = (struct series){ .time_ns = STAT_LINE_UNTIMED };
	tally_init(&series->tally);
}

void series_free(struct series *series)
{
	tally_free(&series->tally);
	buffer_free(&series->partial_line);
	metric_only_free(&series->metric_only);
	repetition_free(&series->repetition);
}

static double interval_seconds(const struct series *series)
{
	int64_t ns = series->duration_ns ? series->duration_ns : series->untimed_ns;

	if (series->time_ns != STAT_LINE_UNTIMED)
		return (double)(series->time_ns - series->start_ns) / (double)SECOND_NS;
	return ns ? (double)ns / (double)SECOND_NS : NAN;
}

void series_close_interval(struct series *series)
{
	if (!series->interval_lines)
		return;
	tally_close(&series->tally, interval_seconds(series), &series->listener);
	series->start_ns = series->time_ns;
	series->previous_interval_lines = series->interval_lines;
	series->interval_lines = 0;
	series->duration_ns = 0;
	repetition_free(&series->repetition);
}

int64_t series_timeout_ns(const struct series *series)
{
	if (!series->interval_lines || series->partial_line.length ||
	    series->time_ns == STAT_LINE_UNTIMED)
		return -1;
	if (!series->previous_interval_lines)
		return FIRST_TIMEOUT_NS;
	return series->interval_lines >= series->previous_interval_lines ?
		       0 :
		       SHORT_INTERVAL_TIMEOUT_NS;
}

/*
 * Without intervals, the length is duration_time, or else the clock's count / "CPUs utilized".
 * The "CPUs_utilized" of perf 7 has only one decimal, which is too coarse for that.
 */
static void note_duration(struct series *series, const struct stat_line *parsed)
{
	double ns = NAN;

	if (text_starts_with(parsed->event, "duration_time") ||
	    text_starts_with(parsed->event, "tool/duration_time"))
		ns = parsed->value;
	else if (!series->duration_ns && !series->untimed_ns && text_is(parsed->unit, "msec") &&
		 parsed->metric_value >= 0.1 && text_is(parsed->metric, "CPUs utilized"))
		ns = parsed->value * (double)MILLISECOND_NS / parsed->metric_value;
	if (ns > 0 && ns < (double)INT64_MAX)
		series->duration_ns = (int64_t)ns;
}

static int add_parsed(struct series *series, const struct stat_line *parsed, struct error *error)
{
	if (!parsed->event.length && !parsed->metric.length)
		return 0;
	/* The lines of --summary repeat what we add up ourselves. */
	if (parsed->time_ns == STAT_LINE_UNTIMED && series->time_ns != STAT_LINE_UNTIMED)
		return 0;
	if (parsed->time_ns != series->time_ns) {
		series_close_interval(series);
		/* A time that goes back is the start of another run. */
		series->start_ns = parsed->time_ns > series->time_ns && series->time_ns > 0 ?
					   series->time_ns :
					   0;
		series->time_ns = parsed->time_ns;
	}
	note_duration(series, parsed);
	repetition_note(&series->repetition, parsed);
	series->interval_lines++;
	return tally_add(&series->tally, parsed, error);
}

static void skip_line(struct series *series)
{
	if (!series->skipped_lines++)
		series->first_skipped_line = series->lines;
}

/* Adds the lines that were held: as a run of their own if they are a whole one. */
static int add_held_lines(struct series *series, bool may_be_run, struct error *error)
{
	bool is_run = may_be_run && repetition_is_whole(&series->repetition);
	struct buffer lines = repetition_take_lines(&series->repetition);
	struct stat_line parsed;
	int result = 0;

	if (is_run)
		series_close_interval(series);
	for (struct text rest = buffer_text(&lines); result == 0 && rest.length;)
		if (stat_line_parse(text_cut(&rest, '\n'), &series->separator, &parsed))
			result = add_parsed(series, &parsed, error);
	buffer_free(&lines);
	return result;
}

static int add_or_hold(struct series *series, struct text line, const struct stat_line *parsed,
		       struct error *error)
{
	struct repetition *repetition = &series->repetition;

	if (repetition_hold(repetition, line, parsed))
		return 0;
	if (add_held_lines(series, repetition_begins_with(repetition, parsed), error) < 0)
		return -1;
	return repetition_hold(repetition, line, parsed) ? 0 : add_parsed(series, parsed, error);
}

static int add_count_line(struct series *series, struct text line, struct error *error)
{
	struct stat_line parsed;

	if (!stat_line_parse(line, &series->separator, &parsed))
		skip_line(series);
	else if (add_or_hold(series, line, &parsed, error) < 0)
		return error_prefix(error, "line %" PRId64, series->lines);
	return 0;
}

static int add_metric_only_line(struct series *series, struct text line, struct error *error)
{
	struct buffer lines = { 0 };
	int result = 0;

	series->separator = series->metric_only.separator;
	if (!metric_only_expand(&series->metric_only, line, &lines))
		skip_line(series);
	for (struct text rest = buffer_text(&lines); result == 0 && rest.length;)
		result = add_count_line(series, text_cut(&rest, '\n'), error);
	buffer_free(&lines);
	return result;
}

static int add_line(struct series *series, struct text line, struct error *error)
{
	bool may_be_heading = !series->interval_lines || series->metric_only.separator;

	series->lines++;
	text_skip(&line, BYTE_ORDER_MARK);
	if (text_starts_with(line, "# started on")) {
		if (add_held_lines(series, true, error) < 0)
			return -1;
		series_close_interval(series);
		series->time_ns = STAT_LINE_UNTIMED;
		metric_only_free(&series->metric_only);
	}
	if (!text_trim(line).length || *line.bytes == '#' ||
	    (may_be_heading && metric_only_heading(&series->metric_only, line)))
		return 0;
	if (series->metric_only.separator)
		return add_metric_only_line(series, line, error);
	return add_count_line(series, line, error);
}

int series_feed(struct series *series, struct text bytes, struct error *error)
{
	struct buffer *partial = &series->partial_line;

	while (bytes.length) {
		bool whole = memchr(bytes.bytes, '\n', bytes.length);

		buffer_append(partial, text_cut(&bytes, '\n'));
		if (partial->length > STAT_LINE_LIMIT_BYTES)
			return error_set(error, "line %" PRId64 " is longer than %d bytes; %s",
					 series->lines + 1, STAT_LINE_LIMIT_BYTES,
					 "this is not the output of perf stat -x");
		if (!whole)
			break;
		if (add_line(series, buffer_text(partial), error) < 0)
			return -1;
		partial->length = 0;
	}
	return 0;
}

int series_end(struct series *series, struct error *error)
{
	struct text last = buffer_text(&series->partial_line);
	struct stat_line parsed;

	/* A last line without a newline may be truncated. Trust it only if it has its share. */
	if (stat_line_parse(last, &series->separator, &parsed) && !isnan(parsed.counted_percent)) {
		if (add_line(series, last, error) < 0)
			return -1;
	} else if (last.length) {
		series->lines++;
		skip_line(series);
	}
	if (add_held_lines(series, true, error) < 0)
		return -1;
	series_close_interval(series);
	if (!series->tally.interval)
		return error_set(error, "it holds no counts; save them with %s",
				 "`perf stat -x, -o FILE`, not as a table or as JSON");
	return 0;
}
