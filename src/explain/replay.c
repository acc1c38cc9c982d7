#include "explain/replay.h"

#include <stdlib.h>

#include "explain/naming.h"

static char *prefix_of(const char *directory)
{
	return memory_format("%s%s", directory, text_ends_with(text_of(directory), "/") ? "" : "/");
}

static int name_parts(struct capture *capture, const char *prefix, const char *perf,
		      const struct symbol_places *places, struct error *error)
{
	struct symbols symbols = { .places = *places };
	int result = 0;

	for (enum capture_part part = 0; result == 0 && part < CAPTURE_PARTS; part++) {
		const struct capture_path path = capture_data_path(prefix, part);

		if (capture->parts[part].incomplete)
			result = naming_run(
				&(struct naming){ perf, path.string, .names.symbols = &symbols },
				capture, part, error);
	}
	symbols_free(&symbols);
	return result;
}

int replay_open(struct replay *replay, const char *directory, const char *perf,
		const struct symbol_places *places, struct error *error)
{
	struct explanation *explanation = &replay->explanation;
	char *prefix = prefix_of(directory);
	int result;

	*replay = (struct replay){ 0 };
	result = capture_read(&replay->capture, prefix, error) ?:
			 name_parts(&replay->capture, prefix, perf, places, error);
	free(prefix);
	if (result < 0)
		return -1;
	explain_stalls(explanation, &replay->capture);
	if (!explain_stacks(explanation))
		return 0;
	if (explain_samples(explanation, NULL, error) < 0)
		return error_prefix(error, "%s", directory);
	explanation_assemble(explanation);
	return 0;
}

void replay_close(struct replay *replay)
{
	explanation_free(&replay->explanation);
	capture_free(&replay->capture);
}

int replay_describe(const char *directory, const char *perf, struct error *error)
{
	char *prefix = prefix_of(directory);
	struct capture capture;
	int result = capture_read(&capture, prefix, error);

	for (enum capture_part part = 0; result == 0 && part < CAPTURE_PARTS; part++) {
		const struct capture_path path = capture_data_path(prefix, part);

		if (capture.parts[part].incomplete)
			naming_print_command(&(struct naming){ perf, .data_path = path.string },
					     &capture.manifest, part);
	}
	capture_free(&capture);
	free(prefix);
	return result;
}
