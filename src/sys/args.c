#include "sys/args.h"

#include <stdarg.h>
#include <stdlib.h>

static void append_owned(struct args *args, char *word)
{
	args->argv = memory_reserve(args->argv, &args->capacity, args->count + 2, sizeof(char *));
	args->argv[args->count++] = word;
	args->argv[args->count] = NULL;
}

void args_add_all(struct args *args, const char *const *words)
{
	for (; *words; words++)
		append_owned(args, text_duplicate(text_of(*words)));
}

void args_printf(struct args *args, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append_owned(args, memory_vformat(format, arguments));
	va_end(arguments);
}

void args_free(struct args *args)
{
	for (size_t i = 0; i < args->count; i++)
		free(args->argv[i]);
	free(args->argv);
	*args = (struct args){ 0 };
}
