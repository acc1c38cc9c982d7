#include "input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "explain/replay.h"
#include "input/decode.h"
#include "input/kind.h"
#include "input/trace/import.h"
#include "input/trace/trace_data.h"
#include "input/trace/trace_text.h"
#include "perf/script/script.h"
#include "perf/script/text.h"
#include "profile/reader.h"
#include "sys/files.h"
#include "sys/workspace.h"

#define TRACE_LOOK_AHEAD_BYTES ((size_t)1 << 20)

struct source {
	const char *name;
	char path[PATH_MAX]; /* for perf to open; empty if perf needs a copy */
	int fd;
	struct lines input;
	enum input_kind kind;
};

const char *source_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

static ssize_t read_file(void *context, char *bytes, size_t size, struct error *error)
{
	const struct source *source = context;
	ssize_t got = file_read_some(source->fd, bytes, size);

	return got < 0 ? error_errno(error, "cannot read %s", source->name) : got;
}

/* The directory is a result of poor-perf run, or of perf record --threads. */
static int open_in_directory(struct source *source, struct error *error)
{
	int directory = source->fd;

	source->fd = openat(directory, "profile.txt", O_RDONLY | O_CLOEXEC);
	if (source->fd < 0 && errno == ENOENT)
		source->fd = openat(directory, "data", O_RDONLY | O_CLOEXEC);
	file_close(&directory);
	if (source->fd >= 0)
		return 0;
	if (errno != ENOENT)
		return error_errno(error, "cannot read the profile in %s", source->name);
	if (text_contains(text_basename(text_of(source->name)), ".capture"))
		return error_set(error, "%s lacks its manifest; copy the whole capture again",
				 source->name);
	return error_set(error, "%s is a directory without a profile.txt; name the files in it",
			 source->name);
}

static int open_file(struct source *source, const char *path, struct error *error)
{
	bool standard = !strcmp(path, "-");
	struct stat status;

	source->name = source_name(path);
	source->path[0] = '\0';
	source->kind = KIND_UNDECIDED;
	source->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (source->fd < 0 || fstat(source->fd, &status) < 0)
		return error_errno(error, "cannot read %s", source->name);
	if (S_ISDIR(status.st_mode) && capture_is_in(source->fd))
		source->kind = KIND_CAPTURE;
	else if (S_ISDIR(status.st_mode) && open_in_directory(source, error) < 0)
		return -1;

	/* /dev/stdin and /dev/fd/N would mean something else to perf. */
	if (!standard && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	    !text_starts_with(text_of(path), "/dev/std") &&
	    !text_starts_with(text_of(path), "/dev/fd/") &&
	    !text_starts_with(text_of(path), "/proc/self/"))
		text_copy(text_of(path), source->path, sizeof(source->path));
	lines_init(&source->input, source->name,
		   (struct stream){ .read = read_file, .context = source });
	source->input.size_bytes = S_ISREG(status.st_mode) ? status.st_size : 0;
	return 0;
}

static void close_source(struct source *source)
{
	lines_free(&source->input);
	file_close(&source->fd);
}

static int open_source(struct source *source, const struct input_spec *spec, const char *path,
		       struct error *error)
{
	int layers;

	if (open_file(source, path, error) < 0) {
		file_close(&source->fd);
		return -1;
	}
	if (source->kind == KIND_CAPTURE)
		return 0;
	source->input.strict = spec->strict;
	source->input.shows_progress = !spec->hides_progress;
	layers = decode_input(&source->input, &gzip_codec, error);
	if (layers < 0 || input_kind_detect(&source->input, &source->kind, error) < 0) {
		close_source(source);
		return -1;
	}
	if (layers)
		source->path[0] = '\0';
	return 0;
}

/* perf needs to seek. */
static int copy_for_perf(struct lines *input, struct unnamed_file *copy, struct error *error)
{
	if (unnamed_file_create(copy, NULL, error) < 0)
		return -1;
	while (file_write_all(copy->fd, lines_unread(input)) == 0) {
		input->taken = input->window.length;
		if (input->ended)
			return 0;
		if (lines_want(input, 1, error) < 0)
			return -1;
	}
	return unnamed_file_failure(NULL, error);
}

static struct script_plan plan_for(const struct input_spec *spec, const struct source *source)
{
	return (struct script_plan){ .perf = spec->perf,
				     .data_path = source->path,
				     .stacks = !spec->leaves_only,
				     .inlined = spec->inlined,
				     .strict = spec->strict,
				     .shows_progress = source->input.shows_progress,
				     .name = source->name };
}

static int read_perf_data(const struct input_spec *spec, struct source *source,
			  struct row_parser *rows, struct session_list *sessions,
			  const struct sink *sink, struct error *error)
{
	struct script_plan plan = plan_for(spec, source);
	struct imported_trace trace = { .name = source->name };
	struct unnamed_file copy = { 0 };
	int result = source->path[0] ? 0 : copy_for_perf(&source->input, &copy, error);

	plan.data_path = source->path[0] ? source->path : copy.path;
	plan.names.symbols = rows->files.symbols;
	if (result == 0 && spec->imports)
		result = trace_data_read(&plan, spec->imports_only_wakeups, &trace, error);
	if (result > 0)
		result = import_deliver(&trace, spec, rows, sessions, sink, error);
	else if (result == 0)
		result = script_read(&plan, session_list_current(sessions), sink, error);
	imported_trace_free(&trace);
	unnamed_file_close(&copy);
	return result;
}

