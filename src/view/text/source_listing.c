/*
 * The source lines of an annotated function, file by file.
 */
#include <errno.h>
#include <stdlib.h>

#include "profile/lines.h"
#include "sys/files.h"
#include "tally/ranking.h"
#include "ui/log.h"
#include "view/text/annotation.h"

#define SOURCE_MOST_BYTES ((size_t)64 << 20)
#define TAB_COLUMNS 4

/* A function's name stands within so many lines before its first instruction's. */
#define HEAD_LINES 12

struct counted_line {
	uint32_t file;
	int number;
	struct share_of_code amounts;
};

struct source {
	struct buffer contents;
	struct text *lines; /* from 0; none if the text is not to be shown */
	size_t count;
	size_t capacity;
};

/* Under directory, each tail of the path is tried, the longest first. The caller frees it. */
static char *find_source(struct text path, const char *directory, struct stat *status)
{
	struct text tail = path;

	for (;;) {
		const bool below = directory && tail.length;
		char *candidate = below ? memory_format("%s/%.*s", directory, TEXT_ARGS(tail)) :
					  text_duplicate(path);

		errno = ENOENT;
		if (stat(candidate, status) == 0 && S_ISREG(status->st_mode))
			return candidate;
		free(candidate);
		if (!below)
			return NULL;
		text_cut(&tail, '/');
	}
}

/* "ns::Mixer::run<float>.cold" is "run" in the source. */
static struct text name_in_source(const char *function)
{
	struct text name = { function, strcspn(function, "<(.@[") };
	const char *colon = memrchr(name.bytes, ':', name.length);

	return colon ? text_between(colon + 1, text_end(name)) : name;
}

/* Whether the function is no longer where the debug information has it begin. */
static bool has_moved(const struct annotation *annotation, struct text path,
		      const struct source *source)
{
	const struct code_range *range = function_ranges_find(build_functions(annotation->build),
							      annotation->addresses->offset);
	const struct text name = name_in_source(annotation->function);
	struct source_line entry;

	if (!range || !name.length)
		return false;
	entry = build_source(annotation->build, (uint64_t)range->offset);
	if (!text_equal(entry.file, path))
		return false;
	for (int number = MAX(entry.number - HEAD_LINES, 1);
	     number <= entry.number && (size_t)number <= source->count; number++)
		if (memmem(source->lines[number - 1].bytes, source->lines[number - 1].length,
			   name.bytes, name.length))
			return false;
	return true;
}

static bool is_newer_than_program(const struct annotation *annotation, const struct stat *source)
{
	struct stat program;

	return fstat(annotation->program_fd, &program) == 0 &&
	       clock_ns_of(source->st_mtim) > clock_ns_of(program.st_mtim);
}

static void load_source(const struct annotation *annotation, struct text path, int last_number,
			const char *directory, struct source *source)
{
	struct stat status;
	char *found = find_source(path, directory, &status);
	struct error error;
	struct text rest;
	bool newer, moved;

	if (!found) {
		log_warning("the source %.*s is missing; give its tree with --source-dir",
			    TEXT_ARGS(path));
		return;
	}
	if (file_load(found, SOURCE_MOST_BYTES, &source->contents, &error) < 0) {
		log_warning("%s", error.message);
		free(found);
		return;
	}
	rest = buffer_text(&source->contents);
	for (text_skip(&rest, BYTE_ORDER_MARK); rest.length;)
		*MEMORY_PUSH(source->lines, source->count, source->capacity) =
			text_cut(&rest, '\n');
	newer = is_newer_than_program(annotation, &status);
	moved = has_moved(annotation, path, source);
	if ((size_t)last_number > source->count || (newer && moved)) {
		log_warning(
			"%s has changed since the program was built, so only the numbers of its "
			"lines are shown",
			found);
		source->count = 0;
	} else if (newer || moved) {
		log_warning("%s may have changed since the program was built: %s", found,
			    newer ? "it is newer" : "the function's name is not where it begins");
	}
	free(found);
}

