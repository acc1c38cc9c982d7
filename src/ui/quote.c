#include "ui/quote.h"

#include <stdio.h>

#include "ui/display.h"

#define NEEDS_NO_QUOTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=,./:@%"

static void quote_word(const char *word, struct buffer *out)
{
	const char *quote;

	if (*word && !word[strspn(word, NEEDS_NO_QUOTES)]) {
		buffer_append(out, text_of(word));
		return;
	}
	buffer_append_byte(out, '\'');
	for (; (quote = strchr(word, '\'')); word = quote + 1) {
		display_append(out, text_between(word, quote));
		buffer_append(out, TEXT("'\\''"));
	}
	display_append(out, text_of(word));
	buffer_append_byte(out, '\'');
}

void quote_command(const struct args *args, struct buffer *out)
{
	for (size_t i = 0; i < args->count; i++) {
		if (i)
			buffer_append_byte(out, ' ');
		quote_word(args->argv[i], out);
	}
}

void quote_print_command(const struct args *args)
{
	struct buffer line = { 0 };

	quote_command(args, &line);
	puts(buffer_string(&line));
	buffer_free(&line);
}
