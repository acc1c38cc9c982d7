/*
 * All the builds that one command meets, each of them once.
 */
#pragma once

#include "symbols/build.h"

/* Zeroed, it looks at this machine's own files. It must not move once it has a build. */
struct symbols {
	struct symbol_places places;
	struct hashmap builds;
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

/* Appends a line for each reason that names were missing, or may be wrong. */
void symbols_describe_gaps(const struct symbols *symbols, struct buffer *lines);

/* Logs those lines. */
void symbols_warn(const struct symbols *symbols);

void symbols_free(struct symbols *symbols);
