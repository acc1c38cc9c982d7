#include "ui/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sys/text.h"

#define DEFAULT_COLUMNS 80

size_t terminal_columns(int fd)
{
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) < 0)
		return 0;
	return size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
}

const char *terminal_style(int fd, enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
	};

	if (text_of(getenv("NO_COLOR")).length || text_is(text_of(getenv("TERM")), "dumb"))
		return "";
	return isatty(fd) ? sequences[style] : "";
}
