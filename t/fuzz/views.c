/*
 * A libFuzzer target for the whole way from an input to each text view and the trace: its
 * kind, its messages about files, its verdicts and their words. No view may print an escape byte.
 */
#include "input_file.h"
#include "ui/log.h"
#include "view/gate.h"
#include "view/view.h"

extern const struct view view_top, view_sessions, view_why, view_causes, view_cycles, view_folded,
	view_trace;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ignore_log(enum log_level level, struct text line)
{
	(void)level, (void)line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct view *const views[] = { &view_top,	  &view_sessions, &view_why,
						    &view_causes, &view_cycles,	  &view_folded,
						    &view_trace };
	const char *const paths[] = { input_file(data, size), NULL };

	log_redirect(ignore_log);
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		struct blindness blindness = { .filter = &(struct filter){ 0 } };
		struct gate gate = { .filter = blindness.filter };

		/* The input is to open none of this machine's files, and to start no perf. */
		struct view_context context = {
			.input = { paths, .perf = "/nonexistent", .places.sysroot = "/nonexistent",
				   .allows_no_samples = views[i]->shows_empty_sessions,
				   .leaves_only = views[i]->leaves_only, .hides_progress = true,
				   .blindness = &blindness, .gate = &gate }
		};
		struct error error;
		char *printed;
		size_t length;

		context.out = open_memstream(&printed, &length);
		views[i]->show(&context, &error);
		fclose(context.out);
		if (memchr(printed, '\033', length))
			abort();
		blindness_free(&blindness);
		free(printed);
	}
	return 0;
}
