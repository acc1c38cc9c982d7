/*
 * perf never sees the path of a mapped file, which it would print as it is and trust. It gets an
 * alias instead, /proc/self/fd/N, which leads to the build that ran or else to nothing.
 */
#pragma once

#include <sys/resource.h>

#include "perf/names/finder.h"
#include "symbols/symbols.h"

/* In a recorded_mapping whose name is the kernel's own, such as "[stack]". */
#define NO_ALIAS UINT32_MAX

/* The first alias stands for no file at all. */
#define EMPTY_ALIAS 0

enum alias_kind { ALIAS_DATA, ALIAS_PROGRAM, ALIAS_JIT };

struct alias {
	enum alias_kind kind;
	char *path;
	int pid;      /* that mapped the JIT's memory */
	int fd;	      /* which perf inherits; or -1 */
	int debug_fd; /* likewise */
	int64_t changed_ns;

	/* For its build, which is made only if a frame lies in it. */
	struct elf_image image;
	struct build_id id;
	struct code_range code;
	enum build_problem problem;
	struct build *build;
};

/* The caller sets the first three. */
struct aliases {
	const struct recording_facts *facts;
	struct symbols *symbols;
	pid_t holder;

	struct hashmap by_name;
	struct hashmap by_identity;
	struct buffer key;
	struct rlimit open_files; /* as it was */
};

/* Finds the files, and gives each of the mappings its alias. */
void aliases_assign(struct aliases *aliases, struct recorded_mapping *mappings, size_t count);

static inline struct text aliases_name(const struct aliases *aliases, uint32_t index)
{
	return hashmap_key(&aliases->by_name, index);
}

/* NULL if perf printed something else. */
struct alias *aliases_find(const struct aliases *aliases, struct text name);

/* NULL for data. */
struct build *aliases_build(const struct aliases *aliases, struct alias *alias);

void aliases_free(struct aliases *aliases);
