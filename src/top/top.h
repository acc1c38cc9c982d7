/*
 * poor-perf top: a snapshot at each interval, on a screen or as plain text.
 */
#pragma once

#include "top/plan.h"

int top_run(const struct top_plan *plan, struct error *error);
