/*
 * --exec: runs the operator's program with a session, as JSON, on its standard input.
 */
#pragma once

#include "profile/session.h"
#include "watch/settings.h"

/* Checks at the start what would otherwise fail at the first stall. */
int hook_check(const char *program, struct error *error);

int hook_run(const struct settings *settings, const struct session *session, struct error *error);
