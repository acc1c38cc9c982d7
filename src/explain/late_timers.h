/*
 * Says why a timer or a wake-up came late, as far as the evidence goes, and what it rules out.
 */
#pragma once

#include "capture/machine.h"

/* Call it once the stacks are named. */
void late_timers_explain(const struct machine *machine, struct incident *incident);
