#include "sys/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHUNK_BYTES ((size_t)64 * 1024)

void file_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

ssize_t file_read_some(int fd, char *bytes, size_t size)
{
	ssize_t got;

	while ((got = read(fd, bytes, size)) < 0 && (errno == EINTR || errno == EAGAIN))
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
	return got;
}

int file_write_all(int fd, struct text data)
{
	while (data.length) {
		ssize_t written = write(fd, data.bytes, data.length);

		if (written >= 0)
			data = text_from(data, (size_t)written);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

struct text file_peek(char *array, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	ssize_t got = 0;
	size_t used = 0;
	int fd;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	while (fd >= 0 && used + 1 < size && (got = read(fd, array + used, size - used - 1)) > 0)
		used += (size_t)got;
	array[used] = '\0';
	if (fd < 0 || got < 0)
		array = NULL;
	file_close(&fd);
	return (struct text){ array, array ? used : 0 };
}

bool file_read_int(const char *path, int64_t *value)
{
	char number[32];

	return text_to_int64(text_trim(file_peek(number, sizeof(number), "%s", path)), value);
}

int file_load(const char *path, size_t limit_bytes, struct buffer *contents, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t start = contents->length;
	ssize_t got = -1;

	while (fd >= 0 && contents->length - start <= limit_bytes &&
	       (got = read(fd, buffer_reserve(contents, CHUNK_BYTES), CHUNK_BYTES)) > 0)
		contents->length += (size_t)got;
	file_close(&fd);
	if (got < 0)
		return error_errno(error, "cannot read %s", path);
	if (got > 0)
		return error_set(error, "%s is larger than the limit of %zu bytes", path,
				 limit_bytes);
	return 0;
}

int file_map(const char *path, struct text *bytes, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const void *start = MAP_FAILED;
	struct stat status;

	*bytes = TEXT("");
	if (fd >= 0 && fstat(fd, &status) == 0)
		start = status.st_size ?
				mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) :
				"";
	file_close(&fd);
	if (start == MAP_FAILED)
		return error_errno(error, "cannot read %s", path);
	*bytes = (struct text){ start, (size_t)status.st_size };
	return 0;
}

void file_unmap(struct text *bytes)
{
	if (bytes->length)
		munmap((void *)bytes->bytes, bytes->length);
	*bytes = TEXT("");
}

bool file_is_foreign(const struct stat *status)
{
	return status->st_uid != geteuid() && status->st_uid != 0;
}

bool file_in_shared_directory(const char *path)
{
	struct text name = text_basename(text_of(path));
	char directory[PATH_MAX];
	struct stat status;

	snprintf(directory, sizeof(directory), "%.*s.", (int)(name.bytes - path), path);
	return stat(directory, &status) < 0 || status.st_mode & S_IWOTH;
}

/* /dev/stdout and the /dev/fd/N of a shell's >(...) are links that nobody can plant. */
static bool is_descriptor_link(const char *path)
{
	struct text name = text_of(path);

	return text_is(name, "/dev/stdout") || text_is(name, "/dev/stderr") ||
	       text_starts_with(name, "/dev/fd/") || text_starts_with(name, "/proc/self/fd/");
}

static int refuse_planted(int fd, const char *path, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_errno(error, "cannot examine %s", path);
	if (S_ISREG(status.st_mode) && status.st_nlink > 1 && file_in_shared_directory(path))
		return error_set(error, "will not write %s: it is a hard link to another file",
				 path);
	if (file_is_foreign(&status) && file_in_shared_directory(path))
		return error_set(error, "will not write %s: it belongs to user %u", path,
				 status.st_uid);
	return 0;
}

int file_open_output(const char *path, int flags, mode_t mode, struct error *error)
{
	struct stat status;
	bool trusted = is_descriptor_link(path);
	int access = flags & O_RDWR ? 0 : O_WRONLY;
	int fd = open(path,
		      (flags & ~O_TRUNC) | access | O_CREAT | O_CLOEXEC | O_NOCTTY |
			      (trusted ? 0 : O_NOFOLLOW),
		      mode);

	if (fd < 0 && errno == ELOOP)
		return error_set(error, "will not write %s: it is a symbolic link; %s", path,
				 "remove it, or name the file itself");
	if (fd < 0)
		return error_errno(error, "cannot write %s", path);
	if (!trusted && refuse_planted(fd, path, error) < 0) {
		file_close(&fd);
		return error_advise(error, "remove it, or choose another path");
	}
	/* Truncate only after those checks, and only if needed: it makes ext4 flush at close. */
	if (flags & O_TRUNC && fstat(fd, &status) == 0 && status.st_size && ftruncate(fd, 0) < 0) {
		file_close(&fd);
		return error_errno(error, "cannot empty %s", path);
	}
	return fd;
}

FILE *file_create(const char *path, struct error *error)
{
	FILE *stream;
	int fd;

	if (!path || !strcmp(path, "-"))
		return stdout;
	fd = file_open_output(path, O_TRUNC, FILE_PRIVATE, error);
	if (fd < 0)
		return NULL;
	stream = fdopen(fd, "w");
	if (!stream)
		memory_exhausted();
	return stream;
}

int file_finish(FILE *stream, const char *path, struct error *error)
{
	const char *name = stream == stdout ? "standard output" : path;
	bool failed = fflush(stream) != 0 || ferror(stream);

	if (stream != stdout && fclose(stream) != 0)
		failed = true;
	return failed ? error_errno(error, "cannot write %s", name) : 0;
}

int file_replace(const char *path, const char *draft, mode_t mode,
		 int (*print)(const void *context, FILE *out, struct error *error),
		 const void *context, struct error *error)
{
	struct error later;
	int fd, result;
	FILE *out;

	unlink(draft);
	fd = file_open_output(draft, O_EXCL, mode, error);
	if (fd < 0)
		return -1;
	fchmod(fd, mode);
	out = fdopen(fd, "w");
	if (!out) {
		file_close(&fd);
		return error_errno(error, "cannot write %s", draft);
	}
	result = print(context, out, error);
	if (file_finish(out, draft, result < 0 ? &later : error) == 0 && result == 0) {
		if (rename(draft, path) == 0)
			return 0;
		error_errno(error, "cannot replace %s", path);
	}
	unlink(draft);
	return -1;
}

int file_copy(int from_fd, int to_fd)
{
	char chunk[CHUNK_BYTES];
	ssize_t got;

	while ((got = read(from_fd, chunk, sizeof(chunk))) > 0)
		if (file_write_all(to_fd, (struct text){ chunk, (size_t)got }) < 0)
			return -1;
	return got < 0 ? -1 : 0;
}
