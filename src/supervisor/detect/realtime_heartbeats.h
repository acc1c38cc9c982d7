/*
 * --priority: SCHED_FIFO heartbeats, in a process of their own whose memory is locked, so that the
 * supervisor's forks and faults never reach them. A beat only sets its timers and sleeps. Those
 * that are late wait in shared memory for the session loop. Zeroed, there are none.
 */
#pragma once

#include "supervisor/detect/trigger.h"
#include "supervisor/service/metrics.h"
#include "supervisor/settings.h"
#include "sys/child.h"

struct realtime_heartbeats {
	struct child process;
	struct beating *shared;
	size_t count;
};

/* Forks, so call it before any thread starts. They do not beat until they are released. */
int realtime_heartbeats_start(struct realtime_heartbeats *heartbeats,
			      const struct settings *settings, struct metrics *metrics,
			      struct error *error);
void realtime_heartbeats_release(const struct realtime_heartbeats *heartbeats);

/* The next late beat of the heartbeat with that index. False if there is none. */
bool realtime_heartbeats_next(const struct realtime_heartbeats *heartbeats, size_t index,
			      struct trigger *trigger);

/* Takes its count of late beats that found no room, each shorter than one that did. */
int64_t realtime_heartbeats_take_dropped(const struct realtime_heartbeats *heartbeats,
					 size_t index);
