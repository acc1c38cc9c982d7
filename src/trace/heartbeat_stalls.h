/*
 * Finds the stalls of a normal heartbeat in a walk of it through the whole trace. The detector sees
 * only the time after a beat was due, and the kernel lets the heartbeat run now and then even under
 * a hog, so only the walk shows when a stall began and ended.
 */
#pragma once

#include "trace/walk.h"

/*
 * Corrects the ends of the stalls on the CPU, merges those that are parts of one, and gives each
 * its shares. In a search under --expect it first adds the stalls, which no detector has seen.
 * The session then keeps its longest most_incidents, of all CPUs so far, and counts the others.
 */
void heartbeat_stalls_account(struct trace_index *index, struct session *session, int cpu);
