/*
 * Watches one application from its start, or from now, until it ends, and then says how it did. The
 * application and the watchdog are both children of this process, so the one inherits nothing from
 * the other, and its time never counts as ours.
 */
#pragma once

#include "supervisor/settings.h"

/*
 * Without a command it watches the processes of the settings' rules; or, without any, whatever the
 * settings say until the watchdog ends. Returns as a command does.
 */
int app_watch(const struct settings *settings, const char *const *command, bool fails,
	      struct error *error);
