/*
 * poor-perf ask: records what a question needs, and turns the samples into an answer and a profile.
 */
#pragma once

#include "ask/plan.h"

/* Returns an exit status, or -1. */
int ask_answer(const struct request *request, struct error *error);
