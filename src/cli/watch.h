/*
 * The main job's command line, which both programs read.
 */
#pragma once

#include "cli/command.h"
#include "supervisor/settings.h"

/* What makes the watch end with a summary, or with a status of its own. */
struct watch_request {
	const char **operands; /* ends with NULL */
	char *pids;
	int fails;
};

/* Returns as options_parse() does. */
int watch_parse(int argc, const char **argv, struct watch_request *request, struct error *error);

static inline bool watch_needs_summary(const struct watch_request *request)
{
	return request->operands[0] || request->pids || request->fails;
}

/* After watch_parse(), for a watch that needs none. */
int watch_run(struct error *error);
