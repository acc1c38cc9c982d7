/*
 * All the builds that one command meets, each of them once.
 */
#pragma once

#include "symbols/build.h"

/* The reasons for a warning: a build's own problems, and then these. */
enum { GAP_NOT_FOUND = BUILD_NO_PYTHON_MAP + 1, GAP_UNCHECKED, GAP_KINDS };

#define SYMBOLS_MOST_BYTES ((size_t)96 << 20)
#define SYMBOLS_MOST_ANSWERS 100000

/* Zeroed, it looks at this machine's own files. It must not move once it has a build. */
struct symbols {
	struct symbol_places places;
	struct hashmap builds;
	struct builds_memory memory;
	bool has_forgotten;
	char *forgotten_gaps[GAP_KINDS]; /* the warnings about builds that are gone */
};

/* Fails, naming the feature and the library, in a build without elfutils. */
int symbols_require(const char *feature, struct error *error);

struct build *symbols_build(struct symbols *symbols, struct text path, const struct build_id *id,
			    enum build_problem problem);

/* For input that does not say which build ran. */
struct build *symbols_unchecked_build(struct symbols *symbols, struct text path);

static inline struct build *symbols_at(const struct symbols *symbols, size_t index)
{
	return *(struct build **)hashmap_value(&symbols->builds, index);
}

static inline bool symbols_are_large(const struct symbols *symbols)
{
	return symbols->memory.answers > SYMBOLS_MOST_ANSWERS ||
	       symbols->memory.bytes > SYMBOLS_MOST_BYTES;
}

/* Frees what can be worked out again. Fails, naming the input, if there are too many builds. */
int symbols_trim(struct symbols *symbols, const char *input, struct error *error);

/* Frees every build, and keeps the warnings about them. */
void symbols_forget(struct symbols *symbols);

/* Appends a line for each reason that names were missing, or may be wrong. */
void symbols_describe_gaps(const struct symbols *symbols, struct buffer *lines);

/* Logs those lines. */
void symbols_warn(const struct symbols *symbols);

void symbols_free(struct symbols *symbols);
