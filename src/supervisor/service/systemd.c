#include "supervisor/service/systemd.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/local_socket.h"

void systemd_init(struct systemd *systemd)
{
	int64_t limit_us;

	*systemd = (struct systemd){ .next_ns = NEVER_NS };
	text_copy(text_of(getenv("NOTIFY_SOCKET")), systemd->socket_path,
		  sizeof(systemd->socket_path));
	if (text_to_int64(text_of(getenv("WATCHDOG_USEC")), &limit_us) && limit_us > 0) {
		systemd->interval_ns = MIN(limit_us, HOUR_NS / MICROSECOND_NS) * MICROSECOND_NS / 3;
		systemd->next_ns = 0;
	}
	unsetenv("NOTIFY_SOCKET");
	unsetenv("WATCHDOG_USEC");
	unsetenv("WATCHDOG_PID");
}

void systemd_tell(const struct systemd *systemd, const char *state)
{
	if (systemd->socket_path[0])
		local_socket_send(systemd->socket_path, text_of(state));
}

void systemd_poll(struct systemd *systemd, struct wakeups *wakeups)
{
	if (clock_now_ns() >= systemd->next_ns) {
		systemd_tell(systemd, "WATCHDOG=1");
		systemd->next_ns = clock_now_ns() + systemd->interval_ns;
	}
	wakeups_at(wakeups, systemd->next_ns);
}
