#include "sys/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "sys/files.h"

#define PREFIX PACKAGE_NAME "-work."
#define RANDOM_PART "XXXXXX"
#define ATTEMPTS 8

const char *workspace_parent(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	remove(path);
	return 0;
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Opens and locks a directory that is ours alone, is in nobody's use, and still exists. */
static int claim(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0 ||
			status.st_uid != geteuid() || status.st_mode & 077 || !status.st_nlink))
		file_close(&fd);
	return fd;
}

static void remove_abandoned(void)
{
	DIR *parent = opendir(workspace_parent());
	const struct dirent *entry;

	if (!parent)
		return;
	while ((entry = readdir(parent))) {
		char path[PATH_MAX];
		int fd;

		if (!text_starts_with(text_of(entry->d_name), PREFIX) ||
		    strlen(entry->d_name) != strlen(PREFIX RANDOM_PART))
			continue;
		snprintf(path, sizeof(path), "%s/%s", workspace_parent(), entry->d_name);
		fd = claim(path);
		if (fd >= 0)
			remove_tree(path);
		file_close(&fd);
	}
	closedir(parent);
}

int workspace_create(struct workspace *workspace, struct error *error)
{
	remove_abandoned();

	/* Another start may take the new directory for abandoned before we have locked it. */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		errno = ENAMETOOLONG;
		if (snprintf(workspace->path, sizeof(workspace->path), "%s/" PREFIX RANDOM_PART,
			     workspace_parent()) >= (int)sizeof(workspace->path) ||
		    !mkdtemp(workspace->path))
			break;
		workspace->fd = claim(workspace->path);
		if (workspace->fd >= 0)
			return 0;
		rmdir(workspace->path);
	}
	workspace->path[0] = '\0';
	error_errno(error, "cannot make a temporary directory in %s", workspace_parent());
	return error_advise(error, "set TMPDIR to a writable directory");
}

bool workspace_is_gone(const struct workspace *workspace)
{
	struct stat status;

	return !workspace->path[0] || (fstat(workspace->fd, &status) == 0 && !status.st_nlink);
}

void workspace_remove(struct workspace *workspace)
{
	if (!workspace->path[0])
		return;

	/* If it is gone, whatever now has its name is someone else's. */
	if (!workspace_is_gone(workspace))
		remove_tree(workspace->path);
	file_close(&workspace->fd);
	workspace->path[0] = '\0';
}

int unnamed_file_failure(const char *beside, struct error *error)
{
	if (beside)
		return error_errno(error, "cannot write a copy beside %s", beside);
	error_errno(error, "cannot copy the recording to %s", workspace_parent());
	return error_advise(error, "set TMPDIR to a directory with room for it");
}

int unnamed_file_create(struct unnamed_file *file, const char *beside, struct error *error)
{
	char *path = beside ? memory_format("%s.XXXXXX", beside) :
			      memory_format("%s/" PACKAGE_NAME ".XXXXXX", workspace_parent());
	int fd = mkstemp(path), result = fd < 0 ? unnamed_file_failure(beside, error) : 0;

	if (fd >= 0) {
		unlink(path);
		file->fd = fd;
		snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", fd);
	}
	free(path);
	return result;
}

void unnamed_file_close(struct unnamed_file *file)
{
	if (file->path[0])
		close(file->fd);
	*file = (struct unnamed_file){ 0 };
}
