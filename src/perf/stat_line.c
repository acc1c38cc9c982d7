#include "perf/stat_line.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "sys/clock.h"

#define FIELDS_MAX 48
#define NUMBER_BYTES 32
#define TIME_DECIMALS 9

/* The comma is tried last, because with any separator a locale may put commas inside numbers. */
static const char separators[] = ";\t|,";

struct fields {
	struct text at[FIELDS_MAX];
	size_t count;
	size_t next;
	char separator;
};

static struct text peek_field(const struct fields *fields, size_t ahead)
{
	return fields->next + ahead < fields->count ? fields->at[fields->next + ahead] : TEXT("");
}

static struct text next_field(struct fields *fields)
{
	struct text field = peek_field(fields, 0);

	fields->next++;
	return field;
}

/* The fields from first up to the next one, with the separators between them. */
static struct text fields_since(const struct fields *fields, size_t first)
{
	const struct text *last;

	if (fields->next <= first || fields->next > fields->count)
		return TEXT("");
	last = &fields->at[fields->next - 1];
	return text_between(fields->at[first].bytes, last->bytes + last->length);
}

static bool is_digits(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!isdigit((unsigned char)text.bytes[i]))
			return false;
	return text.length > 0;
}

/* Digits, with a point or a comma among them. */
static double to_number(struct text text)
{
	char digits[NUMBER_BYTES];
	char *end;
	double number;

	if (!text.length || text.length >= sizeof(digits) || !isdigit((unsigned char)*text.bytes))
		return NAN;
	text_copy(text, digits, sizeof(digits));
	if (strspn(digits, "0123456789.,") != text.length)
		return NAN;
	end = strchr(digits, ',');
	if (end)
		*end = '.';
	number = strtod(digits, &end);
	return *end ? NAN : number;
}

/* Counts and shares have two decimals or none, so a decimal comma shows as a two-digit field. */
static double parse_number(struct fields *fields)
{
	size_t first = fields->next;

	if (is_digits(next_field(fields)) && fields->separator == ',' &&
	    peek_field(fields, 0).length == 2 && is_digits(peek_field(fields, 0)))
		fields->next++;
	return to_number(fields_since(fields, first));
}

/* perf prints the time as two integers, so it has a point in every locale. */
static int64_t parse_time(struct fields *fields)
{
	struct text fraction = text_trim(peek_field(fields, 0));
	struct text whole = text_cut(&fraction, '.');
	int seconds, nanoseconds;

	if (text_is(whole, "summary")) {
		fields->next++;
		return STAT_LINE_UNTIMED;
	}
	if (fraction.length != TIME_DECIMALS || !is_digits(whole) || !is_digits(fraction) ||
	    !text_to_int(whole, &seconds) || !text_to_int(fraction, &nanoseconds))
		return STAT_LINE_UNTIMED;
	fields->next++;
	return seconds * SECOND_NS + nanoseconds;
}

static bool is_value(struct text text)
{
	return text_starts_with(text, "<not ") || !isnan(to_number(text));
}

static bool ends_with_thread_id(struct text text)
{
	const char *dash = text.length ? memrchr(text.bytes, '-', text.length) : NULL;

	return dash && is_digits(text_between(dash + 1, text.bytes + text.length));
}

static bool parse_place(struct fields *fields, struct stat_line *parsed)
{
	struct text place = peek_field(fields, 0);

	if (!place.length || is_value(place))
		return true;
	parsed->place = next_field(fields);
	if (ends_with_thread_id(place) || (text_skip(&place, "CPU") && is_digits(place)))
		return true;
	/* A socket, die, cache, core or node is followed by the number of its CPUs. */
	return (text_skip(&place, "S") || text_skip(&place, "N")) && is_digits(next_field(fields));
}

/* The commas of "cpu/event=0x3c,umask=0/" are not quoted. */
static struct text parse_event(struct fields *fields)
{
	size_t first = fields->next;
	bool open = false;

	do {
		struct text part = next_field(fields);

		for (size_t i = 0; i < part.length; i++)
			open ^= part.bytes[i] == '/';
	} while (open && fields->separator == ',' && fields->next < fields->count);
	if (open)
		fields->next = first + 1;
	return fields_since(fields, first);
}

