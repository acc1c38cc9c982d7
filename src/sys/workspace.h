/*
 * A private temporary directory. Its owner holds a lock on it, so that the next start can tell
 * one left by a killed process from one in use, and remove it.
 */
#pragma once

#include "sys/error.h"

struct workspace {
	char path[512]; /* empty until created */
	int fd;
};

/* Makes one under $TMPDIR or /tmp, after removing the abandoned ones there. */
int workspace_create(struct workspace *workspace, struct error *error);

/* Removes it with all that it holds. Does nothing to a zeroed one. */
void workspace_remove(struct workspace *workspace);

/* Whether someone else has removed it. */
bool workspace_is_gone(const struct workspace *workspace);

/* $TMPDIR, or /tmp. */
const char *workspace_parent(void);
