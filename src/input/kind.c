#include "input/kind.h"

#include "capture/manifest.h"
#include "input/folded_form.h"
#include "input/trace/ftrace_line.h"
#include "perf/script/text.h"
#include "profile/reader.h"

/* More than the longest header that perf script prints. */
#define LOOK_AHEAD_LINES 8192
#define LOOK_AHEAD_BYTES (LINE_LIMIT_BYTES * 3 / 2)

/* A shell command can have a ';' and end with a number too, so one such line is no proof. */
#define CONVINCING_FOLDED_LINES 16

#define TRACE_DAT_MAGIC "\027\010\104tracing"

#define WATCH_INSTEAD "; run the program as " PACKAGE_NAME " -- COMMAND"
#define HISTOGRAM "a histogram, which tells how late and not why"
#define USUAL_FTRACE "; save it with the tracer nop and the events of sched"

/* By how one of their lines begins. */
static const struct {
	const char *start, *what;
} other_tools[] = {
	{ "# Histogram", "cyclictest's histogram, which tells how late and not why" WATCH_INSTEAD },
	{ "T: 0 (", "cyclictest's summary, which tells how late and not why" WATCH_INSTEAD },
	{ "oslat V", "oslat's summary, which tells how late and not why" WATCH_INSTEAD },
	{ "hwlatdetect:", "hwlatdetect's summary; give a trace of the scheduler" },
	{ "# RTLA ", "rtla's histogram; give the file that its option --trace saves" },
	{ "Timer Latency", "rtla's summary; give the file that its option --trace saves" },
	{ "Operating System Noise", "rtla's summary; give the file that its option --trace saves" },
	{ "time    cpu  task name", "the table of perf sched timehist; give its perf.data" },
	{ "Task                  |", "the table of perf sched latency; give its perf.data" },
	{ "# tracer: function_graph", "ftrace's graph of functions" USUAL_FTRACE },
	{ "# tracer: wakeup", "in ftrace's latency format" USUAL_FTRACE },
	{ "# tracer: irqsoff", "in ftrace's latency format" USUAL_FTRACE },
	{ "# tracer: preempt", "in ftrace's latency format" USUAL_FTRACE },
	{ "{\"traceEvents\"",
	  "Trace Event JSON; give the profile or the trace that it was made of" },
};

static const char *other_tool_of(struct text line)
{
	for (size_t i = 0; i < COUNT_OF(other_tools); i++)
		if (text_starts_with(line, other_tools[i].start))
			return other_tools[i].what;
	return NULL;
}

static struct text skip_nuls(struct text text)
{
	while (text.length && !text.bytes[0])
		text = (struct text){ text.bytes + 1, text.length - 1 };
	return text;
}

/* How many of the lines so far look like folded stacks. */
struct line_counts {
	size_t lines;
	size_t counted; /* one word, and then a number */
	size_t numeric; /* nothing but numbers, and more than one */
	size_t stacked; /* a ';', and a number at the end */
};

static bool is_numeric(struct text line)
{
	int64_t number;

	while (line.length)
		if (!text_to_int64(text_word(&line), &number))
			return false;
	return true;
}

static void count_line(struct line_counts *counts, struct text line)
{
	struct folded_line folded;

	if (line.bytes[0] == '#')
		return;
	counts->lines++;
	if (!folded_line_split(line, &folded) || !folded.stack.length ||
	    folded.stack.bytes != line.bytes)
		return;
	counts->numeric += is_numeric(line);
	counts->counted += !text_contains(folded.stack, " ");
	counts->stacked += text_contains(folded.stack, ";");
}

/* Anything else is tried as perf script text, which may have too few fields to be recognised. */
static enum input_kind kind_by_counts(const struct line_counts *counts, const char **other)
{
	if (!*other && counts->numeric > 1 && counts->numeric == counts->lines)
		*other = HISTOGRAM WATCH_INSTEAD;
	if (*other && counts->stacked < CONVINCING_FOLDED_LINES)
		return KIND_OTHER_TOOL;
	if (counts->stacked ?
		    counts->stacked * 4 >= counts->lines || counts->counted * 2 > counts->lines :
		    counts->lines && counts->counted == counts->lines)
		return KIND_FOLDED;
	return KIND_SCRIPT;
}

/* The first unambiguous line decides. Shell prompts and perf's warnings may come before it. */
static enum input_kind kind_of_text(struct text start, bool whole, const char **other)
{
	struct line_counts counts = { 0 };

	text_skip(&start, BYTE_ORDER_MARK);
	while (start.length && (whole || memchr(start.bytes, '\n', start.length))) {
		struct text line = skip_nuls(text_cut(&start, '\n')), trimmed = text_trim(line);

		if (!trimmed.length)
			continue;
		if (memchr(line.bytes, '\0', line.length))
			return KIND_BINARY;
		line = text_between(line.bytes, trimmed.bytes + trimmed.length);
		if (reader_recognises(trimmed))
			return KIND_PROFILE;
		*other = *other ?: other_tool_of(trimmed);
		if (ftrace_line_recognises(trimmed))
			return other_tool_of(trimmed) ? KIND_OTHER_TOOL : KIND_FTRACE;
		if (script_text_recognises(line) && !other_tool_of(trimmed))
			return KIND_SCRIPT;
		count_line(&counts, line);
		if (counts.stacked == CONVINCING_FOLDED_LINES || counts.lines == LOOK_AHEAD_LINES)
			return kind_by_counts(&counts, other);
	}
	return whole ? kind_by_counts(&counts, other) : KIND_UNDECIDED;
}

int input_kind_detect(struct lines *input, enum input_kind *kind, struct error *error)
{
	const char *other = NULL;
	struct text start = lines_unread(input);

	if (text_starts_with(start, CAPTURE_MAGIC))
		return error_set(error, "%s is one file of a capture; name its directory",
				 input->name);
	if (text_starts_with(start, TRACE_DAT_MAGIC))
		return error_set(error, "%s is a trace.dat; make its text with: %s", input->name,
				 "trace-cmd report -t -i FILE >trace.txt");
	if (text_starts_with(start, "PERFILE2") || text_starts_with(start, "2ELIFREP"))
		*kind = KIND_PERF_DATA;
	for (size_t wanted = 1; *kind == KIND_UNDECIDED; wanted = start.length * 3 / 2 + 1) {
		if (lines_want(input, wanted, error) < 0)
			return -1;
		start = skip_nuls(lines_unread(input));
		input->taken = input->window.length - start.length;
		*kind = kind_of_text(start, input->ended || start.length >= LOOK_AHEAD_BYTES,
				     &other);
	}
	if (*kind == KIND_OTHER_TOOL)
		return error_set(error, "%s is %s", input->name, other);
	if (*kind == KIND_BINARY)
		return error_set(
			error, "no samples in %s: it is binary, and not perf.data%s", input->name,
			text_starts_with(start, "\177ELF") ? "" :
							     "; if it is an archive, unpack it");
	return 0;
}
