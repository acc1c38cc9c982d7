/*
 * Names the code that a verdict has only as a file, a build and an offset, where that build has
 * been found since.
 */
#pragma once

#include "profile/session.h"
#include "symbols/symbols.h"

void late_names_add(struct session *session, const struct symbols *symbols);
