/*
 * The kinds of recorder, each in a file of its own.
 */
#pragma once

#include "supervisor/record/recorder.h"

extern const struct recorder_kind recorder_cold, recorder_armed, recorder_history;

static inline const struct recorder_kind *recorder_kind_for(const struct settings *settings)
{
	if (settings->history_ns)
		return &recorder_history;
	return settings->armed ? &recorder_armed : &recorder_cold;
}
