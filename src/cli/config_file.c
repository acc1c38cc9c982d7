#include "cli/config_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "input/decode.h"
#include "sys/files.h"
#include "ui/log.h"

#define LARGEST_BYTES ((size_t)64 * 1024)

static struct text unquoted(struct text value)
{
	if (value.length >= 2 && (value.bytes[0] == '"' || value.bytes[0] == '\'') &&
	    value.bytes[value.length - 1] == value.bytes[0])
		return (struct text){ value.bytes + 1, value.length - 2 };
	return value;
}

/* "name = value" or "name", parsed as the option that it stands for. */
static int read_setting(const struct usage *usage, const char *command, struct text line,
			struct error *error)
{
	bool has_value = text_contains(line, "=");
	struct text name = text_trim(text_cut(&line, '='));
	char *option;
	int result;

	text_skip(&name, "--");
	if (text_is(name, "config") || text_is(name, "help") || text_is(name, "version"))
		return error_usage(error, "%.*s cannot be set in a file", TEXT_ARGS(name));
	option = memory_format("--%.*s%s%.*s", TEXT_ARGS(name), has_value ? "=" : "",
			       TEXT_ARGS(unquoted(text_trim(line))));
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
