/*
 * An incident as one thing to fix. As in verdict.h, names are not yet made safe.
 */
#pragma once

#include "profile/incident.h"

/* "blocked: on a pipe in log_line, while shipper ran compress_log" */
void cause_words(const struct incident *incident, struct buffer *out);

/* Appends bytes that are the same for the incidents that one change would cure. */
void cause_key(const struct incident *incident, struct buffer *key);

/* A thread's name without the number that tells the threads of a pool, or of each CPU, apart. */
struct text cause_thread_family(const struct suspect *task);
