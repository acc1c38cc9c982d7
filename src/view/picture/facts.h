/*
 * What the page says about a session besides its samples: where and when it was, and its verdicts.
 * share/page/profile.js has the types.
 */
#pragma once

#include "profile/cycle_figures.h"
#include "ui/json.h"

#ifdef HAVE_JANSSON
json_t *facts_of_session(const struct session *session);

/* A watched thread: its figures, and what its plots are drawn from. */
json_t *facts_of_cycles(const struct cycle_figures *figures, const struct cycle_times *times);

/* The options that made it, with dates for ages; null if it keeps everything. */
json_t *facts_of_filter(const struct filter *filter, const char *event);

/* Prints and releases value, in a form that cannot end the <script> element around it. */
void facts_print(json_t *value, FILE *out);
#endif
