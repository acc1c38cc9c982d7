#include "supervisor/record/room.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "sys/clock.h"
#include "ui/log.h"

#define MIB (1 << 20)

/* For the names of the tasks. */
#define LEAST_MIB 8

/* A session has its samples there twice: as perf script reads them, and as rows. */
void room_check(const struct workspace *workspace, const struct settings *settings)
{
	int64_t length_ns =
		MIN(settings->duration_ns, HOUR_NS) + MIN(settings->history_ns, HOUR_NS);
	int needed_mib = LEAST_MIB;
	struct statvfs status;
	double free_mib;

	if (fstatvfs(workspace->fd, &status) < 0 || !status.f_blocks)
		return;
	if (CPU_COUNT(&settings->sampled))
		needed_mib +=
			(int)MIN(sampling_ring_bytes(&settings->sampling, length_ns) / (MIB / 2),
				 INT32_MAX / 2);
	free_mib = (double)status.f_bavail * (double)status.f_frsize / MIB;
	if (free_mib < needed_mib)
		log_warning(
			"%s has %.1f MiB free, and a session may need %d; free some, or set TMPDIR",
			workspace_parent(), free_mib, needed_mib);
}
