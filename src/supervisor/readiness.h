/*
 * Tells people, systemd and a drill that a miss would now be seen.
 */
#pragma once

#include "supervisor/detect/fifo.h"
#include "supervisor/record/sessions.h"
#include "supervisor/service/systemd.h"

void readiness_announce(const struct sessions *sessions, const struct fifo *fifo,
			struct systemd *systemd);
