/*
 * Debug files from the servers in $DEBUGINFOD_URLS. libdebuginfod is loaded only here, since it
 * brings an HTTP and TLS stack that the watchdog must not carry.
 */
#pragma once

#include "symbols/build_id.h"
#include "sys/error.h"

struct debuginfod;

#ifdef HAVE_ELFUTILS
/* NULL on failure. */
struct debuginfod *debuginfod_open(struct error *error);

/* A descriptor, or -1. All calls together wait for a bounded time. */
int debuginfod_fetch(struct debuginfod *servers, const struct build_id *id);

void debuginfod_close(struct debuginfod *servers);
#else
#define debuginfod_open(error) NULL
#define debuginfod_fetch(servers, id) (-1)
#define debuginfod_close(servers) ((void)0)
#endif
