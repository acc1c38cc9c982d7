/*
 * What is written to the control FIFO: "late tid=T from=NS to=NS" lines, however they are split,
 * and anything else, which asks for a session. Pure. The caller sets the first three.
 */
#pragma once

#include "supervisor/detect/trigger.h"

/* A line that may be a late one is waited for, for this long. */
#define CONTROL_LINES_PATIENCE_NS INT64_C(1000000000)

struct control_lines {
	void (*take)(void *context, const struct trigger *trigger);
	void (*refuse)(void *context, struct text line, const char *reason);
	void *context;

	char line[128];
	size_t length;
	bool too_long;
	bool stale;
	bool after_late;   /* the line before was a late one */
	bool after_broken; /* one has been refused whose end may be yet to come */
	int64_t since_ns;  /* when the line began */
};

/* Takes in bytes that have come by then, which may be none. */
void control_lines_add(struct control_lines *lines, struct text bytes, int64_t now_ns);

/*
 * The same for what was written before we listened: its requests and its unfinished line are over.
 */
void control_lines_add_stale(struct control_lines *lines, struct text bytes, int64_t now_ns);
