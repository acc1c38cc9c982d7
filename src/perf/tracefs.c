#include "perf/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/files.h"
#include "ui/log.h"

#define FORMAT_LIMIT_BYTES ((size_t)1 << 20)
#define USUAL_PATH "/sys/kernel/tracing"
#define DEBUGFS_PATH "/sys/kernel/debug/tracing"

/* From linux/mount.h, which older C libraries cannot include beside sys/mount.h. */
enum { CLOSE_ON_EXEC = 1, CREATE_SUPERBLOCK = 6 };

static const char *root = USUAL_PATH;
static int detached_fd;

/* Makes path the root, if we can read the tracepoints there. */
static bool use(const char *path)
{
	static char found[PATH_MAX];
	char events[PATH_MAX + sizeof("/events")];

	snprintf(events, sizeof(events), "%s/events", path);
	if (faccessat(AT_FDCWD, events, R_OK, AT_EACCESS) < 0)
		return false;
	if (path != root) {
		text_copy(text_of(path), found, sizeof(found));
		root = found;
	}
	return true;
}

static bool use_existing_mount(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	bool found = false;

	if (!mounts)
		return false;
	for (const struct mntent *mount; !found && (mount = getmntent(mounts));)
		found = !strcmp(mount->mnt_type, "tracefs") && use(mount->mnt_dir);
	endmntent(mounts);
	return found;
}

/* A mount that is in no directory, and goes with its last descriptor. Since Linux 5.2. */
static bool use_detached_mount(void)
{
#ifdef SYS_fsopen
	int context = (int)syscall(SYS_fsopen, "tracefs", CLOSE_ON_EXEC);
	char path[32];
	int fd = -1;

	if (context >= 0 && syscall(SYS_fsconfig, context, CREATE_SUPERBLOCK, NULL, NULL, 0) == 0)
		fd = (int)syscall(SYS_fsmount, context, CLOSE_ON_EXEC, 0);
	file_close(&context);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (use(path)) {
		detached_fd = fd;
		return true;
	}
	file_close(&fd);
#endif
	return false;
}

const char *tracefs_find(struct error *error)
{
	int failure;

	if (use(root) || use_existing_mount() || use_detached_mount())
		return root;
	failure = mount("tracefs", USUAL_PATH, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "") ?
			  errno :
			  0;

	/* debugfs mounts it for whoever looks. */
	if (use(USUAL_PATH) || use(DEBUGFS_PATH)) {
		log_info("tracefs is now mounted on %s, and stays there", root);
		return root;
	}
	if (!failure)
		umount(USUAL_PATH);
	errno = failure ?: EACCES;
	if (errno == ENOENT || errno == ENODEV)
		error_set(error, "this kernel has no tracepoints; it needs CONFIG_EVENT_TRACING");
	else if (geteuid() != 0)
		error_set(error,
			  "no permission to read tracepoints in " USUAL_PATH "; run as root");
	else
		error_errno(error, "cannot mount tracefs on " USUAL_PATH);
	return NULL;
}

const char *tracefs_for_child(int *fd)
{
	*fd = detached_fd;
	return root;
}

/* The path of the format file of the first tracepoint that matches, or NULL. */
static char *find_format(const char *event)
{
	struct text name = text_of(event);
	struct text group = text_cut(&name, ':');
	char pattern[2 * PATH_MAX];
	struct error ignored;
	glob_t found;
	char *path;

	if (!tracefs_find(&ignored) || !group.length || !name.length || strchr(event, '/'))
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
