/*
 * A call tree as an interactive flame graph in one SVG file. It keeps no state of its own, so
 * threads may draw different trees at once.
 */
#pragma once

#include <stdio.h>

#include "tally/calltree.h"
#include "view/meter.h"

/* A tenth of a pixel. Narrower frames would make most of the file, and nothing of the picture. */
#define SVG_NARROWEST_SHARE (0.1 / 1200)

/* The parts of a tree that compares two profiles. */
enum side { SIDE_BEFORE, SIDE_AFTER };

/* The strings are untrusted. */
struct svg_options {
	const char *title;
	const char *subtitle; /* or NULL */
	const char *unit;     /* of the amounts: "samples", UNIT_NS, or an event's name */
	double narrowest;     /* the least share that is drawn: SVG_NARROWEST_SHARE or more */
	bool hanging;	      /* the root is at the top */
	bool differential;    /* the tree's parts are sides, and not states */
};

void svg_write(struct calltree *tree, const struct svg_options *options, FILE *out);
