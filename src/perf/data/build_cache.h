/*
 * A private build-id cache for perf's dwarf unwinder. From perf 6.10, a library whose debug file is
 * installed is read from that file, which has no unwind tables, unless the cache has the library.
 * We record without filling the user's cache, so each stack would end in the C library.
 */
#pragma once

#include "sys/workspace.h"

#ifdef HAVE_ELFUTILS
/* cache is zeroed, and stays so if the recording needs none. The caller removes it. */
void build_cache_make(const char *data_path, struct workspace *cache);
#else
#define build_cache_make(data_path, cache) ((void)0)
#endif
