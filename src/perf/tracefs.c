#include "perf/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#include "sys/memory.h"
#include "sys/text.h"

static const char *const mount_points[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

const char *tracefs_find(struct error *error)
{
	char events[64];

	for (size_t i = 0; i < COUNT_OF(mount_points); i++) {
		snprintf(events, sizeof(events), "%s/events", mount_points[i]);
		if (faccessat(AT_FDCWD, events, R_OK, AT_EACCESS) == 0)
			return mount_points[i];
	}
	if (mount("tracefs", mount_points[0], "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "") == 0)
		return mount_points[0];
	if (errno == ENOENT || errno == ENODEV)
		error_set(error, "this kernel has no tracepoints; it needs CONFIG_EVENT_TRACING");
	else if (geteuid() != 0)
		error_set(error, "no permission to read tracepoints in %s; run as root",
			  mount_points[0]);
	else
		error_errno(error, "cannot mount tracefs on %s", mount_points[0]);
	return NULL;
}

bool tracefs_has_event(const char *event)
{
	struct text name = text_of(event);
	struct text group = text_cut(&name, ':');
	char pattern[PATH_MAX];
	struct error ignored;
	const char *root = tracefs_find(&ignored);
	glob_t found;

	if (!root || !group.length || !name.length || strchr(event, '/'))
		return false;
	snprintf(pattern, sizeof(pattern), "%s/events/%.*s/%.*s/id", root, TEXT_ARGS(group),
		 TEXT_ARGS(name));
	if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
		return false;
	globfree(&found);
	return true;
}
