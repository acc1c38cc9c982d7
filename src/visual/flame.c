#include "report/view.h"

const struct view view_flame = { .name = "flame", .summary = "not written yet" };
