#include "cli/show.h"

#include <fcntl.h>
#include <unistd.h>

#include "capture/capture.h"
#include "cli/options.h"
#include "sys/files.h"
#include "view/gate.h"

static struct {
	char *output;
	char *event;
	int strict;
} given;

const struct poptOption show_option_table[] = {
	{ "output", 'o', POPT_ARG_STRING, &given.output, 0, "write to FILE, not standard output",
	  "FILE" },
	{ "event", 'e', POPT_ARG_STRING, &given.event, 0, "the event to take (the first)",
	  "EVENT" },
	{ "strict", 0, POPT_ARG_NONE, &given.strict, 0,
	  "fail on the first line that cannot be read", NULL },
	OPTIONS_INCLUDE(perf_option_table, NULL),
	POPT_TABLEEND,
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int refuse_input_as_output(const char *const *inputs, struct error *error)
{
	const char *name = text_basename(text_of(given.output)).bytes;
	struct stat output, input;

	if (stat(given.output, &output) < 0)
		return 0;
	for (; *inputs; inputs++) {
		int fd = strcmp(*inputs, "-") ? open(*inputs, O_PATH | O_CLOEXEC) :
						dup(STDIN_FILENO);
		bool same =
			(fstat(fd, &input) == 0 && is_same_file(&input, &output)) ||
			(fstatat(fd, capture_is_in(fd) ? name : "profile.txt", &input, 0) == 0 &&
			 is_same_file(&input, &output));

		file_close(&fd);
		if (same)
			return error_usage(error,
					   "--output: %s is also an input; choose another file",
					   given.output);
	}
	return 0;
}

/*
 * The file is overwritten and only then truncated, so that a mistyped input or filter does not
 * destroy its old contents.
 */
static int show_in_file(const struct view *view, struct view_context *context, struct error *error)
{
	bool existed = access(given.output, F_OK) == 0;
	int fd = file_open_output(given.output, 0, FILE_PRIVATE, error);
	struct error later;
	struct stat status;
	off_t length;
	int result;

	if (fd < 0)
		return -1;
	context->out = fdopen(fd, "w");
	if (!context->out)
		memory_exhausted();
	result = view->show(context, error);
	fflush(context->out);
	length = lseek(fd, 0, SEEK_CUR);
	if (result < 0 && length == 0) {
		if (!existed)
			unlink(given.output);
	} else if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		   ftruncate(fd, length) < 0 && result >= 0) {
		result = error_errno(error, "cannot write %s", given.output);
	}
	return file_finish(context->out, given.output, result < 0 ? &later : error) < 0 ? -1 :
											  result;
}

static int show_in_output(const struct view *view, struct view_context *context,
			  struct error *error)
{
	if (given.output && strcmp(given.output, "-") != 0) {
		if (refuse_input_as_output(context->input.paths, error) < 0)
			return -1;
		return show_in_file(view, context, error);
	}
	if (view->binary && isatty(STDOUT_FILENO))
		return error_usage(error, "%s is binary, and will not be written to a terminal; %s",
				   view->name, "use --output FILE, or a pipe");
	return view->show(context, error);
}

int show_view(const struct view *view, const struct input_spec *input, const char *const *operands,
	      bool fails, struct error *error)
{
	static const char *const standard_input[] = { "-", NULL };
	struct view_context context = { .input = *input, .out = stdout };
	struct blindness blindness = { .filter = &input->filter };
	struct gate gate = { .filter = &input->filter };
	int result;

	context.input.paths = operands[0] ? operands : standard_input;
	context.input.event = given.event;
	context.input.strict = given.strict;
	context.input.perf = perf_options.perf;
	context.input.allows_no_samples = view->shows_empty_sessions;
	context.input.leaves_only |= view->leaves_only;
	if (perf_options.dry_run)
		return input_dry_run(&context.input, error);
	context.input.blindness = &blindness;
	context.input.gate = &gate;
	context.input.imports = view->shows_stalls ? &input->filter : NULL;
	result = show_in_output(view, &context, error);
	if (!result && fails)
		result = gate_status(&gate, &blindness);
	blindness_free(&blindness);
	return result;
}
