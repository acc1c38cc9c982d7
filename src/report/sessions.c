#include "report/view.h"

const struct view view_sessions = { .name = "sessions", .summary = "not written yet" };
