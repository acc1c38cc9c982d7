#include "report/view.h"

const struct view view_pprof = { .name = "pprof", .summary = "not written yet" };
