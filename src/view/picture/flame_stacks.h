/*
 * The folded stacks of one flame graph. Counting them takes one look-up for each sample, where a
 * call tree takes two for each frame, so only the frames wide enough to draw become a tree.
 */
#pragma once

#include "profile/fold.h"
#include "view/picture/svg.h"
#include "view/spill.h"

#define FLAME_OPTIONS(reversed, without_process)                                                   \
	{ "reverse", 0, POPT_ARG_NONE,                                                             \
	  reversed,  0, "start from the running functions, not from their callers",                \
	  NULL },                                                                                  \
	{                                                                                          \
		"merge-processes", 0, POPT_ARG_NONE, without_process, 0,                           \
			"leave out the processes, so that their stacks merge", NULL                \
	}

/* Zeroed, it is empty. */
struct flame_stacks {
	bool reversed;	      /* the running function comes first */
	bool without_process; /* the stacks of all processes merge */
	bool labels;	      /* as FOLD_LABELS */

	/*
	 * A key is names that each end in ';', then one byte: the index into totals. The weight is
	 * the amount. Waits are timed and not sampled, so they do not count as samples.
	 */
	struct hashmap groups;
	struct spill spill; /* has files only if the owner calls spill_if_due() */
	uint64_t totals[CALLTREE_PARTS];
	struct buffer folded, rearranged;
};

/* part is the sample's state or, in a comparison, its side. */
void flame_stacks_add(struct flame_stacks *stacks, const struct sample *sample, unsigned part,
		      uint64_t amount);

/* The names of one of the stacks, for fold_next(), with its part and amount. */
struct text flame_stacks_get(const struct flame_stacks *stacks, size_t id, unsigned *part,
			     uint64_t *amount);

/* The same from its key. */
struct text flame_stacks_names(struct text key, unsigned *part);

/* Fails only in reading what was spilled. */
int flame_stacks_write(const struct flame_stacks *stacks, struct svg_options options, FILE *out,
		       struct error *error);

static inline void flame_stacks_draw(const struct flame_stacks *stacks, struct svg_options options,
				     FILE *out)
{
	flame_stacks_write(stacks, options, out, &(struct error){ 0 });
}

void flame_stacks_free(struct flame_stacks *stacks);
