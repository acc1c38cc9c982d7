/*
 * Finds the thread that brought a share of a stall about without having that time itself: who spent
 * the quota, kept the disk busy, sent the interrupts, forked, or stopped the thread.
 */
#pragma once

#include "trace/walk.h"

/*
 * Call it after shares_add() of the same walk. It also gives a throttled share its limit, and a
 * late timer its idle state. The stacks that are named later decide whether some actors count.
 */
void actors_add(const struct walk *walk, struct incident *incident);
