/*
 * What to try about a stall, given the evidence and the options that were already on.
 */
#pragma once

#include "profile/session.h"

const char *advice_for(const struct session *session, const struct incident *incident);
