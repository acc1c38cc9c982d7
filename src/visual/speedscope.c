#include "report/view.h"

const struct view view_speedscope = { .name = "speedscope", .summary = "not written yet" };
