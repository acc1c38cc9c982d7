/*
 * --exec: runs the operator's program with a session, as JSON, on its standard input.
 */
#pragma once

#include "profile/session.h"
#include "supervisor/settings.h"

/* Checks at the start what would otherwise fail at the first stall. */
int hook_check(const char *program, struct error *error);

/* A file and not a pipe, so that a program which reads none of it blocks nobody. */
int hook_create_document(struct error *error);

int hook_write_document(int fd, const struct session *session, struct error *error);

int hook_run(const struct settings *settings, int document_fd, struct error *error);
