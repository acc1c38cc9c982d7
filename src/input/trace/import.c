#include "input/trace/import.h"

#include "explain/imported.h"
#include "profile/reader.h"
#include "profile/watched_time.h"

struct delivery {
	const char *name;
	struct row_parser *rows;
	struct session_list *sessions;
	const struct sink *sink;
};

static int take_session(void *context, struct text text, struct error *error)
{
	const struct delivery *delivery = context;
	struct lines lines;
	int result;

	lines_init_texts(&lines, delivery->name, &text, 1);
	result = reader_read(&lines, delivery->rows, delivery->sessions, delivery->sink, error);
	lines_free(&lines);
	return result;
}

static struct dated_span span_of(const struct imported_trace *trace, struct time_range time)
{
	struct dated_span dated = { { time.from_ns, time.until_ns, time.from_ns,
				      .reason = BLIND_LOST },
				    .has_no_date = true };

	text_copy(text_of(trace->host[0] ? trace->host : trace->name), dated.span.host,
		  sizeof(dated.span.host));
	return dated;
}

int import_deliver(struct imported_trace *trace, const struct input_spec *spec,
		   struct row_parser *rows, struct session_list *sessions, const struct sink *sink,
		   struct error *error)
{
	struct delivery delivery = { trace->name, rows, sessions, sink };
	struct dated_span span;

	imported_trace_complete(trace);
	if (!trace->has_switches)
		return error_set(error,
				 "%s is a trace without sched_switch, so it shows no delay; %s",
				 trace->name,
				 "record the events of sched too, or use rtla timerlat --trace");
	for (size_t i = 0; sink->blindness && i < trace->loss_count; i++) {
		span = span_of(trace, trace->losses[i]);
		blindness_add(sink->blindness, &span);
	}
	span = span_of(trace, trace->time);
	if (sink->watched)
		watched_time_add(sink->watched, &span);
	return imported_explain(trace, spec->imports, spec->imports_timelines, take_session,
				&delivery, error) < 0 ?
		       -1 :
		       1;
}
