#include "run/results.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "sys/files.h"

#define DIRECTORY_PRIVATE 0700
#define PLAIN_NAME_BYTES 64
#define MAX_RUNS_PER_SECOND 1000

struct path results_plain_name(struct text text)
{
	struct path name = { 0 };

	for (size_t i = 0; i < text.length && i < PLAIN_NAME_BYTES; i++) {
		char byte = text.bytes[i];

		if (!isalnum((unsigned char)byte) && !(i && byte && strchr(".-+", byte)))
			byte = '_';
		name.string[i] = byte;
	}
	return name;
}

struct path results_path(const struct results *results, const char *format, ...)
{
	struct path path;
	size_t used = (size_t)snprintf(path.string, sizeof(path.string), "%s/", results->directory);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path.string + used, sizeof(path.string) - used, format, arguments);
	va_end(arguments);
	return path;
}

int results_name(struct results *results, const char *output, struct text command,
		 struct error *error)
{
	struct utsname machine = { 0 };
	time_t now = time(NULL);
	struct text given = text_of(output);
	struct tm local;
	char date[32];

	*results = (struct results){ .named_by_user = output != NULL };
	while (given.length > 1 && text_ends_with(given, "/"))
		given.length--;
	if (output && (!given.length || given.length >= sizeof(results->directory)))
		return error_usage(error, "--output: give a directory's name, of at most %zu bytes",
				   sizeof(results->directory) - 1);
	if (output) {
		text_copy(given, results->directory, sizeof(results->directory));
		return 0;
	}
	uname(&machine);
	strftime(date, sizeof(date), "%Y_%m_%d_%H_%M_%S", localtime_r(&now, &local));
	snprintf(results->directory, sizeof(results->directory), RESULTS_PARENT "/%s_%.*s_%.*s",
		 date, PLAIN_NAME_BYTES, results_plain_name(text_of(machine.nodename)).string,
		 PLAIN_NAME_BYTES, results_plain_name(text_basename(command)).string);
	return 0;
}

/* We may be root, and a directory's owner could swap its entries while we write there. */
static int refuse_foreign(const char *path, struct error *error)
{
	struct stat status;

	if (lstat(path, &status) == 0 && file_is_foreign(&status))
		return error_set(error, "will not write in %s: it belongs to user %u; %s", path,
				 status.st_uid, "name a new directory with --output");
	return 0;
}

static int make_parents(struct results *results, struct error *error)
{
	char path[sizeof(results->directory)];
	struct stat here;

	strcpy(path, results->directory); /* NOLINT: the arrays are of one size */
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		results->made_parent = mkdir(path, ACCESSPERMS) == 0;
		if (!results->made_parent && errno != EEXIST)
			return error_errno(error, "cannot make %s", path);
		*slash = '/';
	}
	if (!results->named_by_user && stat(".", &here) == 0 && here.st_mode & S_IWOTH)
		return refuse_foreign(RESULTS_PARENT, error);
	return 0;
}

static bool is_empty_directory(const char *path)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;

	if (!directory)
		return false;
	do
		entry = readdir(directory);
	while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	closedir(directory);
	return !entry;
}

int results_create(struct results *results, struct error *error)
{
	char *path = results->directory;
	size_t length = strlen(path);

	if (make_parents(results, error) < 0)
		return error_advise(error, "name another directory with --output");
	for (int number = 2; mkdir(path, DIRECTORY_PRIVATE) < 0; number++) {
		if (errno != EEXIST || number > MAX_RUNS_PER_SECOND) {
			error_errno(error, "cannot make %s", path);
			return error_advise(error, "name another directory with --output");
		}
		if (results->named_by_user && is_empty_directory(path))
			return refuse_foreign(path, error);
		if (results->named_by_user)
			return error_set(error, "will not overwrite %s; %s", path,
					 "give --output a new or empty directory");
		snprintf(path + length, sizeof(results->directory) - length, "_%d", number);
	}
	results->made = true;
	return 0;
}

int results_make_directory(const struct results *results, const char *name, struct error *error)
{
	struct path path = results_path(results, "%s", name);

	if (mkdir(path.string, DIRECTORY_PRIVATE) < 0)
		return error_errno(error, "cannot make %s", path.string);
	return 0;
}

FILE *results_open(const struct path *path, struct error *error)
{
	int fd = file_open_output(path->string, O_EXCL, FILE_PRIVATE, error);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");

	if (fd >= 0 && !stream)
		memory_exhausted();
	return stream;
}

void results_discard(const struct results *results)
{
	static const char *const names[] = { RESULTS_DATA, RESULTS_STDOUT, RESULTS_STDERR,
					     RESULTS_LOGS };
	struct path directory = results_path(results, "%s", "");

	for (size_t i = 0; i < COUNT_OF(names); i++)
		remove(results_path(results, "%s", names[i]).string);
	if (results->made)
		rmdir(results->directory);
	if (results->made_parent)
		rmdir(dirname(directory.string));
}
