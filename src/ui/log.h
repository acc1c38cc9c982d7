/*
 * Log messages, on standard error. Each line is made safe to show and nothing is allocated, so any
 * name may be logged at any time.
 */
#pragma once

#include "sys/error.h"
#include "sys/text.h"

#define LOG_LINE_BYTES 2048

/* The values are syslog's. */
enum log_level { LOG_LEVEL_ERROR = 3, LOG_LEVEL_WARNING = 4, LOG_LEVEL_INFO = 6 };

void log_at(enum log_level level, const char *format, ...) PRINTF_LIKE(2);

#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)

/* Each of the lines as a warning. */
void log_warnings(struct text lines);

/* Sends every later line to writer, or to log_write() again if that is NULL. */
void log_redirect(void (*writer)(enum log_level level, struct text line));

/* Writes one safe line to standard error, after the program's name. May block. */
void log_write(enum log_level level, struct text line);

/* Shows a line that the next one replaces, if standard error is a terminal. */
void log_progress(const char *format, ...) PRINTF_LIKE(1);
void log_progress_clear(void);
