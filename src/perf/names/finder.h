/*
 * Finds the file that a mapping was of: by its build id, or else by its inode and its age.
 */
#pragma once

#include "perf/names/recording.h"
#include "symbols/build.h"

/* The caller sets the first five. */
struct file_search {
	const struct recording_facts *facts;
	const struct symbol_places *places;
	pid_t holder; /* a process with held_files; or 0 */
	const struct recorded_mapping *mapping;
	const char *path;

	int fd;
	struct elf_image image;
	int64_t changed_ns;	    /* it is also the file of any such mapping from then on */
	enum build_problem problem; /* if it is not found */
};

bool finder_find(struct file_search *search);

/* The mapping's id: its own, or the one that perf listed for its path if that can be trusted. */
struct build_id finder_recorded_id(const struct recording_facts *facts,
				   const struct recorded_mapping *mapping, const char *path);
