#include "report/view.h"

const struct view view_why = { .name = "why", .summary = "not written yet" };
