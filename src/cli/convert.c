/*
 * poor-perf convert: perf.data or the text of perf script, as rows of the profile format; and a
 * capture, as its session.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/show.h"
#include "profile/writer.h"

static const struct poptOption options[] = {
	OPTIONS_INCLUDE(stack_option_table, NULL),
	OPTIONS_INCLUDE(show_option_table, NULL),
	POPT_TABLEEND,
};

static int add_row(void *writer, const struct sample *sample, struct error *error)
{
	return writer_add(writer, sample, error);
}

/* The rows that follow it need a heading, and their files' messages, again. */
static int copy_session(void *context, const struct text *parts, size_t count, struct error *error)
{
	struct writer *writer = context;
	int result = writer_finish(writer, error);

	for (size_t i = 0; i < count; i++)
		if (parts[i].length)
			fwrite(parts[i].bytes, 1, parts[i].length, writer->out);
	writer_init(writer, writer->out, writer->columns);
	return result;
}

static void write_losses(int64_t lost, FILE *out)
{
	struct buffer message = { 0 };

	if (!lost)
		return;
	message_say(&message, clock_date(clock_wall_ns()).string, "lost: samples=%" PRId64, lost);
	fputs(buffer_string(&message), out);
	buffer_free(&message);
}

static int write_rows(struct view_context *context, struct error *error)
{
	struct writer writer;
	struct error later;
	int result;

	/* A progress line would be mixed up with the rows on a terminal. */
	context->input.hides_progress = isatty(fileno(context->out));
	writer_init(&writer, context->out, context->input.leaves_only ? 0 : COLUMNS_STACK);
	context->input.copy_session = copy_session;
	context->input.copy_context = &writer;
	result = view_read(context, add_row, &writer, error);
	if (writer_finish(&writer, result < 0 ? &later : error) < 0)
		result = -1;
	if (!result)
		write_losses(context->origin.lost_samples, context->out);
	return result;
}

int command_convert(int argc, const char **argv, struct error *error)
{
	static const struct usage usage = { .operands = "[OPTION...] [FILE...]",
					    .options = options,
					    .takes_operands = true };
	static const struct view rows = { .name = "convert",
					  .show = write_rows,
					  .shows_empty_sessions = true };
	enum call_graph call_graph = CALL_GRAPH_NONE;
	struct input_spec input = { .perf_only = true };
	const char **operands;
	int result = options_parse(&usage, argc, argv, &operands, error);

	if (result)
		return result < 0 ? -1 : EXIT_SUCCESS;
	if (options_stacks(&call_graph, &input.inlined, &(struct record_options){ 0 }, error) < 0)
		return -1;

	/* The seven plain columns do not name the event, so only one event is converted. */
	input.leaves_only = call_graph == CALL_GRAPH_NONE;
	input.all_events = !input.leaves_only;
	return show_view(&rows, &input, operands, false, error);
}
