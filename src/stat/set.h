/*
 * The counter sets: what each asks of perf on which hardware, and the figures that it shows.
 * A new set is a row in set.c.
 */
#pragma once

#include "stat/tally.h"
#include "sys/args.h"

struct figure {
	const char *key; /* in CSV, JSON and a profile's messages */
	const char *heading;
	enum quantity quantity;
	int decimals;
};

/* One way to count a set. */
struct event_list {
	const char *option; /* "-e" or "-M" */
	const char *events;
};

struct set {
	const char *name;
	const char *summary;
	const struct figure *figures;	      /* ends with a zeroed one */
	const struct event_list *event_lists; /* the best first; ends with a zeroed one */
	const char *kernel_events;	      /* added unless only user mode is counted; or NULL */
	const char *const *tracepoints;	      /* added where the kernel has them; ends with NULL */
	const char *needs;		      /* for the error when no list works: the hardware */
	const char *instead;		      /* and the alternative that the error suggests */
	enum quantity required; /* a list works if it yields this; 0 skips the trial */
	bool per_socket;	/* uncore events, which have no process and no mode */
	bool kernel_only;
	bool of_network; /* read from /proc for each network namespace, and not counted by perf */
};

/* Ends with a zeroed one. */
extern const struct set sets[];

const struct set *set_find(const char *name, struct error *error);

/* The set that shows the most of what the tally holds, or NULL if none shows anything. */
const struct set *set_guess(const struct tally *tally);

/* Whether a figure of the set shows the quantity, or is derived from it. */
bool set_uses(const struct set *set, enum quantity quantity);

/* Tries the set's event lists with perf, and adds the first that works to args. */
int set_add_events(const struct set *set, const char *perf, bool user_only, struct args *args,
		   struct error *error);
