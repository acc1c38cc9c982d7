#include "report/view.h"

const struct view view_folded = { .name = "folded", .summary = "not written yet" };
