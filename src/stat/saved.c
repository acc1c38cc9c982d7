#include "stat/saved.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "input/decode.h"
#include "sys/clock.h"
#include "sys/files.h"

struct saved {
	struct series *series;
	const char *name;
	int fd;
};

/* The input may be a pipe from a running perf, so print what is complete before blocking. */
static ssize_t read_more(void *context, char *bytes, size_t size, struct error *error)
{
	const struct saved *saved = context;
	int64_t timeout_ns = series_timeout_ns(saved->series);
	ssize_t got;

	if (timeout_ns >= 0 && !poll(&(struct pollfd){ .fd = saved->fd, .events = POLLIN }, 1,
				     (int)(timeout_ns / MILLISECOND_NS)))
		series_close_interval(saved->series);
	fflush(NULL);
	got = file_read_some(saved->fd, bytes, size);
	return got < 0 ? error_errno(error, "cannot read %s", saved->name) : got;
}

static int feed(struct series *series, struct lines *input, struct error *error)
{
	if (decode_input(input, &gzip_codec, error) < 0 || lines_want(input, 1, error) < 0)
		return -1;
	while (lines_unread(input).length) {
		if (series_feed(series, lines_unread(input), error) < 0)
			return error_prefix(error, "%s", input->name);
		input->taken = input->window.length;
		if (lines_want(input, 1, error) < 0)
			return -1;
	}
	return series_end(series, error) < 0 ? error_prefix(error, "%s", input->name) : 0;
}

int saved_read(struct series *series, const char *path, struct error *error)
{
	bool standard = !strcmp(path, "-");
	struct saved saved = { series, standard ? "standard input" : path,
			       standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC) };
	struct lines input;
	int result;

	if (saved.fd < 0)
		return error_errno(error, "cannot open %s", path);
	lines_init(&input, saved.name, (struct stream){ .read = read_more, .context = &saved });
	result = feed(series, &input, error);
	lines_free(&input);
	if (!standard)
		file_close(&saved.fd);
	return result;
}
