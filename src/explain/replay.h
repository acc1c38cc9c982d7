/*
 * A capture's directory as an input: the session that the watchdog made of it, made again.
 */
#pragma once

#include "explain/explanation.h"

/* It must not move while it is open. */
struct replay {
	struct capture capture;
	struct explanation
		explanation; /* its parts are the session's lines; none if there is none */
};

/*
 * perf is run only for a capture whose code the watchdog could not name; it is the value of --perf,
 * or NULL. The caller closes the replay after a failure too.
 */
int replay_open(struct replay *replay, const char *directory, const char *perf,
		const struct symbol_places *places, struct error *error);

void replay_close(struct replay *replay);

/* Prints the perf commands that replay_open() would run. */
int replay_describe(const char *directory, const char *perf, struct error *error);
