/*
 * A libFuzzer target for reading a capture and explaining it. Form feeds part its files.
 */
#include <stdlib.h>

#include "explain/replay.h"
#include "sys/workspace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "manifest", "machine", "trace", "stacks", "samples" };
	struct text rest = { (const char *)data, size };
	struct workspace workspace;
	struct replay replay;
	struct error error;

	if (workspace_create(&workspace, &error) < 0)
		abort();
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *path = memory_format("%s/%s", workspace_directory(&workspace), names[i]);
		struct text contents = text_cut(&rest, '\f');
		FILE *file = fopen(path, "w");

		fwrite(contents.bytes, 1, contents.length, file);
		fclose(file);
		free(path);
	}
	replay_open(&replay, workspace_directory(&workspace), NULL, &(struct symbol_places){ 0 },
		    &error);
	replay_close(&replay);
	workspace_remove(&workspace);
	return 0;
}
