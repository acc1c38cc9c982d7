/*
 * The questions that poor-perf ask knows. A new question is a row of the table in catalogue.c.
 */
#pragma once

#include "ask/question.h"

/* Ends with a zeroed one. */
extern const struct question questions[];

const struct question *catalogue_find(const char *name, struct error *error);

/* Lists them all, and whether this machine can answer each. */
void catalogue_print(const char *perf);
