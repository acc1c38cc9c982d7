#include "stat/counter_messages.h"

#include "profile/message.h"
#include "stat/print.h"
#include "stat/saved.h"

static void append_figure(const struct figure *figure, const struct result *result,
			  struct buffer *body)
{
	size_t start = body->length;
	size_t empty;

	buffer_printf(body, " %s=", figure->key);
	empty = body->length;
	print_format_figure(figure, result, body);
	if (body->length == empty)
		body->length = start;
}

static void write_row(const struct set *set, struct result *result, const char *date,
		      struct buffer *out)
{
	static const struct figure seconds = { "seconds", NULL, SECONDS, 3 };
	struct text place = result->place;
	struct buffer body = { 0 };

	buffer_printf(&body, "counters: set=%s", set->name);
	if (text_skip(&place, "CPU") || text_skip(&place, "S"))
		buffer_printf(&body, " %s=%.*s", set->per_socket ? "socket" : "cpu",
			      TEXT_ARGS(place));
	append_figure(&seconds, result, &body);
	for (const struct figure *figure = set->figures; figure->key; figure++)
		append_figure(figure, result, &body);
	if (result->counted_percent >= 0)
		buffer_printf(&body, " counted_percent=%.2f", result->counted_percent);
	message_say(out, date, "%s", buffer_string(&body));
	buffer_free(&body);
}

int counter_messages_append(const char *set_name, const char *path, const char *date,
			    struct buffer *out, struct error *error)
{
	const struct set *set = set_find(set_name, error);
	struct series series;
	struct result result;
	int status;

	if (!set)
		return -1;
	series_init(&series);
	series.tally.watches_cpus = true;
	status = saved_read(&series, path, error);
	for (size_t row = 0; status == 0 && row < series.tally.rows.count; row++) {
		tally_total(&series.tally, row, &result);
		write_row(set, &result, date, out);
	}
	series_free(&series);
	return status;
}
