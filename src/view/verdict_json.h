/*
 * Verdicts as JSON, the same in the reports and for --exec.
 */
#pragma once

#include "profile/cycle_figures.h"
#include "ui/json.h"
#include "verdict/offenders.h"

#ifdef HAVE_JANSSON
/* Everything about an incident, as report why --json gives it. */
json_t *verdict_json(const struct session *session, const struct incident *incident);

/* An incident's subject, and its culprit. */
json_t *verdict_task_json(const struct suspect *task);
json_t *verdict_culprit_json(const struct verdict *verdict);

/* A session with its incidents, as --exec and report sessions --json give it. */
json_t *verdict_session_json(const struct filter *filter, const struct session *session);

/* A watched thread, as report cycles --json gives it. */
json_t *verdict_cycles_json(const struct cycle_figures *figures);

/* One row of the table of offenders. */
json_t *verdict_offender_json(const struct offenders *offenders, uint32_t id);
#endif
