/*
 * The watchdog as a child process, for a command that does something else beside it.
 */
#pragma once

#include "supervisor/settings.h"
#include "sys/child.h"

/*
 * Returns 0 once it is watching, the status of one that has said why it could not start, or -1. The
 * settings must last until exit. A blocked SIGINT or SIGTERM ends the wait, and stays pending.
 */
int watchdog_child_start(struct child *child, struct settings *settings, struct error *error);
