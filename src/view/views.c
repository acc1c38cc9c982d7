#include "view/view.h"

const struct view *const views[] = {
	&view_top,   &view_sessions, &view_why,	 &view_folded,
#ifndef MINIMAL_BUILD
	&view_flame, &view_html,     &view_diff, &view_speedscope, &view_pprof,
#endif
	NULL,
};
