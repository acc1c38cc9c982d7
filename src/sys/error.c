#include "sys/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(array, format)                                                                 \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		vsnprintf(array, sizeof(array), format, arguments);                                \
		va_end(arguments);                                                                 \
	} while (0)

static int append(struct error *error, const char *separator, const char *tail)
{
	size_t used = strlen(error->message);

	snprintf(error->message + used, sizeof(error->message) - used, "%s%s", separator, tail);
	return -1;
}

int error_set(struct error *error, const char *format, ...)
{
	*error = (struct error){ 0 };
	FORMAT_INTO(error->message, format);
	return -1;
}

int error_usage(struct error *error, const char *format, ...)
{
	*error = (struct error){ .usage = true };
	FORMAT_INTO(error->message, format);
	return -1;
}

int error_errno(struct error *error, const char *format, ...)
{
	*error = (struct error){ .number = errno };
	FORMAT_INTO(error->message, format);
	return append(error, ": ", strerror(error->number));
}

int error_prefix(struct error *error, const char *format, ...)
{
	struct error cause = *error;

	FORMAT_INTO(error->message, format);
	return append(error, ": ", cause.message);
}

int error_advise(struct error *error, const char *format, ...)
{
	char advice[sizeof(error->message)];

	FORMAT_INTO(advice, format);
	return append(error, "; ", advice);
}
