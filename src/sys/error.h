/*
 * The one way to fail: a function returns -1 and leaves the cause in the caller's struct error.
 * Callers add context on the way up; only the command layer prints it.
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
	int number; /* the errno behind it, or 0 */
	bool usage; /* the command line is at fault */
	char message[1024];
};

/* Each of these returns -1, for "return error_set(...)". */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
int error_usage(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* "MESSAGE: strerror(errno)" */
int error_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* "CONTEXT: the earlier message" */
int error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* "the earlier message; ADVICE" */
int error_advise(struct error *error, const char *format, ...) PRINTF_LIKE(2);
