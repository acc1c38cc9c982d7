/*
 * A session's verdicts, in the log.
 */
#pragma once

#include "profile/session.h"

/* Each verdict has its stack, victims and advice if the session was profiled. */
void announce_session(const struct session *session);
