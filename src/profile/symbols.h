/*
 * Names and source lines for offsets in ELF files, found in this process and without the network.
 * Every result stays valid until symbols_free().
 */
#pragma once

#include "sys/buffer.h"
#include "sys/hashmap.h"

/* Zeroed, it looks at this machine's own files. */
struct symbols {
	const char *sysroot; /* is prefixed to every path; or NULL */
	struct hashmap files;
	struct hashmap cache;
	struct hashmap strings;
	struct buffer scratch;
	size_t unreadable_files;
	char first_unreadable[512];
};

/* Fails, naming the feature and the library, in a build without elfutils. */
int symbols_require(const char *feature, struct error *error);

/* The function whose range holds the offset, demangled; empty if there is none. */
struct text symbols_function(struct symbols *symbols, struct text path, uint64_t offset);

/* "FILE:LINE"; empty without debug information. */
struct text symbols_line(struct symbols *symbols, struct text path, uint64_t offset);

/* Says on standard error which files were needed and could not be read. */
void symbols_warn(const struct symbols *symbols);

void symbols_free(struct symbols *symbols);
