/*
 * The panel of a run: its threads, their execs, its totals and its warnings, for threads.js.
 */
#pragma once

#include "view/picture/panel.h"

#ifdef HAVE_JANSSON
extern const struct panel threads_panel;
#endif
