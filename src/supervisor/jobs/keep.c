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
#define NAME_PATTERN "poor-perf-[0-9]*T[0-9]*Z-[0-9]*.*"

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

int keep_name(const struct settings *settings, char name[KEPT_NAME_BYTES], struct error *error)
{
	char *fallback =
		memory_format("%s/" PACKAGE_NAME "-kept.%u", workspace_parent(), geteuid());
	const char *directory = settings->keep ?: fallback;
	struct timespec now = clock_timespec(clock_wall_ns());
	int result = keep_prepare(directory, error);
	struct tm calendar;
	char date[64];

	strftime(date, sizeof(date), NAME_FORMAT, gmtime_r(&now.tv_sec, &calendar));
	snprintf(name, KEPT_NAME_BYTES, "%s/%s.%03ldZ-%d", directory, date, now.tv_nsec / 1000000,
		 getpid());
	free(fallback);
	return result;
}

/* The size of a file, or of a capture's files. With removes, they go. No link is followed. */
static int64_t visit_entry(const char *path, bool removes)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *capture = fd < 0 ? NULL : fdopendir(fd);
	struct stat status;
	int64_t bytes = !capture && lstat(path, &status) == 0 ? status.st_size : 0;

	for (const struct dirent *entry; capture && (entry = readdir(capture));) {
		if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    S_ISDIR(status.st_mode))
			continue;
		bytes += status.st_size;
		if (removes)
			unlinkat(fd, entry->d_name, 0);
	}
	if (capture)
		closedir(capture);
	if (removes)
		remove(path);
	return bytes;
}

void keep_remove(const char *path)
{
	visit_entry(path, true);
}

static int is_ours(const struct dirent *entry)
{
	const struct text name = text_of(entry->d_name);

	return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0 &&
	       (text_ends_with(name, ".data") || text_ends_with(name, ".capture"));
}

/* An entry's name without its suffix, which follows the pid. */
static struct text recording_of(const struct dirent *entry)
{
	return text_between(entry->d_name, strchr(strstr(entry->d_name, "Z-"), '.'));
}

/* Visits the entries that belong to the recording, and returns their size. */
static int64_t visit_recording(const char *directory, struct dirent **entries, int count,
			       struct text recording, bool removes)
{
	int64_t bytes = 0;

	for (int i = 0; i < count; i++) {
		char *path;

		if (!text_equal(recording_of(entries[i]), recording))
			continue;
		path = memory_format("%s%s", directory, entries[i]->d_name);
		bytes += visit_entry(path, removes);
		free(path);
	}
	return bytes;
}

/* The recording just kept stays, whatever its size and even if the clock has stepped back. */
void keep_trim(const struct settings *settings, const char *name)
{
	const struct text newest = text_basename(text_of(name));
	char *directory = text_duplicate(text_between(name, newest.bytes));
	struct dirent **entries = NULL;
	int count = settings->keep_bytes ? scandir(directory, &entries, is_ours, alphasort) : 0;
	int64_t bytes = visit_recording(directory, entries, count, newest, false);

	for (int end = count, first; end > 0; end = first) {
		const struct text recording = recording_of(entries[end - 1]);

		for (first = end - 1;
		     first && text_equal(recording_of(entries[first - 1]), recording);)
			first--;
		if (text_equal(recording, newest))
			continue;
		bytes += visit_recording(directory, entries + first, end - first, recording, false);
		if (bytes > settings->keep_bytes)
			visit_recording(directory, entries + first, end - first, recording, true);
	}
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	free(directory);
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

static int copy_excerpt(const struct excerpt *excerpt, const char *to, struct error *error)
{
	int fd = file_open_output(to, O_EXCL, FILE_PRIVATE, error);
	int result = fd < 0 ? -1 : 0;

	if (result == 0 && excerpt_copy(excerpt, fd) < 0) {
		result = error_errno(error, "cannot write %s", to);
		unlink(to);
	}
	file_close(&fd);
	return result;
}

bool keep_is_possible(const struct job *job)
{
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		if (perf != JOB_TRACKER && job->file_counts[perf] > 0 &&
		    (job->is_streamed || access(job_data_path(job, perf, 0).string, F_OK) == 0))
			return true;
	return false;
}

int keep_perf_files(const struct job *job, const char *name, struct kept_paths *kept,
		    struct error *error)
{
	char path[PATH_MAX];

	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++) {
		for (int number = job->file_counts[perf]; number-- > 0;) {
			const struct job_path file = job_data_path(job, perf, number);

			snprintf(path, sizeof(path), "%s.%.30s", name,
				 kept->data[0] ? file.string + strlen(job->prefix) : "data");

			/* A link needs no space, which may be what ran out. */
			if (job->is_streamed ?
				    copy_excerpt(&job->excerpts[perf][number], path, error) < 0 :
				    link(file.string, path) < 0 &&
					    copy(file.string, path, error) < 0)
				return -1;
			if (!kept->data[0])
				memcpy(kept->data, path, sizeof(path));
		}
	}
	return 0;
}

void keep_advise(const struct kept_paths *kept, struct error *error)
{
	if (kept->capture[0])
		error_advise(error, "its capture is %s", kept->capture);
	if (kept->data[0])
		error_advise(error, "the recording is kept in %s", kept->data);
}
