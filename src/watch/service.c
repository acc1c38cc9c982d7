#include "watch/service.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/local_socket.h"

void service_init(struct service *service)
{
	int64_t limit_us;

	*service = (struct service){ .next_ns = NEVER_NS };
	text_copy(text_of(getenv("NOTIFY_SOCKET")), service->socket_path,
		  sizeof(service->socket_path));
	if (text_to_int64(text_of(getenv("WATCHDOG_USEC")), &limit_us) && limit_us > 0) {
		service->interval_ns = MIN(limit_us, HOUR_NS / MICROSECOND_NS) * MICROSECOND_NS / 3;
		service->next_ns = 0;
	}
	unsetenv("NOTIFY_SOCKET");
	unsetenv("WATCHDOG_USEC");
	unsetenv("WATCHDOG_PID");
}

void service_tell(const struct service *service, const char *state)
{
	if (service->socket_path[0])
		local_socket_send(service->socket_path, text_of(state));
}

void service_tend(struct service *service, struct wakeups *wakeups)
{
	if (clock_now_ns() >= service->next_ns) {
		service_tell(service, "WATCHDOG=1");
		service->next_ns = clock_now_ns() + service->interval_ns;
	}
	wakeups_at(wakeups, service->next_ns);
}
