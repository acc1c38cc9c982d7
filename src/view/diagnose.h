/*
 * Reads input and diagnoses each of its sessions, for the views that show verdicts.
 */
#pragma once

#include "input/spec.h"

/*
 * As input_read(), with a verdict for every incident. All of a session's samples count towards its
 * verdicts, and sink gets those that pass the filter.
 */
int diagnose_input(const struct input_spec *spec, const struct sink *sink,
		   struct session_list *sessions, struct error *error);
