/*
 * What run and ask keep beside a recording that they make, so that they can name its code and tell
 * where it ends. Zeroed but for its options, nothing is kept yet.
 */
#pragma once

#include "perf/names/held_files.h"
#include "perf/names/names.h"
#include "perf/perf.h"

struct own_recording {
	const struct record_options *options;
	struct runtime_switches switches;
	struct held_files held;
};

/* What to add to the command's environment, as in a child_plan. */
const char *const *own_recording_environment(struct own_recording *own, const char *const *command);

/* For a process that was there before, and may be gone when the recording is read. */
void own_recording_hold(struct own_recording *own, int pid);

/* command is the pid of the one that got the environment, or 0. */
struct names_plan own_recording_names(const struct own_recording *own, pid_t command);

/* If perf stopped at the limit, notes that in the session and returns when; otherwise 0. */
int64_t own_recording_note_size_limit(const char *path, int64_t limit_bytes,
				      struct session *session);

void own_recording_free(struct own_recording *own);
