#include "input/trace/ftrace_line.h"

#include <ctype.h>

#include "profile/sample.h"
#include "sys/clock.h"

/* With the name of an instance, and the ids. */
#define LONGEST_TASK_BYTES 128

#define LEAST_FLAGS 4

bool ftrace_line_seconds(struct text text, int64_t *ns)
{
	struct text whole = text_cut(&text, '.');
	int64_t unit_ns = SECOND_NS;

	if (!text.length || text.length > 9 || !text_to_int64(whole, ns) || *ns < 0 ||
	    *ns >= INT64_MAX / SECOND_NS)
		return false;
	*ns *= SECOND_NS;
	for (size_t i = 0; i < text.length; i++) {
		if (!isdigit((unsigned char)text.bytes[i]))
			return false;
		*ns += (text.bytes[i] - '0') * (unit_ns /= 10);
	}
	return true;
}

static bool read_time(struct text word, int64_t *ns)
{
	return text_ends_with(word, ":") &&
	       ftrace_line_seconds((struct text){ word.bytes, word.length - 1 }, ns);
}

/* "NAME-TID" or "NAME-TID ( PID)" */
static bool read_task(struct text text, struct ftrace_line *line)
{
	const char *open = text_ends_with(text, ")") ? memrchr(text.bytes, '(', text.length) : NULL;
	const char *dash;

	line->pid = -1;
	if (open) {
		if (!text_to_int(text_trim(text_between(open + 1, text_end(text) - 1)), &line->pid))
			line->pid = -1;
		text = text_trim(text_between(text.bytes, open));
	}
	dash = text.length ? memrchr(text.bytes, '-', text.length) : NULL;
	if (!dash || !text_to_int(text_between(dash + 1, text_end(text)), &line->tid))
		return false;
	line->thread = text_between(text.bytes, dash);
	return true;
}

/* bracket is where "[CPU]" would begin. */
static bool split_at(struct text text, const char *bracket, struct ftrace_line *line)
{
	struct text rest = text_between(bracket + 1, text_end(text)), word;

	if (!text_to_int(text_cut(&rest, ']'), &line->cpu) ||
	    !read_task(text_trim(text_between(text.bytes, bracket)), line))
		return false;
	word = text_word(&rest);
	line->flags = text_ends_with(word, ":") ? TEXT("") : word;
	if (!read_time(line->flags.length ? text_word(&rest) : word, &line->time_ns))
		return false;
	line->rest = text_trim(rest);
	return true;
}

/* A name can look like the start of a line, so the longest name that a thread can have counts. */
bool ftrace_line_split(struct text text, struct ftrace_line *line)
{
	struct ftrace_line other;
	bool is_found = false;

	text = text_trim(text);
	for (size_t at = 1; at < MIN(text.length, LONGEST_TASK_BYTES); at++) {
		if (text.bytes[at] != '[' || !split_at(text, text.bytes + at, &other) ||
		    (is_found && other.thread.length > KERNEL_COMM_BYTES))
			continue;
		*line = other;
		is_found = true;
		if (at > KERNEL_COMM_BYTES)
			break;
	}
	if (is_found && (text_is(line->thread, "<...>") || line->thread.length > KERNEL_COMM_BYTES))
		line->thread = TEXT("");
	return is_found;
}

bool ftrace_line_in_interrupt(const struct ftrace_line *line)
{
	return line->flags.length >= LEAST_FLAGS && strchr("hHszZ", line->flags.bytes[2]);
}

bool ftrace_line_loss(struct text text, int *cpu)
{
	text = text_trim(text);
	if (text_skip(&text, "CPU:"))
		return text_to_int(text_word(&text), cpu) && text_contains(text, "EVENTS");
	return text_skip(&text, "##### CPU ") && text_to_int(text_word(&text), cpu);
}

/* perf script has no flags, and names a tracepoint's subsystem. */
bool ftrace_line_recognises(struct text text)
{
	struct ftrace_line line;
	struct text event;
	int count;

	if (text_starts_with(text, "# tracer: ") ||
	    (text_skip(&text, "cpus=") && text_to_int(text, &count)))
		return true;
	if (!ftrace_line_split(text, &line) || text_ends_with(line.thread, " "))
		return false;
	event = text_word(&line.rest);
	return line.flags.length >= LEAST_FLAGS ||
	       (text_contains(event, "_") && !text_contains(event, "/") &&
		memchr(event.bytes, ':', event.length) == text_end(event) - 1);
}
