/*
 * A miss's chain in words. As in verdict.h, names are not yet made safe.
 */
#pragma once

#include "profile/incident.h"

/* "servo blocked on a mutex in publish; woken by logger in flush; logger preempted by mapper" */
void chain_words(const struct incident *incident, struct buffer *out);

/* "it waited for logger, which mapper kept off the CPU"; "it was blocked on disk I/O" */
void chain_summary(const struct incident *incident, struct buffer *out);
