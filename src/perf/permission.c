#include "perf/permission.h"

#include <errno.h>

#include "perf/trial.h"
#include "sys/priority.h"

/* Asked beforehand: perf record falls back to user mode by itself, and perf 7 drops events. */
bool permission_denies_kernel(const char *perf)
{
	struct error error;

	return !priority_has_capability(CAP_PERFMON) && !priority_has_capability(CAP_SYS_ADMIN) &&
	       trial_event(perf, "cpu-clock:k", &error) < 0 && error.number == EACCES;
}
