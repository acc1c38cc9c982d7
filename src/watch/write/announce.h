/*
 * Verdicts in words: for the log, and for people who read the profile.
 */
#pragma once

#include "profile/session.h"

/* Logs one verdict. reason is why the stall has no profile, or NULL. */
void announce_verdict(const struct incident *incident, const char *reason);

/* Logs each verdict of the session; with its stack, victims and advice if it was profiled. */
void announce_session(const struct session *session);

/* Appends the "why:" and "try:" messages. Programs have the verdict's keys instead. */
void announce_in_profile(const struct session *session, struct buffer *out);
