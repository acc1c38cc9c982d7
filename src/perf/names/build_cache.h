/*
 * A private build-id cache, through which perf gets the debug files that we found. It also mends
 * the dwarf unwinder: from perf 6.10, a library whose debug file is installed is read from that
 * file, which has no unwind tables, unless the cache has the library.
 */
#pragma once

#include "perf/names/aliases.h"
#include "sys/workspace.h"

/* cache is zeroed, and stays so if no file needs it. The caller removes it. */
void build_cache_make(struct aliases *aliases, struct workspace *cache);
