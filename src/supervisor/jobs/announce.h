/*
 * Verdicts in words: for the log, and for people who read the profile.
 */
#pragma once

#include "profile/session.h"

/* Logs the verdict that the snapshot alone allows, with "(label: reason)" if there is a reason. */
enum cause announce_from_snapshot(const struct incident *incident, const char *label,
				  const char *reason);

/* Logs each verdict of the session; with its stack, victims and advice if it was profiled. */
void announce_session(const struct session *session);

/* Appends the "why:" and "try:" messages. Programs have the verdict's keys instead. */
void announce_in_profile(const struct session *session, struct buffer *out);
