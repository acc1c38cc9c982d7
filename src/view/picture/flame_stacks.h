/*
 * Folded stacks piled up for one flame graph. That takes one look-up for each sample, where a call
 * tree takes two for each frame; only the frames wide enough to draw then become a tree.
 */
#pragma once

#include "analysis/stacks.h"
#include "view/picture/svg.h"

#define PILE_OPTIONS(reversed, without_process)                                                    \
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

	/* Each key is names that end in ';', then a byte for the part. weight holds the amount. */
	struct stacks stacks;
	uint64_t totals[CALLTREE_PARTS];
	struct buffer folded;
};

void flame_stacks_add(struct flame_stacks *pile, const struct sample *sample, unsigned part,
		      uint64_t amount);

/* The names of one of the stacks, for fold_next(), with its part and amount. */
struct text flame_stacks_stack(const struct flame_stacks *pile, size_t id, unsigned *part,
			       uint64_t *amount);

void flame_stacks_draw(const struct flame_stacks *pile, struct svg_options options, FILE *out);

void flame_stacks_free(struct flame_stacks *pile);
