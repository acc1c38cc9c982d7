#include "perf/interpreter.h"

#include <limits.h>
#include <stdlib.h>

#include "perf/names/runtimes.h"
#include "perf/workload.h"
#include "symbols/symbols.h"
#include "sys/files.h"

/* A program with fewer functions only starts the interpreter, which is then a library. */
#define FUNCTIONS_TRIED 100

/* The program that runs a script: "#!/usr/bin/python3", or "#!/usr/bin/env python3". */
static void follow_script(char path[PATH_MAX])
{
	char bytes[256], name[sizeof(bytes)];
	struct text start = file_peek(bytes, sizeof(bytes), "%s", path), line, word;

	if (!text_skip(&start, "#!"))
		return;
	line = text_cut(&start, '\n');
	word = text_word(&line);
	while (text_is(text_basename(word), "env") || text_starts_with(word, "-"))
		word = text_word(&line);
	text_copy(word, name, sizeof(name));
	workload_locate(name, path);
}

static bool lacks_frame_pointers(const char *path)
{
	struct symbols symbols = { 0 };
	struct build *build = symbols_unchecked_build(&symbols, text_of(path));
	const struct function_ranges *functions = build_functions(build);
	int lacking = 0;

	for (size_t i = 0; functions->count >= FUNCTIONS_TRIED && i < FUNCTIONS_TRIED; i++) {
		struct code_range range =
			functions->ranges[i * (functions->count / FUNCTIONS_TRIED)];

		lacking += build_unwinding(build, (uint64_t)(range.offset + range.bytes / 2)) ==
			   UNWINDING_BY_TABLE_ONLY;
	}
	symbols_free(&symbols);
	return lacking > FUNCTIONS_TRIED * 3 / 4;
}

enum call_graph interpreter_call_graph(const char *const *command,
				       const struct record_options *options)
{
	char path[PATH_MAX];

	if (!command || options->no_perf_maps || !workload_locate(command[0], path))
		return CALL_GRAPH_FP;
	follow_script(path);
	return runtime_of_file(text_of(path)) == RUNTIME_PYTHON && lacks_frame_pointers(path) ?
		       CALL_GRAPH_DWARF :
		       CALL_GRAPH_FP;
}
