#include "perf/stat_line.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "sys/clock.h"

#define FIELDS_MAX 48
#define NUMBER_BYTES 32
#define TIME_DECIMALS 9

/* The comma comes last, because a locale may put it inside the fields that the others part. */
static const char separators[] = ";\t|,";

struct fields {
	struct text at[FIELDS_MAX];
	size_t count;
	size_t next;
	char separator;
};

static struct text peek(const struct fields *fields, size_t ahead)
{
	return fields->next + ahead < fields->count ? fields->at[fields->next + ahead] : TEXT("");
}

static struct text take(struct fields *fields)
{
	struct text field = peek(fields, 0);

	fields->next++;
	return field;
}

/* The fields from first up to the next one, with the separators between them. */
static struct text taken_since(const struct fields *fields, size_t first)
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
static double take_number(struct fields *fields)
{
	size_t first = fields->next;

	if (is_digits(take(fields)) && fields->separator == ',' && peek(fields, 0).length == 2 &&
	    is_digits(peek(fields, 0)))
		fields->next++;
	return to_number(taken_since(fields, first));
}

/* perf writes the time itself, so it has a point in every locale. */
static int64_t take_time(struct fields *fields)
{
	struct text fraction = text_trim(peek(fields, 0));
	struct text whole = text_cut(&fraction, '.');
	int seconds, nanoseconds;

	if (text_is(whole, "summary")) {
		fields->next++;
		return READING_UNTIMED;
	}
	if (fraction.length != TIME_DECIMALS || !is_digits(whole) || !is_digits(fraction) ||
	    !text_to_int(whole, &seconds) || !text_to_int(fraction, &nanoseconds))
		return READING_UNTIMED;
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

static bool take_place(struct fields *fields, struct stat_line *reading)
{
	struct text place = peek(fields, 0);

	if (!place.length || is_value(place))
		return true;
	reading->place = take(fields);
	if (ends_with_thread_id(place) || (text_skip(&place, "CPU") && is_digits(place)))
		return true;
	/* A socket, die, cache, core or node is followed by the number of its CPUs. */
	return (text_skip(&place, "S") || text_skip(&place, "N")) && is_digits(take(fields));
}

/* The commas of "cpu/event=0x3c,umask=0/" are not quoted. */
static struct text take_event(struct fields *fields)
{
	size_t first = fields->next;
	bool open = false;

	do {
		struct text part = take(fields);

		for (size_t i = 0; i < part.length; i++)
			open ^= part.bytes[i] == '/';
	} while (open && fields->separator == ',' && fields->next < fields->count);
	if (open)
		fields->next = first + 1;
	return taken_since(fields, first);
}

/* The running time and its share, which anchor the end of a line since perf 4.1. */
static bool take_share(struct fields *fields, double *percent)
{
	size_t first = fields->next;

	if (is_digits(take(fields))) {
		*percent = take_number(fields);
		if (!isnan(*percent) && !is_digits(taken_since(fields, first + 1)) &&
		    (fields->separator != ',' || *percent <= 100))
			return true;
	}
	*percent = NAN;
	fields->next = first;
	return false;
}

/* Takes one field, or the two halves of "4,85%". True if it was a variance. */
static bool take_variance(struct fields *fields)
{
	struct text field = take(fields);

	if (is_digits(field) && peek(fields, 0).length == strlen("85%") &&
	    text_ends_with(peek(fields, 0), "%"))
		field = take(fields);
	return text_ends_with(field, "%");
}

/* Between the event and its share stand the cgroup and the variance of --repeat, if any. */
static void take_cgroup_and_share(struct fields *fields, struct stat_line *reading)
{
	size_t first = fields->next;

	while (fields->next < fields->count && !take_share(fields, &reading->counted_percent)) {
		if (!take_variance(fields))
			reading->cgroup = taken_since(fields, first);
	}
}

static void take_metric(struct fields *fields, struct stat_line *reading)
{
	while (fields->next < fields->count && !peek(fields, 0).length)
		fields->next++;
	reading->metric_value = to_number(text_trim(take(fields)));
	if (!isnan(reading->metric_value))
		reading->metric = text_trim(take(fields));
}

static bool parse_fields(struct fields *fields, struct stat_line *reading)
{
	*reading = (struct stat_line){ .value = NAN, .counted_percent = NAN, .metric_value = NAN };
	reading->time_ns = take_time(fields);
	if (!take_place(fields, reading) || fields->next + 2 > fields->count)
		return false;
	if (!peek(fields, 0).length) {
		take_metric(fields, reading);
		return !fields->at[fields->count - 1].length || reading->metric.length;
	}
	if (!is_value(peek(fields, 0)))
		return false;
	reading->unsupported = text_is(peek(fields, 0), "<not supported>");
	reading->value = take_number(fields);
	reading->unit = take(fields);
	reading->event = take_event(fields);
	if (!reading->event.length || is_value(reading->event) || is_value(reading->unit))
		return false;
	take_cgroup_and_share(fields, reading);

	/* With the share damaged, the rest of the line would pass for a cgroup's name. */
	if (isnan(reading->counted_percent) && reading->cgroup.length &&
	    memchr(reading->cgroup.bytes, fields->separator, reading->cgroup.length))
		return false;
	take_metric(fields, reading);
	return true;
}

static bool parse_with(struct text line, char separator, struct stat_line *reading)
{
	const char *end = line.bytes + line.length;
	struct fields fields;

	fields.count = fields.next = 0;
	fields.separator = separator;
	for (const char *start = line.bytes; fields.count < FIELDS_MAX;) {
		const char *stop = memchr(start, separator, (size_t)(end - start));

		fields.at[fields.count++] = text_between(start, stop ? stop : end);
		if (!stop)
			return parse_fields(&fields, reading);
		start = stop + 1;
	}
	return false;
}

bool stat_line_parse(struct text line, char *separator, struct stat_line *reading)
{
	if (text_ends_with(line, "\r"))
		line.length--;
	if (!line.length || memchr(line.bytes, '\0', line.length))
		return false;
	if (*separator && parse_with(line, *separator, reading))
		return true;
	for (const char *candidate = separators; *candidate; candidate++)
		if (parse_with(line, *candidate, reading) && reading->event.length) {
			*separator = *candidate;
			return true;
		}
	return false;
}
