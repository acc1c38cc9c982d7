#include "perf/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "sys/files.h"

#define FORMAT_LIMIT_BYTES ((size_t)1 << 20)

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

/* The path of the format file of the first tracepoint that matches, or NULL. */
static char *find_format(const char *event)
{
	struct text name = text_of(event);
	struct text group = text_cut(&name, ':');
	char pattern[PATH_MAX];
	struct error ignored;
	const char *root = tracefs_find(&ignored);
	glob_t found;
	char *path;

	if (!root || !group.length || !name.length || strchr(event, '/'))
		return NULL;
	snprintf(pattern, sizeof(pattern), "%s/events/%.*s/%.*s/format", root, TEXT_ARGS(group),
		 TEXT_ARGS(name));
	if (glob(pattern, 0, NULL, &found) != 0)
		return NULL;
	path = text_duplicate(text_of(found.gl_pathv[0]));
	globfree(&found);
	return path;
}

bool tracefs_has_event(const char *event)
{
	char *path = find_format(event);
	bool found = path;

	free(path);
	return found;
}

void tracefs_format(const char *event, struct buffer *format)
{
	char *path = find_format(event);
	struct error ignored;

	if (path)
		file_load(path, FORMAT_LIMIT_BYTES, format, &ignored);
	free(path);
}

/* "field:char comm[16];	offset:8;	size:16;	signed:0;" */
void tracefs_fields(const char *event, struct buffer *names)
{
	struct buffer format = { 0 };

	tracefs_format(event, &format);
	for (struct text rest = buffer_text(&format); rest.length;) {
		struct text line = text_trim(text_cut(&rest, '\n'));
		struct text declaration = text_cut(&line, ';');
		struct text name = TEXT("");

		if (!text_skip(&declaration, "field:"))
			continue;
		while (declaration.length)
			name = text_word(&declaration);
		buffer_append(names, text_cut(&name, '['));
		buffer_append_byte(names, ' ');
	}
	buffer_free(&format);
}
