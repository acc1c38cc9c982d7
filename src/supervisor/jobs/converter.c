#include "supervisor/jobs/converter.h"

#include <fcntl.h>
#include <unistd.h>

#include "sys/files.h"

#define SELF "/proc/self/exe"

/* Appends the way from BINDIR to PKGLIBEXECDIR, which holds also if the whole prefix is moved. */
static void append_way_to_libexec(struct buffer *path)
{
	const struct text from = TEXT(BINDIR "/"), to = TEXT(PKGLIBEXECDIR "/");
	size_t shared = text_common_length(from, to);

	while (shared && from.bytes[shared - 1] != '/')
		shared--;
	for (size_t i = shared; i < from.length; i++)
		if (from.bytes[i] == '/')
			buffer_append(path, TEXT("../"));
	buffer_append(path, text_from(to, shared));
}

/* If our program was copied to a shared directory, someone else may have put a file beside it. */
static bool is_converter(struct text directory, char path[PATH_MAX])
{
	struct stat converter, self;

	snprintf(path, PATH_MAX, "%.*s" CONVERTER_NAME, TEXT_ARGS(directory));
	return stat(path, &converter) == 0 &&
	       (!file_is_foreign(&converter) ||
		(stat(SELF, &self) == 0 && self.st_uid == converter.st_uid));
}

/* Beside us, as in the build directory; then relative to us; then where it was to be installed. */
int converter_find(char path[PATH_MAX], struct error *error)
{
	struct buffer directory = { 0 };
	ssize_t length = readlink(SELF, buffer_reserve(&directory, PATH_MAX), PATH_MAX);
	bool found = false;

	if (length > 0) {
		directory.length = (size_t)length;
		directory.length -= text_basename(buffer_text(&directory)).length;
		found = is_converter(buffer_text(&directory), path);
		append_way_to_libexec(&directory);
		found = found || is_converter(buffer_text(&directory), path);
	}
	buffer_free(&directory);
	if (found || is_converter(TEXT(PKGLIBEXECDIR "/"), path))
		return 0;
	return error_set(error,
			 "cannot find " CONVERTER_NAME ", beside this program or in " PKGLIBEXECDIR
			 "; install " PACKAGE_NAME " again, or copy both programs");
}

int converter_open(struct error *error)
{
	char path[PATH_MAX];
	int fd;

	if (converter_find(path, error) < 0)
		return -1;
	fd = access(path, X_OK) == 0 ? open(path, O_PATH | O_CLOEXEC) : -1;
	return fd < 0 ? error_errno(error, "cannot run %s", path) : fd;
}
