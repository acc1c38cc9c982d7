#include "view/picture/runs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/capture.h"
#include "profile/session.h"
#include "profile/thread.h"
#include "sys/files.h"
#include "view/picture/markup.h"

#define PROFILE "profile.txt"
#define PAGE "index.html"

/* The index needs only the first and last messages, so only the ends of a profile are read. */
#define END_BYTES (64L * 1024)
#define COMMAND_SHOWN_BYTES 200

struct listed_run {
	char *name;
	struct session_list sessions; /* never empty */
	struct run_totals totals;
	int warnings;
};

struct run_list {
	struct listed_run *runs;
	size_t count;
	size_t capacity;
};

static bool has_file(const char *directory, const char *run, const char *file)
{
	char *path = memory_format("%s/%s/%s", directory, run, file);
	struct stat status;
	bool found = stat(path, &status) == 0 && S_ISREG(status.st_mode);

	free(path);
	return found;
}

bool runs_are_in(const char *path)
{
	struct stat status;

	/* perf record --threads makes a directory too, with a file called "data". */
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
	       !has_file(path, ".", PROFILE) && !has_file(path, ".", "data") &&
	       !has_file(path, ".", CAPTURE_MANIFEST);
}

static void read_messages(struct listed_run *run, int fd, off_t offset)
{
	static char bytes[END_BYTES];
	ssize_t got = pread(fd, bytes, sizeof(bytes), offset);
	struct text lines = { bytes, got > 0 ? (size_t)got : 0 };
	struct text date, body;

	if (offset)
		text_cut(&lines, '\n');
	while (lines.length)
		if (message_split(text_cut(&lines, '\n'), &date, &body) &&
		    session_list_message(&run->sessions, date, body) &&
		    !message_read(body, &run_totals_form, &run->totals))
			run->warnings += text_starts_with(body, RUN_WARNING);
}

static int add_run(struct run_list *list, const char *directory, const char *name,
		   struct error *error)
{
	char *path = memory_format("%s/%s/" PROFILE, directory, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct listed_run run = { 0 };
	off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
	int result = size < 0 ? error_errno(error, "cannot read %s", path) : 0;

	message_clear(&run_totals_form, &run.totals);
	if (size > 0)
		read_messages(&run, fd, 0);
	if (size > END_BYTES) {
		run.warnings = 0;
		read_messages(&run, fd, size - END_BYTES);
	}
	if (run.sessions.count) {
		run.name = text_duplicate(text_of(name));
		*MEMORY_PUSH(list->runs, list->count, list->capacity) = run;
	}
	file_close(&fd);
	free(path);
	return result;
}

static int find_runs(const char *directory, struct run_list *list, struct error *error)
{
	DIR *entries = opendir(directory);
	int result = 0;

	if (!entries)
		return error_errno(error, "cannot read %s", directory);
	for (const struct dirent *entry; !result && (entry = readdir(entries));)
		if (entry->d_name[0] != '.' && has_file(directory, entry->d_name, PROFILE))
			result = add_run(list, directory, entry->d_name, error);
	closedir(entries);
	if (!result && !list->count)
		return error_set(error, "%s holds no runs that you may read; %s", directory,
				 "`poor-perf run -- COMMAND` puts them in results/");
	return result;
}

static int newest_first(const void *left, const void *right)
{
	const struct listed_run *a = left, *b = right;
	int64_t a_ns = a->sessions.sessions[0]->wall_ns, b_ns = b->sessions.sessions[0]->wall_ns;

	return a_ns == b_ns ? strcmp(b->name, a->name) : (a_ns < b_ns) - (a_ns > b_ns);
}

static void append_url(struct buffer *url, const char *path)
{
	for (; *path; path++)
		if (isalnum((unsigned char)*path) || strchr("/._-", *path))
			buffer_append_byte(url, *path);
		else
			buffer_printf(url, "%%%02X", (unsigned char)*path);
}

/* Appends the URL of the directory, with a final slash: relative to out if that is a file. */
static int directory_url(const char *directory, FILE *out, struct buffer *url, struct error *error)
{
	char to[PATH_MAX + 1], from[PATH_MAX], link[32];
	struct stat status;
	size_t shared = 0;

	if (!realpath(directory, to))
		return error_errno(error, "cannot read %s", directory);
	memcpy(to + strlen(to), "/", sizeof("/"));
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fileno(out));
	if (fstat(fileno(out), &status) < 0 || !S_ISREG(status.st_mode) || !realpath(link, from)) {
		buffer_append(url, TEXT("file://"));
		append_url(url, to);
		return 0;
	}
	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		if (from[i] == '/')
			shared = i + 1;
	for (const char *rest = from + shared; (rest = strchr(rest, '/')); rest++)
		buffer_append(url, TEXT("../"));
	append_url(url, to + shared);
	return 0;
}

