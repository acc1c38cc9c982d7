#include "supervisor/jobs/keep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/workspace.h"

/* In UTC, so that the names sort by age. */
#define NAME_FORMAT "poor-perf-%Y%m%dT%H%M%S"
#define NAME_PATTERN "poor-perf-[0-9]*T[0-9]*Z-[0-9]*.data"

int keep_prepare(const char *directory, struct error *error)
{
	struct stat status;

	if ((mkdir(directory, 0700) < 0 && errno != EEXIST) || lstat(directory, &status) < 0)
		return error_errno(error, "cannot make the directory %s", directory);
	if (file_is_foreign(&status) &&
	    (S_ISLNK(status.st_mode) || file_in_shared_directory(directory)))
		return error_set(error, "will not keep recordings in %s: it belongs to user %u",
				 directory, status.st_uid);
	errno = ENOTDIR;
	if (stat(directory, &status) < 0 || !S_ISDIR(status.st_mode) ||
	    faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) < 0)
		return error_errno(error, "cannot keep recordings in %s", directory);
	return 0;
}

static int is_ours(const struct dirent *entry)
{
	return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0;
}

/* The file just kept stays, whatever its size and even if the clock has stepped back. */
static void trim(const char *directory, const char *kept, int64_t limit_bytes)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_ours, alphasort);
	struct stat status;
	int64_t bytes = lstat(kept, &status) == 0 ? status.st_size : 0;

	if (count < 0)
		return;
	while (count--) {
		char *path = memory_format("%s/%s", directory, entries[count]->d_name);

		if (strcmp(path, kept) != 0 && lstat(path, &status) == 0 &&
		    (bytes += status.st_size) > limit_bytes)
			unlink(path);
		free(path);
		free(entries[count]);
	}
	free(entries);
}

static int copy(const char *from, const char *to, struct error *error)
{
	int from_fd = open(from, O_RDONLY | O_CLOEXEC);
	int to_fd = from_fd < 0 ? error_errno(error, "cannot read %s", from) :
				  file_open_output(to, O_EXCL, FILE_PRIVATE, error);
	int result = to_fd < 0 ? -1 : 0;

	if (result == 0 && file_copy(from_fd, to_fd) < 0) {
		result = error_errno(error, "cannot write %s", to);
		unlink(to);
	}
	file_close(&from_fd);
	file_close(&to_fd);
	return result;
}

int keep_recording(const struct settings *settings, const char *data_path, char kept[PATH_MAX],
		   struct error *error)
{
	char *fallback =
		memory_format("%s/" PACKAGE_NAME "-kept.%u", workspace_parent(), geteuid());
	const char *directory = settings->keep ?: fallback;
	struct timespec now = clock_timespec(clock_wall_ns());
	int result = keep_prepare(directory, error);
	struct tm calendar;
	char name[64];

	strftime(name, sizeof(name), NAME_FORMAT, gmtime_r(&now.tv_sec, &calendar));
	snprintf(kept, PATH_MAX, "%s/%s.%03ldZ-%d.data", directory, name, now.tv_nsec / 1000000,
		 getpid());

	/* A link needs no space, which may be what ran out. */
	if (result == 0 && link(data_path, kept) < 0)
		result = copy(data_path, kept, error);
	if (result == 0 && settings->keep_bytes)
		trim(directory, kept, settings->keep_bytes);
	free(fallback);
	return result;
}
