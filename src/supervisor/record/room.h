/*
 * Says at the start if the temporary directory has too little room for a session.
 */
#pragma once

#include "supervisor/settings.h"
#include "sys/workspace.h"

void room_check(const struct workspace *workspace, const struct settings *settings);
