/*
 * Control groups: where perf looks for them, and which container one of them holds.
 */
#pragma once

#include <limits.h>

#include "sys/buffer.h"

/*
 * The part of a cgroup's path that identifies its container: the 64-digit id of Docker, Podman,
 * containerd or CRI-O, or the name that LXC or systemd gave it. Empty if there is none.
 * Allocates nothing and reads no file.
 */
struct text cgroup_container_id(struct text path);

/*
 * Appends the container's name, from its runtime's files under root ("" for this machine); failing
 * that, its short id. Appends nothing if the cgroup is not a container's.
 */
void cgroup_container_name(struct text path, const char *root, struct buffer *name);

/* The highest cpu.weight of the cgroup and those above it, under root; 0 if none can be read. */
int cgroup_highest_weight(struct text path, const char *root);

/* So much CPU time in each period. */
struct cpu_limit {
	struct text cgroup; /* the one that sets it: a start of the path that was asked about */
	int64_t quota_us;
	int64_t period_us;
};

/*
 * The nearest limit on the cgroup or above it, under root: a quota that has been reached at some
 * time, or the real-time budget. False if there is none.
 */
bool cgroup_cpu_limit(struct text path, const char *root, bool realtime, struct cpu_limit *limit);

/* The mount point of the hierarchy that has the perf_event controller. */
int cgroup_mount_point(char path[PATH_MAX], struct error *error);

/* perf splits a name at commas, reads some characters as a pattern, and prints it unquoted. */
bool cgroup_suits_perf(const char *name);
