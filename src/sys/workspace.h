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

/* Its path; or, while there is none, a path under which no file can be made. */
static inline const char *workspace_directory(const struct workspace *workspace)
{
	return workspace->path[0] ? workspace->path : "/dev/null";
}

/* Whether someone else has removed it. */
bool workspace_is_gone(const struct workspace *workspace);

/* $TMPDIR, or /tmp. */
const char *workspace_parent(void);

/* A temporary file without a name, so that nothing is left behind however we end. Zeroed, none. */
struct unnamed_file {
	int fd;	       /* children inherit it */
	char path[32]; /* by which they, and we, can open it */
};

/* In the directory of the path beside; in $TMPDIR if that is NULL. */
int unnamed_file_create(struct unnamed_file *file, const char *beside, struct error *error);

/* Says from errno that a copy for perf could not be written there, and what to do. Returns -1. */
int unnamed_file_failure(const char *beside, struct error *error);

void unnamed_file_close(struct unnamed_file *file);
