/*
 * The selection that every view takes. Zeroed, a filter keeps everything.
 */
#pragma once

#include "profile/sample.h"
#include "profile/session.h"

struct filter {
	bool stall_only;
};

bool filter_keeps_sample(const struct filter *filter, const struct sample *sample);

/* By --session, --cpu, --since, --until and --stall-only. */
bool filter_keeps_session(const struct filter *filter, const struct session *session);

/* By those, and by --pid and --comm, which the culprit must match. */
bool filter_keeps_incident(const struct filter *filter, const struct session *session,
			   const struct incident *incident);
