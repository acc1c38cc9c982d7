#include "perf/script/simpleperf.h"

#include <inttypes.h>

/* "COMM\t[PID/]TID [CPU] SECONDS.MICROSECONDS: PERIOD EVENT:" */
static bool rewrite_head(struct text line, struct buffer *out)
{
	const struct text comm = text_cut(&line, '\t');
	const struct text ids = text_word(&line), cpu = text_word(&line);
	struct text time = text_word(&line), pid = ids;
	const struct text period = text_word(&line), event = text_word(&line);
	int64_t seconds, microseconds, unused;

	if (line.length || !text_ends_with(event, ":") || !text_to_int64(period, &unused) ||
	    !text_to_int64(text_cut(&pid, '/'), &unused) || !text_starts_with(cpu, "[") ||
	    !text_ends_with(time, ":") || !text_to_int64(text_cut(&time, '.'), &seconds) ||
	    !text_to_int64(text_cut(&time, ':'), &microseconds) || microseconds > 999999)
		return false;
	buffer_append(out, comm);
	buffer_printf(out, " %.*s %.*s %" PRId64 ".%06" PRId64 ": %.*s %.*s", TEXT_ARGS(ids),
		      TEXT_ARGS(cpu), seconds, microseconds, TEXT_ARGS(period), TEXT_ARGS(event));
	return true;
}

/* "ADDRESS\tSYMBOL (FILE)" */
static bool rewrite_frame(struct text line, struct buffer *out)
{
	uint64_t address;

	if (!text_to_hex(text_trim(text_cut(&line, '\t')), &address) || !line.length)
		return false;
	buffer_printf(out, "\t%16" PRIx64 " ", address);
	buffer_append(out, line);
	return true;
}

bool simpleperf_rewrite(struct simpleperf *simpleperf, struct text *line)
{
	struct buffer *out = &simpleperf->line;

	/* The fields of a tracepoint follow its frames, and are passed over. */
	simpleperf->in_tracing_data =
		text_starts_with(*line, simpleperf->in_tracing_data ? "\t\t" : "\ttracing data:");
	out->length = 0;
	if (simpleperf->in_tracing_data)
		buffer_append_byte(out, '#');
	else if (rewrite_head(*line, out))
		simpleperf->seen = true;
	else if (!simpleperf->seen || !rewrite_frame(*line, out))
		return false;
	*line = buffer_text(out);
	return true;
}
