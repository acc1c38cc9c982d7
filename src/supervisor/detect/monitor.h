/*
 * Puts each CPU's heartbeat through its detector, and queues what they find as notices. Once
 * started it allocates nothing and makes no system call, so it can run in the real-time loop.
 */
#pragma once

#include "supervisor/detect/heartbeat.h"
#include "supervisor/service/metrics.h"
#include "supervisor/settings.h"
#include "sys/cpus.h"

struct monitor {
	struct link *link;
	struct timing timing;
	struct watched_cpu *cpus; /* never freed: the heartbeats use them until exit */
	size_t cpu_count;
	int64_t overslept_ns; /* kept up by the loop */
	bool urgent;	      /* a notice cannot wait; the loop clears this */
};

/* Starts the heartbeats, unless they are to be real-time. */
int monitor_start(struct monitor *monitor, struct link *link, const struct settings *settings,
		  struct metrics *metrics, struct error *error);

/* Returns when to poll again. */
int64_t monitor_poll(struct monitor *monitor, int64_t now_ns);

/* Whether each of the CPUs is in a stall now. */
bool monitor_all_stalled(const struct monitor *monitor, const cpu_set_t *cpus);
