/*
 * The events that work on this machine. perf lists many that it cannot count here, so those that
 * depend on the hardware are tried.
 */
#pragma once

#include "sys/error.h"
#include "sys/hashmap.h"

struct listed_event {
	const char *kind;
	bool works;
};

/* Adds the events that fit the pattern, or all if that is NULL, to a map by name. */
int event_list_read(const char *perf, const char *pattern, struct hashmap *events,
		    struct error *error);

/* Prints the commands that ask perf for its names, for --dry-run. */
void event_list_print_commands(const char *perf);
