/*
 * The perf maps of a recording's processes. Each is read when a sample first needs it, if it can be
 * that process's own.
 */
#pragma once

#include "perf/names/wanted_code.h"
#include "symbols/perf_map.h"

/* The caller sets the first four. */
struct jit_maps {
	const struct recording_facts *facts;
	const struct aliases *aliases;
	bool may_ask;			  /* a JVM that is running, for its map */
	const struct wanted_code *wanted; /* only if it ran some of this; or NULL */

	int asked;
	struct hashmap by_pid;
};

/* Empty if there is none. Valid until the next call. */
const struct perf_map *jit_maps_of(struct jit_maps *maps, int pid);

void jit_maps_free(struct jit_maps *maps);