static void add_line(const struct annotation *annotation, const struct source *source, int number,
		     struct share_of_code amounts, struct table *table)
{
	struct text text = (size_t)number <= source->count ? source->lines[number - 1] : TEXT("");
	struct buffer shown = { 0 };

	text.length -= text_ends_with(text, "\r");
	for (size_t i = 0; i < text.length; i++)
		if (text.bytes[i] == '\t')
			buffer_printf(&shown, "%*s",
				      TAB_COLUMNS - (int)(shown.length % TAB_COLUMNS), "");
		else
			buffer_append_byte(&shown, text.bytes[i]);
	annotation_add_cells(annotation, amounts, table);
	table_printf(table, "%d", number);
	table_add(table, shown.length ? buffer_text(&shown) : TEXT(" "));
	buffer_free(&shown);
}

/* The lines are those of one file, in order. One may come several times. */
static void print_file(const struct annotation *annotation, struct text path,
		       const struct counted_line *line, const struct counted_line *end,
		       const char *directory, FILE *out)
{
	char *heading = text_duplicate(path);
	const struct table_column columns[] = { ANNOTATION_COLUMNS,
						{ "LINE", .right = true },
						{ heading, .elastic = true } };
	struct source source = { 0 };
	struct table table;
	int shown = 0;

	load_source(annotation, path, end[-1].number, directory, &source);
	table_init(&table, columns, COUNT_OF(columns));
	while (line < end) {
		const int number = line->number, context = source.count ? ANNOTATION_CONTEXT : 0;
		struct share_of_code amounts = { 0 };

		for (; line < end && line->number == number; line++)
			share_of_code_add(&amounts, line->amounts);
		if (context && shown && number - context > shown + 1)
			annotation_add_gap(&table);
		for (shown = MAX(shown, number - context - 1); shown + 1 < number;)
			add_line(annotation, &source, ++shown, (struct share_of_code){ 0 }, &table);
		add_line(annotation, &source, shown = number, amounts, &table);
		while (shown - number < context && (size_t)shown < source.count &&
		       (line == end || shown + 1 < line->number))
			add_line(annotation, &source, ++shown, (struct share_of_code){ 0 }, &table);
	}
	fputc('\n', out);
	table_finish(&table, out);
	buffer_free(&source.contents);
	free(source.lines);
	free(heading);
}

static int by_file_and_number(const void *left, const void *right)
{
	const struct counted_line *a = left, *b = right;

	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

static void warn_of_unknown_lines(const struct annotation *annotation, uint64_t amount)
{
	if (amount == annotation->total)
		log_warning(
			"%s has no source lines for %s; %s", annotation->build->path,
			annotation->function,
			"compile it with -g, or give its debug file with --debug-dir or --debuginfod");
	else if (amount)
		log_warning("%.1f%% of %s has no source line",
			    100 * (double)amount / (double)annotation->total, annotation->function);
}

void source_listing_print(const struct annotation *annotation, const char *source_dir, FILE *out)
{
	struct counted_line *lines = memory_alloc(annotation->count, sizeof(*lines));
	struct hashmap files = { 0 };
	uint64_t unknown = 0;
	size_t count = 0;
	uint32_t *order;

	for (size_t i = 0; i < annotation->count; i++) {
		const struct annotated_address *address = &annotation->addresses[i];
		const struct source_line source = build_source(annotation->build, address->offset);

		if (source.file.length)
			lines[count++] = (struct counted_line){
				ranking_add(&files, source.file,
					    (struct totals){ .weight = address->amounts.total }),
				source.number, address->amounts
			};
		else
			unknown += address->amounts.total;
	}
	warn_of_unknown_lines(annotation, unknown);
	qsort(lines, count, sizeof(*lines), by_file_and_number);
	order = ranking_sort(&files, ranking_by_weight, NULL);
	for (size_t i = 0; i < files.count; i++) {
		const struct counted_line *first = lines, *end;

		while (first->file != order[i])
			first++;
		for (end = first; end < lines + count && end->file == order[i];)
			end++;
		print_file(annotation, hashmap_key(&files, order[i]), first, end, source_dir, out);
	}
	hashmap_free(&files);
	free(order);
	free(lines);
}
