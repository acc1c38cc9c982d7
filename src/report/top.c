#include "report/view.h"

const struct view view_top = { .name = "top", .summary = "not written yet" };
