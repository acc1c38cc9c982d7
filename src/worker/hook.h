/*
 * --exec: runs the operator's program with a session, as JSON, on its standard input.
 */
#pragma once

#include "profile/session.h"
#include "supervisor/settings.h"

int hook_write_document(int fd, const struct session *session, struct error *error);

int hook_run(const struct settings *settings, int document_fd, struct error *error);
