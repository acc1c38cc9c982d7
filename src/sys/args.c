#include "sys/args.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "sys/display.h"

#define NEEDS_NO_QUOTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=,./:@%"

static void adopt(struct args *args, char *word)
{
	args->argv = memory_reserve(args->argv, &args->capacity, args->count + 2, sizeof(char *));
	args->argv[args->count++] = word;
	args->argv[args->count] = NULL;
}

void args_add_all(struct args *args, const char *const *words)
{
	for (; *words; words++)
		adopt(args, text_duplicate(text_of(*words)));
}

void args_printf(struct args *args, const char *format, ...)
{
	va_list arguments;
	char *word;

	va_start(arguments, format);
	if (vasprintf(&word, format, arguments) < 0)
		memory_exhausted();
	va_end(arguments);
	adopt(args, word);
}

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

void args_quote(const struct args *args, struct buffer *out)
{
	for (size_t i = 0; i < args->count; i++) {
		if (i)
			buffer_append_byte(out, ' ');
		quote_word(args->argv[i], out);
	}
}

void args_print(const struct args *args)
{
	struct buffer line = { 0 };

	args_quote(args, &line);
	puts(buffer_string(&line));
	buffer_free(&line);
}

void args_free(struct args *args)
{
	for (size_t i = 0; i < args->count; i++)
		free(args->argv[i]);
	free(args->argv);
	*args = (struct args){ 0 };
}
