/*
 * Puts a judged job on disk: for good, in the directory of kept recordings; or in the job's own
 * files, as a spooled session that a later worker writes.
 */
#pragma once

#include "worker/judge.h"

/* Keeps NAME.capture and NAME.data. If either cannot be made, perf's own files are kept. */
int saving_keep(const struct judged_job *judged, struct kept_paths *kept, struct error *error);

/* With the session's lines, and with the capture if the later worker may have to keep that. */
int saving_spool(const struct judged_job *judged, const struct text *parts, size_t count,
		 bool with_capture, struct error *error);

/* Maps the lines of a spooled session. */
int saving_map_session(const struct job *job, struct text *lines, struct error *error);

/* Reads back as much of a spooled job as saving_keep() needs. */
void saving_restore(struct judged_job *judged, const struct assignment *assignment);
