/*
 * Readiness and keep-alive messages for systemd, as sd_notify(3) defines them. Outside a service
 * they go nowhere.
 */
#pragma once

#include "sys/wakeups.h"

struct systemd {
	char socket_path[128];
	int64_t interval_ns;
	int64_t next_ns;
};

/* Takes systemd's variables out of the environment, so that no child speaks for us. */
void systemd_init(struct systemd *systemd);

/* "READY=1", "STOPPING=1" */
void systemd_tell(const struct systemd *systemd, const char *state);
void systemd_poll(struct systemd *systemd, struct wakeups *wakeups);
