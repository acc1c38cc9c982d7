#include "stat/repetition.h"

/* A longer run is not recognised, and its repetitions are reported as repeated events. */
#define RUN_LIMIT_BYTES ((size_t)16 << 20)

static const char *name_of(struct repetition *repetition, const struct stat_line *parsed)
{
	repetition->scratch.length = 0;
	buffer_printf(&repetition->scratch, "%.*s\n%.*s\n%.*s\n", TEXT_ARGS(parsed->place),
		      TEXT_ARGS(parsed->cgroup), TEXT_ARGS(parsed->event));
	return buffer_string(&repetition->scratch);
}

static bool is_at(struct repetition *repetition, size_t offset, const struct stat_line *parsed)
{
	if (offset == repetition->names.length || repetition->names.length > RUN_LIMIT_BYTES ||
	    parsed->time_ns != STAT_LINE_UNTIMED)
		return false;
	return text_starts_with(text_from(buffer_text(&repetition->names), offset),
				name_of(repetition, parsed));
}

void repetition_note(struct repetition *repetition, const struct stat_line *parsed)
{
	if (parsed->time_ns == STAT_LINE_UNTIMED && parsed->event.length &&
	    repetition->names.length <= RUN_LIMIT_BYTES)
		buffer_append(&repetition->names, text_of(name_of(repetition, parsed)));
}

bool repetition_hold(struct repetition *repetition, struct text line,
		     const struct stat_line *parsed)
{
	/* A line with only a metric belongs with the line before it. */
	if (repetition->held.length > RUN_LIMIT_BYTES ||
	    !(parsed->event.length ? is_at(repetition, repetition->repeated_bytes, parsed) :
				     repetition->held.length > 0))
		return false;
	if (parsed->event.length)
		repetition->repeated_bytes += repetition->scratch.length;
	buffer_append(&repetition->held, line);
	buffer_append_byte(&repetition->held, '\n');
	return true;
}

bool repetition_begins_with(struct repetition *repetition, const struct stat_line *parsed)
{
	return is_at(repetition, 0, parsed);
}

bool repetition_is_whole(const struct repetition *repetition)
{
	return repetition->held.length && repetition->repeated_bytes == repetition->names.length;
}

struct buffer repetition_take_lines(struct repetition *repetition)
{
	struct buffer lines = repetition->held;

	repetition->held = (struct buffer){ 0 };
	repetition->repeated_bytes = 0;
	return lines;
}

void repetition_free(struct repetition *repetition)
{
	buffer_free(&repetition->names);
	buffer_free(&repetition->held);
	buffer_free(&repetition->scratch);
	*repetition = (struct repetition){ 0 };
}
