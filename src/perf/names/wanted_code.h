/*
 * Whose code the verdicts of a session need names for, and whether a recording has any of it that
 * was made at run time. Asking a runtime for names disturbs it, so no other is asked.
 */
#pragma once

#include "perf/names/aliases.h"
#include "profile/incident.h"

/* In place of a pid: whichever process has most of the stall's samples. */
#define WANTED_BUSIEST (-2)

/* Zeroed, none is wanted. */
struct wanted_code {
	struct want *wants;
	size_t count;
	size_t capacity;
};

/* What that process ran inside the stall. */
void wanted_code_add(struct wanted_code *wanted, const struct stall *stall, int pid);

/* Whether a wanted sample of the process lies in its generated code, or was called from there. */
bool wanted_code_is_generated(const struct wanted_code *wanted, const struct aliases *aliases,
			      int pid);

void wanted_code_free(struct wanted_code *wanted);
