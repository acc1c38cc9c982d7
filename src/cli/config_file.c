#include "cli/config_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "input/decode.h"
#include "sys/files.h"
#include "ui/log.h"

#define LARGEST_BYTES ((size_t)64 * 1024)

/* As in a shell, a '#' begins a comment only at the start of a word. */
static struct text before_comment(struct text text)
{
	size_t length = 0;

	while (length < text.length && !(length && text.bytes[length] == '#' &&
					 isblank((unsigned char)text.bytes[length - 1])))
		length++;
	return text_trim((struct text){ text.bytes, length });
}

/* Leaves just the value of what follows the '='. False if it has a quote that is not closed. */
static bool isolate_value(struct text *value)
{
	const struct text quoted = text_trim(*value);

	if (!text_starts_with(quoted, "\"") && !text_starts_with(quoted, "'")) {
		*value = before_comment(*value);
		return true;
	}
	for (size_t i = 1; i < quoted.length; i++) {
		const struct text rest = text_trim(text_from(quoted, i + 1));

		if (quoted.bytes[i] == quoted.bytes[0] && (!rest.length || rest.bytes[0] == '#')) {
			*value = (struct text){ quoted.bytes + 1, i - 1 };
			return true;
		}
	}
	return false;
}

/* "name = value" or "name", parsed as the option that it stands for. */
static int read_setting(const struct usage *usage, const char *command, struct text line,
			struct error *error)
{
	bool has_value = text_contains(before_comment(line), "=");
	struct text value = line;
	struct text name = before_comment(text_cut(&value, '='));
	char *option;
	int result;

	text_skip(&name, "--");
	if (text_is(name, "config") || text_is(name, "help") || text_is(name, "version"))
		return error_usage(error, "%.*s cannot be set in a file", TEXT_ARGS(name));
	if (has_value && !isolate_value(&value))
		return error_usage(error, "%.*s: end the value with the quote that begins it",
				   TEXT_ARGS(name));
	option = memory_format(has_value ? "--%.*s=%.*s" : "--%.*s", TEXT_ARGS(name),
			       TEXT_ARGS(value));
	result = options_parse(usage, 2, (const char *[]){ command, option, NULL }, NULL, error);
	free(option);
	return result;
}

/* Returns the number of settings, or -1. */
static int read_settings(struct lines *lines, const struct usage *usage, const char *command,
			 struct error *error)
{
	int settings = 0, result;
	struct text line;

	while ((result = lines_next(lines, &line, error)) > 0) {
		text_skip(&line, BYTE_ORDER_MARK);

		/* A file with CR line ends may have had other lines added. */
		while (line.length) {
			struct text setting = text_trim(text_cut(&line, '\r'));

			if (!setting.length || setting.bytes[0] == '#')
				continue;
			if (read_setting(usage, command, setting, error) < 0)
				return error_prefix(error, "%s:%" PRId64, lines->name,
						    lines->line_number);
			settings++;
		}
	}
	return result < 0 ? -1 : settings;
}

int config_file_read(const char *path, const struct usage *usage, const char *command,
		     struct error *error)
{
	struct buffer contents = { 0 };
	int result = file_load(path, LARGEST_BYTES, &contents, error);
	struct lines lines;

	lines_init_texts(&lines, path, (struct text[]){ buffer_text(&contents) }, 1);
	lines.strict = true;
	if (result == 0)
		result = decode_input(&lines, NULL, error) < 0 ?
				 -1 :
				 read_settings(&lines, usage, command, error);
	if (result == 0 && contents.length)
		log_warning(
			"%s sets nothing: each of its lines is blank, or starts with # and so is "
			"a comment",
			path);
	lines_free(&lines);
	buffer_free(&contents);
	return MIN(result, 0);
}
