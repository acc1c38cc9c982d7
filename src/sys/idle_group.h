/*
 * SCHED_IDLE counts only among the tasks of one cgroup or autogroup. This makes a process yield to
 * the other groups too: in a cgroup at the top of the hierarchy, which every poor-perf shares, or
 * else in its own autogroup. Moving a process can wait for RCU.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * cgroup is ours. False if the cgroup cannot be made, or if leaving ours would escape one of its
 * limits; a process must then be started in a session of its own.
 */
bool idle_group_open(const char *cgroup);

/* With yields, adds the process. Otherwise gives its group a normal weight, until the next call. */
void idle_group_set(pid_t pid, bool yields);

void idle_group_close(void);
