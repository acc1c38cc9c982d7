#include "report/view.h"

const struct view view_diff = { .name = "diff", .summary = "not written yet" };
