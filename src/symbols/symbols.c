#include "symbols/symbols.h"

#include <errno.h>
#include <stdlib.h>

#include "ui/display.h"
#include "ui/log.h"

/* What the allocator, the map and the ELF library add to a build. */
#define BUILD_OVERHEAD_BYTES 256

struct gap {
	size_t count;
	const struct build *first;
};

int symbols_require(const char *feature, struct error *error)
{
#ifdef HAVE_ELFUTILS
	(void)feature, (void)error;
	return 0;
#else
	return error_set(error, "%s needs elfutils, which this build lacks", feature);
#endif
}

static struct build *find_or_add(struct symbols *symbols, struct text path, struct build wanted)
{
	struct buffer key = { 0 };
	struct build **build;

	buffer_printf(&key, "%d %d %s ", wanted.unchecked, wanted.problem, wanted.id.string);
	buffer_append(&key, path);
	symbols->builds.value_size = sizeof(struct build *);
	build = hashmap_entry(&symbols->builds, buffer_text(&key));
	buffer_free(&key);
	if (*build)
		return *build;

	/* Cut at a NUL, it would be the path of another file. */
	wanted.path = text_duplicate(memchr(path.bytes, '\0', path.length) ? TEXT("") : path);
	wanted.places = &symbols->places;
	wanted.memory = &symbols->memory;
	symbols->memory.bytes += sizeof(wanted) + BUILD_OVERHEAD_BYTES + 3 * path.length;
	wanted.code = (struct code_range){ -1, -1 };
	*build = memory_alloc(1, sizeof(wanted));
	**build = wanted;
	return *build;
}

struct build *symbols_build(struct symbols *symbols, struct text path, const struct build_id *id,
			    enum build_problem problem)
{
	return find_or_add(symbols, path, (struct build){ .id = *id, .problem = problem });
}

struct build *symbols_unchecked_build(struct symbols *symbols, struct text path)
{
	return find_or_add(symbols, path, (struct build){ .unchecked = true });
}

/* A stripped file is no gap: most of a distribution's are. */
static int gap_of(const struct build *build)
{
	struct error ignored;

	if (build->unchecked && build->gave_names)
		return GAP_UNCHECKED;
	if (!build->lacks_names || build->debug.bytes.length)
		return 0;
	if (build->program.bytes.length)
		return build->unchecked && symbols_require("", &ignored) < 0 ? GAP_NOT_FOUND : 0;
	return build->failure && !build->problem ? GAP_NOT_FOUND : (int)build->problem;
}

static const char *why_not_found(const struct build *build)
{
	if (build->failure == ESTALE)
		return "it is another build than the one that ran";
	if (build->failure == ENOEXEC)
		return "not an ELF file";
	return build->failure ? strerror(build->failure) : "this build of poor-perf lacks elfutils";
}

static void describe_gap(const struct symbols *symbols, int kind, const struct gap *gap,
			 struct buffer *out)
{
	const struct build *build = gap->first;
	const char *sysroot = symbols->places.sysroot;

	buffer_printf(out, "%s %s%zu file%s (%s%s",
		      kind == GAP_UNCHECKED ? "names may be of another build for" :
					      "no symbols for",
		      symbols->has_forgotten ? "at least " : "", gap->count,
		      gap->count > 1 ? "s" : "", gap->count > 1 ? "the first is " : "",
		      sysroot && kind >= GAP_NOT_FOUND ? sysroot : "");
	display_append(out, text_of(build->path));
	if (build->id.string[0])
		buffer_printf(out, ", build %s", build->id.string);
	buffer_printf(out, ": %s)",
		      kind == GAP_UNCHECKED ? "the input has no build id to check" :
		      kind == GAP_NOT_FOUND ? why_not_found(build) :
					      build_problem_words(build->problem));
	if (build->id.string[0] && build->path[0] == '/')
		buffer_printf(
			out,
			"; give report that build with --sysroot, --debug-dir or --debuginfod");
	else if (kind == GAP_NOT_FOUND && !sysroot)
		buffer_printf(out, "; for another machine's profile, use --sysroot");
	buffer_append_byte(out, '\n');
}

static void find_gaps(const struct symbols *symbols, struct gap gaps[GAP_KINDS])
{
	for (size_t i = 0; i < symbols->builds.count; i++) {
		struct gap *gap = &gaps[gap_of(symbols_at(symbols, i))];

		if (!gap->count++)
			gap->first = symbols_at(symbols, i);
	}
}

void symbols_describe_gaps(const struct symbols *symbols, struct buffer *lines)
{
	struct gap gaps[GAP_KINDS] = { 0 };

	find_gaps(symbols, gaps);
	for (int kind = 1; kind < GAP_KINDS; kind++)
		if (symbols->forgotten_gaps[kind])
			buffer_append(lines, text_of(symbols->forgotten_gaps[kind]));
		else if (gaps[kind].count)
			describe_gap(symbols, kind, &gaps[kind], lines);
}

void symbols_warn(const struct symbols *symbols)
{
	struct buffer lines = { 0 };

	symbols_describe_gaps(symbols, &lines);
	log_warnings(buffer_text(&lines));
	buffer_free(&lines);
}

int symbols_trim(struct symbols *symbols, const char *input, struct error *error)
{
	if (symbols->memory.bytes > SYMBOLS_MOST_BYTES)
		return error_set(error,
				 "%s: one session names more files and functions than fit in %zu "
				 "MiB; split it, or take it out of the file",
				 input, SYMBOLS_MOST_BYTES >> 20);
	for (size_t i = 0; i < symbols->builds.count; i++)
		hashmap_free(&symbols_at(symbols, i)->answers);
	symbols->memory.answers = 0;
	return 0;
}

static void free_builds(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->builds.count; i++)
		build_free(symbols_at(symbols, i));
	hashmap_free(&symbols->builds);
	symbols->memory = (struct builds_memory){ 0 };
}

void symbols_forget(struct symbols *symbols)
{
	struct gap gaps[GAP_KINDS] = { 0 };

	symbols->has_forgotten = true;
	find_gaps(symbols, gaps);
	for (int kind = 1; kind < GAP_KINDS; kind++) {
		struct buffer line = { 0 };

		if (symbols->forgotten_gaps[kind] || !gaps[kind].count)
			continue;
		describe_gap(symbols, kind, &gaps[kind], &line);
		symbols->forgotten_gaps[kind] = (char *)buffer_string(&line);
	}
	free_builds(symbols);
}

void symbols_free(struct symbols *symbols)
{
	free_builds(symbols);
	for (int kind = 1; kind < GAP_KINDS; kind++) {
		free(symbols->forgotten_gaps[kind]);
		symbols->forgotten_gaps[kind] = NULL;
	}
}
