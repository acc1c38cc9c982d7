/*
 * Control groups: where perf looks for them, and which container one of them holds.
 */
#pragma once

#include <limits.h>
#include <sys/param.h>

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

/* The cgroup's cpu.weight, under root; 0 if that cannot be read. */
int cgroup_weight(struct text path, const char *root);

/* Empty above a cgroup at the top. */
static inline struct text cgroup_parent(struct text path)
{
	path.length -= MIN(text_basename(path).length + 1, path.length);
	return path;
}

/* Whether the path is that of the other cgroup, or lies below it. */
static inline bool cgroup_is_within(struct text path, struct text other)
{
	while (path.length > other.length)
		path = cgroup_parent(path);
	return text_equal(path, other);
}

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

/* The same, whether it has been reached or not. */
bool cgroup_nearest_limit(struct text path, const char *root, bool realtime,
			  struct cpu_limit *limit);

/* The mount point of the hierarchy that has the perf_event controller. */
int cgroup_mount_point(char path[PATH_MAX], struct error *error);

/* perf splits a name at commas, reads some characters as a pattern, and prints it unquoted. */
bool cgroup_suits_perf(const char *name);