/* The counter's running time, and its share of the whole. Every count has them since perf 4.1. */
static bool parse_share(struct fields *fields, struct stat_line *parsed)
{
	double *percent = &parsed->counted_percent;
	size_t first = fields->next;

	if (is_digits(next_field(fields))) {
		parsed->running_ns = to_number(fields->at[first]);
		*percent = parse_number(fields);
		if (!isnan(*percent) && !is_digits(fields_since(fields, first + 1)) &&
		    (fields->separator != ',' || *percent <= 100))
			return true;
	}
	*percent = parsed->running_ns = NAN;
	fields->next = first;
	return false;
}

/* Skips one field, or the two halves of "4,85%". True if it was a variance. */
static bool skip_variance(struct fields *fields)
{
	struct text field = next_field(fields);

	if (is_digits(field) && peek_field(fields, 0).length == strlen("85%") &&
	    text_ends_with(peek_field(fields, 0), "%"))
		field = next_field(fields);
	return text_ends_with(field, "%");
}

/* Between the event and its share stand the cgroup and the variance of --repeat, if any. */
static void parse_cgroup_and_share(struct fields *fields, struct stat_line *parsed)
{
	size_t first = fields->next;

	while (fields->next < fields->count && !parse_share(fields, parsed)) {
		if (!skip_variance(fields))
			parsed->cgroup = fields_since(fields, first);
	}
}

static void parse_metric(struct fields *fields, struct stat_line *parsed)
{
	struct text field;

	while (fields->next < fields->count && !peek_field(fields, 0).length)
		fields->next++;
	field = text_trim(next_field(fields));
	parsed->metric_value = to_number(field);
	if (!isnan(parsed->metric_value))
		parsed->metric = text_trim(next_field(fields));
	else if (fields->next == fields->count && text_contains(field, "  "))
		parsed->metric = field;
}

/*
 * Without a unit, a clock is in milliseconds from an old perf, and in nanoseconds from some new
 * ones. It counts about as long as it runs, which tells them apart.
 */
static void scale_clock(struct stat_line *parsed)
{
	if (parsed->unit.length || !(parsed->value > parsed->running_ns / 1000) ||
	    parsed->running_ns == 0 ||
	    !(text_contains(parsed->event, "task-clock") ||
	      text_contains(parsed->event, "cpu-clock")))
		return;
	parsed->value /= MILLISECOND_NS;
	parsed->unit = TEXT("msec");
}

static bool parse_fields(struct fields *fields, struct stat_line *parsed)
{
	*parsed = (struct stat_line){
		.value = NAN, .running_ns = NAN, .counted_percent = NAN, .metric_value = NAN
	};
	parsed->time_ns = parse_time(fields);
	if (!parse_place(fields, parsed) || fields->next + 2 > fields->count)
		return false;
	if (!peek_field(fields, 0).length) {
		parse_metric(fields, parsed);
		return !fields->at[fields->count - 1].length || parsed->metric.length;
	}
	if (!is_value(peek_field(fields, 0)))
		return false;
	parsed->unsupported = text_is(peek_field(fields, 0), "<not supported>");
	parsed->value = parse_number(fields);
	parsed->unit = next_field(fields);
	parsed->event = parse_event(fields);
	if (!parsed->event.length || is_value(parsed->event) || is_value(parsed->unit))
		return false;
	parse_cgroup_and_share(fields, parsed);

	/* With the share damaged, the rest of the line would pass for a cgroup's name. */
	if (isnan(parsed->counted_percent) && parsed->cgroup.length &&
	    memchr(parsed->cgroup.bytes, fields->separator, parsed->cgroup.length))
		return false;
	parse_metric(fields, parsed);
	scale_clock(parsed);
	return true;
}

static bool parse_with(struct text line, char separator, struct stat_line *parsed)
{
	const char *end = line.bytes + line.length;
	struct fields fields;

	fields.count = fields.next = 0;
	fields.separator = separator;
	for (const char *start = line.bytes; fields.count < FIELDS_MAX;) {
		const char *stop = memchr(start, separator, (size_t)(end - start));

		fields.at[fields.count++] = text_between(start, stop ? stop : end);
		if (!stop)
			return parse_fields(&fields, parsed);
		start = stop + 1;
	}
	return false;
}

bool stat_line_parse(struct text line, char *separator, struct stat_line *parsed)
{
	if (text_ends_with(line, "\r"))
		line.length--;
	if (!line.length || memchr(line.bytes, '\0', line.length))
		return false;
	if (*separator && parse_with(line, *separator, parsed))
		return true;
	for (const char *candidate = separators; *candidate; candidate++)
		if (parse_with(line, *candidate, parsed) && parsed->event.length) {
			*separator = *candidate;
			return true;
		}
	return false;
}
