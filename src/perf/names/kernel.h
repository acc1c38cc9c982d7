/*
 * Whether perf's names for the kernel and its modules are of the builds that ran. Where a recording
 * has no id to go by, perf takes those of the running kernel.
 */
#pragma once

#include "perf/names/recording.h"
#include "profile/sample.h"
#include "symbols/symbols.h"

/* The caller sets the first two. */
struct kernel_check {
	const struct recording_facts *facts;
	struct symbols *symbols;

	bool from_cache;      /* it has an id that is not the running kernel's */
	char *symbols_option; /* that gives perf script such a kernel's symbols; or NULL */
	bool trusted;
	struct build_id id;
	struct buffer loaded; /* /proc/modules */

	/* The image, and then the modules. */
	struct kernel_part *parts;
	size_t part_count;
	size_t part_capacity;
};

void kernel_check_begin(struct kernel_check *check);

/* Sets the frame's build, and takes its name away if that could be another build's. */
void kernel_check_frame(struct kernel_check *check, struct frame *frame);

void kernel_check_free(struct kernel_check *check);
