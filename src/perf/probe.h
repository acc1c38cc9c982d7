/*
 * Probes on a function, in a group of our own: poor_perf_PID. The owner holds a lock on the group,
 * so that a later run, in any container, can tell a stale group from one that is in use.
 */
#pragma once

#include "sys/args.h"

enum probe_kind { PROBE_KERNEL, PROBE_USER };

struct probe {
	enum probe_kind kind;
	const char *name; /* for messages; borrowed */
	char group[32];
	struct args add_args; /* the perf probe command */
	bool locked;
	int fd;
};

/* Whether this kernel has such probes, and we may add them. */
int probe_check(enum probe_kind kind, struct error *error);

/* Changes nothing yet. binary is NULL for the kernel. */
int probe_prepare(struct probe *probe, const char *perf, const char *binary, const char *function,
		  struct error *error);

/* Adds a probe for each place where the function was inlined. The caller blocks signals first. */
int probe_add(struct probe *probe, struct error *error);

/* Removes whatever was added, and frees the probe. Does nothing to a zeroed one. */
void probe_remove(struct probe *probe);

/* Removes the groups of runs that were killed. */
void probe_remove_stale(void);