/* Whether the text is to be read as a trace; or -1. */
static int is_trace_text(const struct input_spec *spec, struct source *source, struct error *error)
{
	struct text start;

	if (source->kind == KIND_FTRACE && !spec->imports)
		return error_set(error, "%s is ftrace text, which has no samples; %s", source->name,
				 "report why, causes, html and trace explain its delays");
	if (!spec->imports || (source->kind != KIND_FTRACE && source->kind != KIND_SCRIPT))
		return false;
	if (lines_want(&source->input, TRACE_LOOK_AHEAD_BYTES, error) < 0)
		return -1;
	start = lines_unread(&source->input);
	return source->kind == KIND_FTRACE ||
	       (text_contains(start, "sched:sched_switch: ") &&
		(!spec->imports_only_wakeups || text_contains(start, "sched:sched_wak")));
}

static int read_trace_text(const struct input_spec *spec, struct source *source,
			   struct row_parser *rows, struct session_list *sessions,
			   const struct sink *sink, struct error *error)
{
	struct imported_trace trace = { .name = source->name };
	struct lines *input = &source->input;
	int result = source->kind == KIND_FTRACE ? trace_text_read_ftrace(input, &trace, error) :
						   trace_text_read_script(input, &trace, error);

	if (result >= 0) {
		lines_warn(input);
		result = import_deliver(&trace, spec, rows, sessions, sink, error);
	}
	imported_trace_free(&trace);
	return result;
}

static int read_source(const struct input_spec *spec, struct source *source,
		       struct row_parser *rows, struct session_list *sessions,
		       const struct sink *sink, struct error *error)
{
	struct lines *input = &source->input;
	struct session *session = NULL;
	int result;

	if (spec->perf_only && source->kind >= KIND_PROFILE)
		return error_set(
			error, "%s is %s, not perf's output; give it to " PACKAGE_NAME " report",
			source->name,
			source->kind == KIND_PROFILE ? "a profile already" : "folded stacks");
	if (!lines_unread(input).length)
		return 0;
	if (source->kind == KIND_PERF_DATA)
		return read_perf_data(spec, source, rows, sessions, sink, error);
	result = is_trace_text(spec, source, error);
	if (result)
		return result < 0 ? -1 : read_trace_text(spec, source, rows, sessions, sink, error);
	if (source->kind != KIND_PROFILE)
		session = session_list_current(sessions);

	if (source->kind == KIND_PROFILE)
		result = reader_read(input, rows, sessions, sink, error);
	else if (source->kind == KIND_FOLDED)
		result = folded_read(input, spec->folded_root, sessions, sink, error);
	else
		result = script_text_read(input, session, sink, error);
	if (!result && input->rejected && !(session && session->samples))
		return error_set(
			error, "no samples in %s: %s; %s", source->name,
			source->kind == KIND_PROFILE ?
				"none of its rows can be read" :
				"it is not a profile, perf.data, perf script text or folded stacks",
			input->first_rejected);
	if (result >= 0)
		lines_warn(input);
	return result;
}

/* A capture reads as the session that the watchdog wrote of it. */
static int read_capture(const struct input_spec *spec, const char *directory,
			struct row_parser *rows, struct session_list *sessions,
			const struct sink *sink, struct error *error)
{
	struct replay replay;
	const struct text *parts = replay.explanation.parts;
	int result = replay_open(&replay, directory, spec->perf, &spec->places, error);
	struct sink without_watch = *sink; /* it says nothing of how long was watched */
	struct lines lines;

	without_watch.watched = NULL;
	if (result == 0 && spec->copy_session) {
		result = spec->copy_session(spec->copy_context, parts, SESSION_PARTS, error);
	} else if (result == 0) {
		lines_init_texts(&lines, directory, parts, SESSION_PARTS);
		result = reader_read(&lines, rows, sessions, &without_watch, error);
		lines_free(&lines);
	}
	replay_close(&replay);
	return result < 0 ? -1 : 1;
}

int source_read(const struct input_spec *spec, const char *path, struct row_parser *rows,
		struct session_list *sessions, const struct sink *sink, struct error *error)
{
	struct source source;
	int result;

	if (open_source(&source, spec, path, error) < 0)
		return -1;
	session_list_next_input(sessions, source.name);
	result = source.kind == KIND_CAPTURE ?
			 read_capture(spec, path, rows, sessions, sink, error) :
			 read_source(spec, &source, rows, sessions, sink, error);
	close_source(&source);
	return result;
}

int source_dry_run(const struct input_spec *spec, const char *path, struct error *error)
{
	struct script_plan plan;
	struct source source;

	if (open_source(&source, spec, path, error) < 0)
		return -1;
	plan = plan_for(spec, &source);
	if (!source.path[0])
		plan.data_path = "COPY";
	if (source.kind == KIND_PERF_DATA)
		script_print_command(&plan);
	close_source(&source);
	return source.kind == KIND_CAPTURE ? replay_describe(path, spec->perf, error) : 0;
}
