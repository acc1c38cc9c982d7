/*
 * Adds to a session's incidents what the trace cannot tell, from the capture's facts about the
 * machine: each task's policy, cgroup, container and limit, and the names of interrupts' handlers.
 */
#pragma once

#include "capture/capture.h"

void machine_facts_add(const struct capture *capture, struct session *session);
