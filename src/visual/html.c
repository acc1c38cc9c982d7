#include "report/view.h"

const struct view view_html = { .name = "html", .summary = "not written yet" };
