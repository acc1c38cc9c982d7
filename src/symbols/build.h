/*
 * One build of a file whose code ran: what is known of it, and the names of its code. Its files are
 * looked for at the first question. Every answer stays valid for as long as the build.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf_files.h"
#include "symbols/function_ranges.h"
#include "sys/hashmap.h"

/* Why its names could not be had when the recording was converted. */
enum build_problem {
	BUILD_FINE,
	BUILD_GONE,
	BUILD_UNREADABLE,
	BUILD_REPLACED,
	BUILD_FOREIGN,
	BUILD_MIXED,
	BUILD_NO_MAP,
	BUILD_NO_NODE_MAP,
	BUILD_NO_JAVA_MAP,
	BUILD_NO_PYTHON_MAP,
};

extern const char *const build_problem_names[];

/* What several builds hold together, without their files and the tables read from those. */
struct builds_memory {
	size_t bytes;
	size_t answers; /* which can be worked out again */
};

struct build {
	char *path;
	struct build_id id;
	struct code_range code;
	enum build_problem problem;
	struct function_ranges functions;

	/* The input gave only the path, so whichever file is there has to be trusted. */
	bool unchecked;

	const struct symbol_places *places;
	struct builds_memory *memory;
	struct elf_image program; /* its maker may set this, if it has the file */
	struct elf_image debug;
	struct binary *binary;
	bool sought, has_read_symbols, has_read_functions;
	int failure; /* the errno of the search */
	bool gave_names;
	bool lacks_names;
	struct hashmap answers;
	struct hashmap strings;
};

struct code_name {
	struct text name;	  /* demangled; empty if unknown */
	uint64_t function_offset; /* where there is no name; 0 if unknown */
};

struct code_name build_function(struct build *build, uint64_t offset);

/* "FILE:LINE"; empty without debug information. */
struct text build_line(struct build *build, uint64_t offset);

struct source_line {
	struct text file; /* its whole path where it was compiled; empty if unknown */
	int number;
};

struct source_line build_source(struct build *build, uint64_t offset);

/* Opens its program or library, as the functions of elf_files.h do. */
int build_open(const struct build *build, struct elf_image *image);

enum unwinding build_unwinding(struct build *build, uint64_t offset);

/* From its file, or else as a profile told them. */
const struct function_ranges *build_functions(struct build *build);

/* A clause that says why there are no names, and what to do; NULL for BUILD_FINE. */
const char *build_problem_words(enum build_problem problem);

void build_free(struct build *build);
