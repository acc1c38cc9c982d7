/*
 * In a flood, the longest miss of each kind stands for the others. Misses are of one kind if
 * threads of one name lost most of their time in the same way to a holder, or an actor, of one
 * name.
 */
#pragma once

#include "profile/session.h"

/* Needs the breakdowns. Removes the other misses, and counts each with the one that stays. */
void kinds_keep_longest(struct session *session, int64_t threshold_ns);

/* Once those that stayed are known to be misses: adds what they stand for to the omitted. */
void kinds_count_omitted(struct session *session);
