/*
 * The figures of the watchdog's --stat SET, as messages of a session.
 */
#pragma once

#include "sys/buffer.h"
#include "sys/error.h"

/* Reads what perf wrote to path, and appends a "counters:" message for each CPU or socket. */
int counter_messages_append(const char *set_name, const char *path, const char *date,
			    struct buffer *out, struct error *error);
