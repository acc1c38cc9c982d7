/*
 * Watches the heartbeats: puts them through their detectors, gathers the evidence when a stall
 * begins, and files it with the desk. Zeroed, it watches nothing.
 */
#pragma once

#include "watch/detect/heartbeat.h"
#include "watch/detect/self_check.h"
#include "watch/record/admission.h"

struct monitor {
	struct admission *admission;
	struct placement *placement;
	struct rhythm rhythm;
	struct post *posts; /* never freed: the heartbeats use them until exit */
	size_t post_count;
	int news_fds[2];
	struct cpustat cpustat;
	struct absence absence; /* kept up by the supervisor */
	cpu_set_t present;	/* the watched CPUs that are online and in our cpuset */
};

/* The first two fields must be set. */
int monitor_start(struct monitor *monitor, struct metrics *metrics, struct error *error);

void monitor_tend(struct monitor *monitor, struct wakeups *wakeups);
