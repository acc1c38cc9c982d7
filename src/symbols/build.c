#include "symbols/build.h"

#include <errno.h>
#include <stdlib.h>

#include "sys/files.h"

enum question { ASK_FUNCTION, ASK_LINE, ASK_SOURCE, ASK_UNWINDING };

struct answer {
	bool known;
	enum unwinding unwinding;
	struct code_name code;
};

const char *const build_problem_names[] = {
	[BUILD_FINE] = "",
	[BUILD_GONE] = "gone",
	[BUILD_UNREADABLE] = "unreadable",
	[BUILD_REPLACED] = "replaced",
	[BUILD_FOREIGN] = "foreign",
	[BUILD_MIXED] = "mixed",
	[BUILD_NO_MAP] = "no_map",
	[BUILD_NO_NODE_MAP] = "no_node_map",
	[BUILD_NO_JAVA_MAP] = "no_java_map",
	[BUILD_NO_PYTHON_MAP] = "no_python_map",
	NULL,
};

const char *build_problem_words(enum build_problem problem)
{
	static const char *const words[] = {
		[BUILD_GONE] = "it was gone when the recording was converted",
		[BUILD_UNREADABLE] = "it could not be read as ELF when the recording was converted",
		[BUILD_REPLACED] = "it was replaced or changed after it was loaded",
		[BUILD_FOREIGN] =
			"it ran on another machine or before a reboot, and nothing here is "
			"known to be that build",
		[BUILD_MIXED] = "two builds of it were in one stack",
		[BUILD_NO_MAP] = "its code was made at run time, and no perf map names it",
		[BUILD_NO_NODE_MAP] = "Node.js wrote no perf map; start it with --perf-basic-prof "
				      "--interpreted-frames-native-stack",
		[BUILD_NO_JAVA_MAP] =
			"Java wrote no perf map; have the jcmd of JDK 17 or later on PATH, or start it "
			"with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (the watchdog "
			"runs jcmd only on a JVM that had a part in the stall)",
		[BUILD_NO_PYTHON_MAP] =
			"Python wrote no perf map; from 3.12 on, start it with -X perf "
			"or PYTHONPERFSUPPORT=1",
	};

	return words[problem];
}

/* The path of a deleted file may name another file by now. */
static bool could_be_read(struct text path)
{
	return !text_starts_with(path, "//") && !text_ends_with(path, DELETED_SUFFIX) &&
	       !text_ends_with(path, ".map");
}

int build_open(const struct build *build, struct elf_image *image)
{
	errno = 0;
	if (build->unchecked && could_be_read(text_of(build->path)))
		return elf_files_open(build->places->sysroot, build->path, image);
	return build->id.string[0] ? elf_files_find(build->places, build->path, &build->id, image) :
				     -1;
}

static void seek_program(struct build *build)
{
	int fd = -1;

	if (build->sought)
		return;
	build->sought = true;
	errno = 0;
	if (build->path[0] != '/')
		return;
	if (!build->program.bytes.length)
		fd = build_open(build, &build->program);
	build->failure = fd < 0 ? errno : 0;
	file_close(&fd);
	build->binary = binary_open(&build->program);
}

static void read_symbols(struct build *build)
{
	const struct build_id id = build->unchecked ? elf_image_gnu_id(&build->program) : build->id;
	int fd;

	if (build->has_read_symbols || !build->binary ||
	    !(id.string[0] || build->program.bytes.length))
		return;
	build->has_read_symbols = true;
	fd = elf_files_find_debug(build->places, build->path, &id, &build->program, &build->debug);
	if (fd < 0 && !elf_image_section(&build->program, ".debug_info").bytes.length)
		fd = elf_files_fetch_debug(build->places, &id, &build->debug);
	file_close(&fd);
	binary_read_symbols(build->binary, &build->program, &build->debug);
}

static bool address_of(const struct build *build, uint64_t offset, uint64_t *address)
{
	return elf_image_address(&build->program, offset, address) ||
	       elf_image_debug_address(&build->debug, build->code, offset, address);
}

const struct function_ranges *build_functions(struct build *build)
{
	seek_program(build);
	if (!build->has_read_functions && elf_image_eh_frame(&build->program).bytes.length)
		function_ranges_read(&build->functions, &build->program);
	build->has_read_functions = true;
	return &build->functions;
}

static void work_out(struct build *build, enum question question, uint64_t offset,
		     struct answer *answer)
{
	struct buffer words = { 0 };
	uint64_t address;

	seek_program(build);
	if (question != ASK_UNWINDING)
		read_symbols(build);
	if (build->binary && address_of(build, offset, &address)) {
		if (question == ASK_FUNCTION)
			binary_function(build->binary, address, &words);
		if (question == ASK_LINE || question == ASK_SOURCE)
			binary_line(build->binary, address, question == ASK_SOURCE, &words);
		if (question == ASK_UNWINDING)
			answer->unwinding = binary_unwinding(build->binary, address);
	}
	answer->code.name = TEXT("");
	if (words.length)
		answer->code.name = hashmap_key(&build->strings,
						hashmap_add(&build->strings, buffer_text(&words)));
	build->gave_names |= words.length != 0;
	build->lacks_names |= question <= ASK_LINE && !words.length;
	buffer_free(&words);
}

static struct answer *ask(struct build *build, enum question question, uint64_t offset)
{
	const uint64_t key[] = { offset, question };
	struct answer *answer;

	build->answers.value_size = sizeof(*answer);
	answer = hashmap_entry(&build->answers, HASHMAP_KEY(key));
	if (answer->known)
		return answer;
	work_out(build, question, offset, answer);
	answer->known = true;
	build->memory->answers++;
	return answer;
}

struct code_name build_function(struct build *build, uint64_t offset)
{
	struct code_name *code = &ask(build, ASK_FUNCTION, offset)->code;
	const struct code_range *range;

	/* A later session of a profile may tell of more functions. */
	if (!code->name.length && !code->function_offset &&
	    (range = function_ranges_find(build_functions(build), offset)))
		code->function_offset = (uint64_t)range->offset;
	return *code;
}

struct text build_line(struct build *build, uint64_t offset)
{
	return ask(build, ASK_LINE, offset)->code.name;
}

struct source_line build_source(struct build *build, uint64_t offset)
{
	const struct text place = ask(build, ASK_SOURCE, offset)->code.name;
	const char *colon = memrchr(place.bytes, ':', place.length);
	struct source_line source = { .file = TEXT("") };

	if (colon && text_to_int(text_between(colon + 1, text_end(place)), &source.number))
		source.file = text_between(place.bytes, colon);
	return source;
}

enum unwinding build_unwinding(struct build *build, uint64_t offset)
{
	return ask(build, ASK_UNWINDING, offset)->unwinding;
}

void build_free(struct build *build)
{
	binary_close(build->binary);
	elf_image_unmap(&build->program);
	elf_image_unmap(&build->debug);
	hashmap_free(&build->answers);
	hashmap_free(&build->strings);
	free(build->functions.ranges);
	free(build->path);
	free(build);
}
