/*
 * Stands on both sides of perf script, so that every name is of the build that ran and no name is
 * taken for anything else. Before it, makes the copy that it reads. After it, puts the true names
 * back, and adds those that perf does not have.
 */
#pragma once

#include "perf/names/aliases.h"
#include "perf/names/jit_maps.h"
#include "perf/names/kernel.h"
#include "perf/names/masks.h"
#include "perf/names/stack_check.h"
#include "profile/frame.h"
#include "profile/session.h"
#include "sys/workspace.h"

struct names_plan {
	struct symbols *symbols;     /* gets the builds that frames point to */
	const struct splice *splice; /* to read in place of the file, unless that fails; or NULL */
	bool own;		     /* we have just recorded it */
	bool inlined;
	bool asks_runtimes;		  /* for their maps */
	const struct wanted_code *wanted; /* only those that run this; or NULL for all */
	pid_t holder;			  /* a process with held_files; or 0 */

	/* Of a command that we started with them; or NULL. */
	const struct runtime_switches *switches;
	pid_t command;
};

/* It must not move while it is open. */
struct names {
	struct names_plan plan;
	struct unnamed_file copy;
	struct error why_no_copy;
	struct workspace cache; /* for perf's --buildid-dir, if it has a path */
	struct stack_check stacks;

	struct recording_facts facts;
	struct aliases aliases;
	struct masks masks;
	struct kernel_check kernel;
	struct jit_maps jit_maps;
	struct sink next;
	struct frame_array frames;
	struct buffer detail;
};

/* 1 if there is a copy; 0 if the file is damaged, or of a layout that we cannot copy; or -1. */
int names_open(struct names *names, const struct names_plan *plan, const char *data_path,
	       struct error *error);

/* Takes what perf script printed of the copy, and passes it on to next. */
struct sink names_sink(struct names *names, const struct sink *next);

/* Also after a failure. Removes the maps that the switches caused. */
void names_close(struct names *names);
