/*
 * Puts the text of a trace through the importer, and adds up its stalls.
 */
#pragma once

#include "explain/imported.h"
#include "input/trace/trace_text.h"

struct imported_sums {
	size_t stalls;
	int64_t length_ns, shares_ns;
};

static int add_imported_session(void *context, struct text lines, struct error *error)
{
	struct imported_sums *sums = context;
	struct session session;

	(void)error;
	session_read_messages(&session, lines);
	for (size_t i = 0; i < session.incident_count; i++) {
		sums->stalls++;
		sums->length_ns += stall_length_ns(&session.incidents[i].stall) % HOUR_NS;
		sums->length_ns %= HOUR_NS;
		for (size_t j = 0; j < session.incidents[i].share_count; j++)
			sums->shares_ns =
				(sums->shares_ns + session.incidents[i].shares[j].ns) % HOUR_NS;
	}
	session_free(&session);
	return 0;
}

static struct imported_sums import_text(struct text text, bool is_perfs)
{
	static const struct filter all = { .has_length = true };
	struct imported_trace trace = { .name = "trace" };
	struct imported_sums sums = { 0 };
	struct error error;
	struct lines lines;

	lines_init_texts(&lines, trace.name, &text, 1);
	if (lines_want(&lines, text.length, &error) == 0 &&
	    (is_perfs ? trace_text_read_script : trace_text_read_ftrace)(&lines, &trace, &error) ==
		    0) {
		imported_trace_complete(&trace);
		imported_explain(&trace, &all, true, add_imported_session, &sums, &error);
	}
	imported_trace_free(&trace);
	lines_free(&lines);
	return sums;
}
