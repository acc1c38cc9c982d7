#include "stat/session_counters.h"

#include "perf/perf.h"
#include "profile/message.h"
#include "stat/print.h"
#include "stat/saved.h"

int session_counters_prepare(struct session_counters *counters, const char *set_name,
			     const char *perf, struct error *error)
{
	*counters = (struct session_counters){ .set = set_find(set_name, error), .perf = perf };
	if (!counters->set ||
	    set_add_events(counters->set, perf, false, &counters->events, error) < 0)
		return error_prefix(error, "--stat");
	return 0;
}

void session_counters_args(const struct session_counters *counters, const cpu_set_t *cpus,
			   const char *path, struct args *args)
{
	perf_args(args, counters->perf, "stat");
	args_add(args, "-x;", "-o", path);
	args_add_all(args, (const char *const *)counters->events.argv);
	args_add(args, "-e", "duration_time");
	if (counters->set->per_socket)
		args_add(args, "--per-socket", "-a");
	else
		args_add(args, "-A", "-C", cpus_format(cpus).string);
}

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

int session_counters_messages(const char *set_name, const char *path, const char *date,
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
