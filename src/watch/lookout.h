/*
 * Watches the heartbeats: puts them through their detectors, gathers the evidence when a stall
 * begins, and files it with the desk. Zeroed, it watches nothing.
 */
#pragma once

#include "watch/alibi.h"
#include "watch/desk.h"
#include "watch/heartbeat.h"

struct lookout {
	struct desk *desk;
	struct placement *placement;
	struct rhythm rhythm;
	struct post *posts; /* never freed: the heartbeats use them until exit */
	size_t post_count;
	int news_fds[2];
	struct gauges gauges;
	struct absence absence; /* kept up by the supervisor */
	cpu_set_t present;	/* the watched CPUs that are online and in our cpuset */
};

/* The first two fields must be set. */
int lookout_start(struct lookout *lookout, struct metrics *metrics, struct error *error);

void lookout_tend(struct lookout *lookout, struct wakeups *wakeups);
