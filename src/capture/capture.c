#include "capture/capture.h"

#include <unistd.h>

#include "profile/lines.h"
#include "sys/files.h"

#define MACHINE "machine"
#define TRACE "trace"

/* Each file ends with this line, so that one which is cut off is known to be. */
#define LAST_LINE "# end"

static const char *const part_names[] = {
	[CAPTURE_STACKS] = "stacks", [CAPTURE_SAMPLES] = "samples"
};

static struct capture_path path_of(const char *prefix, const char *name, const char *suffix)
{
	struct capture_path path;

	snprintf(path.string, sizeof(path.string), "%s%s%s", prefix, name, suffix);
	return path;
}

struct capture_path capture_data_path(const char *prefix, enum capture_part part)
{
	return path_of(prefix, part_names[part], ".data");
}

bool capture_is_in(int directory_fd)
{
	return faccessat(directory_fd, CAPTURE_MANIFEST, F_OK, 0) == 0;
}

/* The file holds the lines, and then the events if there are any. */
static int write_file(const char *prefix, const char *name, struct text lines,
		      const struct events *events, struct error *error)
{
	const struct capture_path path = path_of(prefix, name, "");
	FILE *out = file_create(path.string, error);

	if (!out)
		return -1;
	if (lines.length)
		fwrite(lines.bytes, 1, lines.length, out);
	if (events)
		events_write(events, out);
	fputs(LAST_LINE "\n", out);
	return file_finish(out, path.string, error);
}

/* The manifest comes last, so that a directory which has one is whole. */
int capture_write(const struct capture *capture, const char *prefix, struct error *error)
{
	struct buffer machine = { 0 }, manifest = { 0 };
	int result = write_file(prefix, TRACE, TEXT(""), &capture->trace, error);

	for (enum capture_part part = 0; result == 0 && part < CAPTURE_PARTS; part++)
		if (!capture->parts[part].incomplete)
			result = write_file(prefix, part_names[part], capture->parts[part].profile,
					    NULL, error);
	machine_write(&capture->machine, &machine);
	manifest_write(&capture->manifest, &manifest);
	if (result == 0)
		result = write_file(prefix, MACHINE, buffer_text(&machine), NULL, error) ?:
				 write_file(prefix, CAPTURE_MANIFEST, buffer_text(&manifest), NULL,
					    error);
	buffer_free(&machine);
	buffer_free(&manifest);
	return result;
}

static int check_version(const char *path, struct text contents, struct error *error)
{
	int version;

	text_skip(&contents, BYTE_ORDER_MARK);
	if (!text_skip(&contents, CAPTURE_MAGIC) ||
	    !text_to_int(text_trim(text_cut(&contents, '\n')), &version) || version < 1)
		return error_set(error, "%s does not start with '" CAPTURE_MAGIC "N'; %s", path,
				 "copy the capture again, with its files unchanged");
	if (version > CAPTURE_VERSION)
		return error_set(error,
				 "%s is of version %d, and this " PACKAGE_NAME
				 " reads up to %d; use a later release",
				 path, version, CAPTURE_VERSION);
	return 0;
}

static int map_file(const char *path, bool has_version, struct text *contents, struct error *error)
{
	if (file_map(path, contents, error) < 0)
		return error_advise(error, "a capture needs all of its files");
	if (has_version && check_version(path, *contents, error) < 0)
		return -1;
	if (!text_ends_with(text_trim(*contents), LAST_LINE))
		return error_set(error, "%s is cut off, or was saved in another encoding; %s", path,
				 "copy the capture again, with its files unchanged");
	return 0;
}

static const char *take_manifest_line(struct capture *capture, struct text line)
{
	return text_starts_with(line, CAPTURE_MAGIC) ? NULL :
						       manifest_read(&capture->manifest, line);
}

static const char *take_machine_line(struct capture *capture, struct text line)
{
	return machine_read(&capture->machine, line);
}

static const char *take_trace_line(struct capture *capture, struct text line)
{
	return events_read(&capture->trace, line);
}

static int read_file(struct capture *capture, const char *prefix, const char *name,
		     const char *(*take)(struct capture *capture, struct text line),
		     struct error *error)
{
	const struct capture_path path = path_of(prefix, name, "");
	struct text contents, line;
	struct lines lines;
	int result = map_file(path.string, take == take_manifest_line, &contents, error);

	lines_init_texts(&lines, path.string, &contents, 1);
	lines.strict = true;
	while (result == 0 && (result = lines_next(&lines, &line, error)) > 0) {
		const char *problem =
			!line.length || text_is(line, LAST_LINE) ? NULL : take(capture, line);

		result = problem ? lines_reject(&lines, line, problem, error) : 0;
	}
	lines_free(&lines);
	file_unmap(&contents);
	return result;
}

int capture_read(struct capture *capture, const char *prefix, struct error *error)
{
	const char *problem;

	*capture = (struct capture){ 0 };
	if (read_file(capture, prefix, CAPTURE_MANIFEST, take_manifest_line, error) < 0)
		return -1;
	problem = manifest_finish(&capture->manifest);
	if (problem)
		return error_set(error, "%s" CAPTURE_MANIFEST " is damaged: %s", prefix, problem);
	for (enum capture_part part = 0; part < CAPTURE_PARTS; part++) {
		struct named_rows *rows = &capture->parts[part];

		rows->incomplete = access(capture_data_path(prefix, part).string, F_OK) == 0;
		if (!rows->incomplete && map_file(path_of(prefix, part_names[part], "").string,
						  false, &rows->profile, error) < 0)
			return -1;
	}
	return read_file(capture, prefix, MACHINE, take_machine_line, error) ?:
		       read_file(capture, prefix, TRACE, take_trace_line, error);
}

void capture_free(struct capture *capture)
{
	manifest_free(&capture->manifest);
	events_free(&capture->trace);
	machine_free(&capture->machine);
	for (enum capture_part part = 0; part < CAPTURE_PARTS; part++)
		file_unmap(&capture->parts[part].profile);
}
