#include "supervisor/detect/control_lines.h"

#include <limits.h>

#define LATE "late"

static const char *const keys[] = { "tid=", "from=", "to=" };

/* The index of the key that the word starts with, which is cut off; or the number of keys. */
static size_t cut_key(struct text *word)
{
	size_t key = 0;

	while (key < COUNT_OF(keys) && !text_skip(word, keys[key]))
		key++;
	return key;
}

/* "late", and then a key; or, of a line that is not whole, as much of that as there is. */
static bool is_late_line(struct text line, bool whole)
{
	struct text first = text_word(&line);
	bool first_is_whole = line.length;
	struct text second = text_word(&line);

	if (!whole && !first_is_whole)
		return first.length && first.length <= strlen(LATE) &&
		       !memcmp(first.bytes, LATE, first.length);
	return text_is(first, LATE) &&
	       ((!whole && !line.length) || cut_key(&second) < COUNT_OF(keys));
}

static bool parse(struct text line, struct trigger *trigger)
{
	int64_t values[] = { -1, -1, -1 };

	text_word(&line);
	for (struct text word; (word = text_word(&line)).length;) {
		size_t key = cut_key(&word);

		if (key == COUNT_OF(keys) || values[key] >= 0 ||
		    !text_to_int64(word, &values[key]) || values[key] < 0)
			return false;
	}
	*trigger = trigger_miss(SOURCE_LATE, -1, (int)values[0], values[1], values[2]);
	return values[0] > 0 && values[0] <= INT_MAX && values[1] >= 0 && values[2] >= 0;
}

static void end_line(struct control_lines *lines, int64_t now_ns)
{
	const struct text line = { lines->line, lines->length };
	struct trigger trigger = trigger_request(now_ns);

	/* Two writers' pieces can look like one line, so nothing is made of a line's parts. */
	lines->after_late = is_late_line(line, true) || text_contains(line, LATE " tid=") ||
			    (lines->after_broken && text_contains(line, "to="));
	if (lines->after_late &&
	    (lines->too_long || !is_late_line(line, true) || !parse(line, &trigger))) {
		lines->after_broken = true;
		lines->refuse(
			lines->context, text_trim(line),
			"it is not 'late tid=T from=NS to=NS'; write each line whole, in one call");
	} else if (lines->after_late || !lines->stale) {
		lines->take(lines->context, &trigger);
	}
	lines->length = 0;
	lines->too_long = false;
}

void control_lines_add(struct control_lines *lines, struct text bytes, int64_t now_ns)
{
	for (const char *byte = bytes.bytes; byte < text_end(bytes); byte++) {
		/* C programs often write a string's NUL too. */
		if (!*byte && !lines->length && lines->after_late)
			continue;
		if (!lines->length)
			lines->since_ns = now_ns;
		if (*byte == '\n' || !*byte)
			end_line(lines, now_ns);
		else if (lines->length < sizeof(lines->line))
			lines->line[lines->length++] = *byte;
		else
			lines->too_long = true;
	}
	if (lines->length && (now_ns - lines->since_ns >= CONTROL_LINES_PATIENCE_NS ||
			      !is_late_line((struct text){ lines->line, lines->length }, false)))
		end_line(lines, now_ns);
}

void control_lines_add_stale(struct control_lines *lines, struct text bytes, int64_t now_ns)
{
	lines->stale = true;
	control_lines_add(lines, bytes, now_ns);
	if (lines->length)
		end_line(lines, now_ns);
	lines->stale = false;
}
