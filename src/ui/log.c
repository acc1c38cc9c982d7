#include "ui/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "sys/files.h"
#include "ui/display.h"
#include "ui/terminal.h"

#define ERASE_LINE "\r\033[K"

static void (*current_writer)(enum log_level, struct text) = log_write;
static atomic_bool progress_shown;

static struct text format_safely(char safe[LOG_LINE_BYTES], const char *format, va_list arguments)
{
	char raw[LOG_LINE_BYTES];

	vsnprintf(raw, sizeof(raw), format, arguments);
	return (struct text){ safe, display_copy(text_of(raw), safe, LOG_LINE_BYTES) };
}

/* One write, so that lines of several processes do not mix. There is nowhere to report failure. */
static void emit(const char *before, struct text line, const char *after)
{
	char whole[LOG_LINE_BYTES + 32];

	snprintf(whole, sizeof(whole), "%s%.*s%s", before, TEXT_ARGS(line), after);
	file_write_all(STDERR_FILENO, text_of(whole));
}

void log_write(enum log_level level, struct text line)
{
	(void)level;
	log_progress_clear();
	emit(PACKAGE_NAME ": ", line, "\n");
}

void log_redirect(void (*writer)(enum log_level level, struct text line))
{
	current_writer = writer ? writer : log_write;
}

void log_at(enum log_level level, const char *format, ...)
{
	char safe[LOG_LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	current_writer(level, format_safely(safe, format, arguments));
	va_end(arguments);
}

void log_warnings(struct text lines)
{
	while (lines.length) {
		struct text line = text_cut(&lines, '\n');

		log_warning("%.*s", TEXT_ARGS(line));
	}
}

static void log_out_of_memory(const char *message)
{
	log_error("%s", message);
}

/* That message too must erase the progress line, and follow log_redirect(). */
__attribute__((constructor)) static void report_out_of_memory_here(void)
{
	memory_set_reporter(log_out_of_memory);
}

void log_progress(const char *format, ...)
{
	size_t columns = terminal_columns(STDERR_FILENO);
	char safe[LOG_LINE_BYTES];
	va_list arguments;

	if (!columns)
		return;
	va_start(arguments, format);
	emit(ERASE_LINE, display_head(format_safely(safe, format, arguments), columns - 1), "");
	va_end(arguments);
	progress_shown = true;
}

void log_progress_clear(void)
{
	if (atomic_exchange(&progress_shown, false))
		emit(ERASE_LINE, TEXT(""), "");
}
