#include "perf/names/finder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "sys/clock.h"
#include "sys/files.h"

/* A file that a process has mapped, or that is held open, keeps its inode to itself. */
enum reach { BY_PATH, BY_PROCESS };

/* These give a mapping another device, and other high bits of the inode, than they give stat(). */
static bool is_layered(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && ((uint32_t)system.f_type == OVERLAYFS_SUPER_MAGIC ||
					     (uint32_t)system.f_type == BTRFS_SUPER_MAGIC);
}

static bool has_inode(const struct mapping_head *head, int fd, const struct stat *status)
{
	if (!head->inode ||
	    (head->inode == status->st_ino && makedev(head->major, head->minor) == status->st_dev))
		return true;
	return (uint32_t)head->inode == (uint32_t)status->st_ino && is_layered(fd);
}

/*
 * A file that is built again often gets the inode of the one that was removed, but never its ctime.
 * A time that is yet to come is from another clock, as on a board without a battery.
 */
static bool is_that_file(struct file_search *search, enum reach reach)
{
	const struct recorded_mapping *mapping = search->mapping;
	struct timespec changed;
	struct stat status;

	search->changed_ns = INT64_MIN;
	if (mapping->id.string[0])
		return elf_image_is(&search->image, &mapping->id);
	if (fstat(search->fd, &status) < 0 || !has_inode(&mapping->head, search->fd, &status))
		return false;
	changed = reach == BY_PROCESS ? status.st_mtim : status.st_ctim;
	if (clock_ns_of(changed) <= clock_wall_ns())
		search->changed_ns = recording_time_ns(search->facts, changed);
	return search->changed_ns <= mapping->time_ns;
}

/* On failure errno says what was there. */
static bool try_file(struct file_search *search, const char *root, const char *path,
		     enum reach reach)
{
	search->fd = elf_files_open(root, path, &search->image);
	if (search->fd < 0 || is_that_file(search, reach))
		return search->fd >= 0;
	elf_image_unmap(&search->image);
	file_close(&search->fd);
	errno = ESTALE;
	return false;
}

static bool try_process(struct file_search *search)
{
	const struct mapping_head *head = &search->mapping->head;
	char path[PATH_MAX];

	/* Without either, any file of the process would pass. */
	if (!head->inode && !search->mapping->id.string[0])
		return false;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, head->pid,
		 head->start, head->start + head->length);
	if (try_file(search, NULL, path, BY_PROCESS))
		return true;
	snprintf(path, sizeof(path), "/proc/%d/exe", head->pid);
	if (try_file(search, NULL, path, BY_PROCESS))
		return true;
	snprintf(path, sizeof(path), "/proc/%d/root", head->pid);
	return try_file(search, path, search->path, BY_PATH);
}

/* Each may be a program or a root. */
static bool try_held_files(struct file_search *search)
{
	char path[PATH_MAX];
	bool found = false;
	DIR *directory;

	snprintf(path, sizeof(path), "/proc/%d/fd", search->holder);
	directory = search->holder ? opendir(path) : NULL;
	for (struct dirent *entry; directory && !found && (entry = readdir(directory));) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", search->holder, entry->d_name);
		found = entry->d_name[0] != '.' && (try_file(search, NULL, path, BY_PROCESS) ||
						    try_file(search, path, search->path, BY_PATH));
	}
	if (directory)
		closedir(directory);
	return found;
}

static enum build_problem problem_of(const struct file_search *search, int failure)
{
	if (!search->facts->same_host)
		return BUILD_FOREIGN;
	if (failure == ESTALE)
		return BUILD_REPLACED;
	if (failure != ENOENT)
		return BUILD_UNREADABLE;
	return text_ends_with(text_of(search->path), DELETED_SUFFIX) ? BUILD_REPLACED : BUILD_GONE;
}

bool finder_find(struct file_search *search)
{
	const struct recording_facts *facts = search->facts;
	const struct build_id *id = &search->mapping->id;
	int failure;

	if ((facts->same_host || id->string[0]) && try_file(search, NULL, search->path, BY_PATH))
		return true;
	failure = errno;
	if (facts->same_boot && (try_process(search) || try_held_files(search)))
		return true;
	search->problem = problem_of(search, failure);
	search->changed_ns = INT64_MIN;
	search->fd = id->string[0] ?
			     elf_files_find(search->places, search->path, id, &search->image) :
			     -1;
	return search->fd >= 0;
}

/* perf links each file into its cache, which changes the ctime and nothing else. */
static bool was_replaced_while_recording(const struct recording_facts *facts,
					 const struct recorded_mapping *mapping, const char *path)
{
	const struct mapping_head *head = &mapping->head;
	struct stat status;
	int64_t changed_ns;

	if (!facts->same_host || stat(path, &status) < 0 ||
	    status.st_dev != makedev(head->major, head->minor))
		return false;
	changed_ns =
		recording_time_ns(facts, status.st_nlink > 1 ? status.st_mtim : status.st_ctim);
	return changed_ns <= facts->last_ns &&
	       (changed_ns > mapping->time_ns || status.st_ino != head->inode);
}

/* perf read the ids when it ended, from whichever files had those paths by then. */
struct build_id finder_recorded_id(const struct recording_facts *facts,
				   const struct recorded_mapping *mapping, const char *path)
{
	if (mapping->id.string[0] || !facts->ids.count ||
	    was_replaced_while_recording(facts, mapping, path))
		return mapping->id;
	return recording_listed_id(facts, mapping->path);
}