static void print_cell(FILE *out, const char *string)
{
	fputs("<td>", out);
	markup_print(out, text_of(string ?: "-"));
}

static void print_times(FILE *out, const struct run_totals *totals)
{
	const int64_t times_ns[] = { totals->wall_ns, totals->running_ns, totals->preempted_ns,
				     totals->blocked_ns };

	for (size_t i = 0; i < COUNT_OF(times_ns); i++)
		fprintf(out, "<td class=\"number\">%s",
			times_ns[i] < 0 ? "-" : clock_duration(times_ns[i]).string);
	if (totals->threads < 0)
		fputs("<td class=\"number\">-", out);
	else
		fprintf(out, "<td class=\"number\">%" PRId64, totals->threads);
}

static void print_status(FILE *out, const struct listed_run *run)
{
	const struct session *session = run->sessions.sessions[0];

	if (run->totals.signal > 0)
		fprintf(out, " <span class=\"fault\">signal %d</span>", run->totals.signal);
	if (run->totals.exit_status > 0)
		fprintf(out, " <span class=\"fault\">exit %d</span>", run->totals.exit_status);
	if (session->failure || session->cut_short)
		fputs(" <span class=\"fault\">incomplete</span>", out);
	if (run->warnings)
		fprintf(out, " <span class=\"muted\">%d&nbsp;warning%s</span>", run->warnings,
			run->warnings == 1 ? "" : "s");
}

static void print_run(FILE *out, const char *directory, struct buffer *url,
		      const struct listed_run *run)
{
	const struct session *session = run->sessions.sessions[0];
	struct text command = text_of(session->command ?: run->name);
	bool long_command = command.length > COMMAND_SHOWN_BYTES;
	size_t base_length = url->length;

	fputs("<tr>", out);
	print_cell(out, session->date.string);
	print_cell(out, session->host);
	append_url(url, run->name);
	fprintf(out, "<td class=\"wide\"><a href=\"%s/%s\" title=\"", buffer_string(url),
		has_file(directory, run->name, PAGE) ? PAGE : PROFILE);
	url->length = base_length;
	markup_print(out, text_of(run->name));
	fputs("\">", out);
	markup_print(out,
		     long_command ? (struct text){ command.bytes, COMMAND_SHOWN_BYTES } : command);
	fputs(long_command ? "&hellip;</a>" : "</a>", out);
	print_status(out, run);
	print_times(out, &run->totals);
	fputc('\n', out);
}

static void print_index(FILE *out, const char *directory, struct buffer *url,
			const struct run_list *list)
{
	static const char *const numbers[] = { "Wall", "On-CPU", "Preempted", "Blocked",
					       "Threads" };

	page_begin(out, TEXT("poor-perf runs"), "");
	fprintf(out, "<nav><strong>poor-perf</strong></nav>\n<main><h1>%zu run%s</h1>\n",
		list->count, list->count == 1 ? "" : "s");
	fputs("<section class=\"card\"><table class=\"listing\">\n"
	      "<thead><tr><th>Date<th>Host<th>Command",
	      out);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		fprintf(out, "<th class=\"number\">%s", numbers[i]);
	fputs("\n<tbody>\n", out);
	for (size_t i = 0; i < list->count; i++)
		print_run(out, directory, url, &list->runs[i]);
	fputs("</table></section></main>\n", out);
	page_end(out);
}

int runs_write_index(const char *directory, FILE *out, struct error *error)
{
	struct run_list list = { 0 };
	struct buffer url = { 0 };
	int result = find_runs(directory, &list, error);

	if (result == 0)
		result = directory_url(directory, out, &url, error);
	if (result == 0 && list.count) {
		qsort(list.runs, list.count, sizeof(*list.runs), newest_first);
		print_index(out, directory, &url, &list);
	}
	for (size_t i = 0; i < list.count; i++) {
		free(list.runs[i].name);
		session_list_free(&list.runs[i].sessions);
	}
	free(list.runs);
	buffer_free(&url);
	return result;
}

static int write_index(const void *directory, FILE *out, struct error *error)
{
	return runs_write_index(directory, out, error);
}

int runs_update_index(const char *directory, struct error *error)
{
	char *path = memory_format("%s/" RUNS_INDEX, directory);
	char *draft = memory_format("%s.%d", path, getpid());
	int result = file_replace(path, draft, FILE_PRIVATE, write_index, directory, error);

	free(draft);
	free(path);
	return result;
}
