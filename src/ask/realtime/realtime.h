/*
 * poor-perf ask realtime: records a program's threads, and says what in their cycles can make them
 * late.
 */
#pragma once

#include "ask/plan.h"

struct realtime_request {
	const struct request *common;
	const char *const *threads; /* ids and patterns, ending with NULL; or NULL */
	const char *const *ignored;
	bool probes;
	bool json;
	bool fails;
};

/* Fails, and says why, if this machine cannot answer. */
int realtime_check(struct error *error);

/* Returns an exit status, or -1. */
int realtime_answer(const struct realtime_request *request, struct error *error);
