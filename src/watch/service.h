/*
 * Readiness and keep-alive messages for systemd, as sd_notify(3) defines them. Outside a service
 * they go nowhere.
 */
#pragma once

#include "sys/wakeups.h"

struct service {
	char socket_path[128];
	int64_t interval_ns;
	int64_t next_ns;
};

/* Takes systemd's variables out of the environment, so that no child speaks for us. */
void service_init(struct service *service);

/* "READY=1", "STOPPING=1" */
void service_tell(const struct service *service, const char *state);
void service_tend(struct service *service, struct wakeups *wakeups);
