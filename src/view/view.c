#include "view/view.h"

#include <inttypes.h>
#include <unistd.h>

#include "view/diagnose.h"

struct reading {
	struct view_context *context;
	int (*add)(void *state, const struct sample *sample, struct error *error);
	void *state;
};

static int forward_sample(void *state, const struct sample *sample, struct error *error)
{
	const struct reading *reading = state;

	return reading->add(reading->state, sample, error);
}

static int add_to_origin(void *state, struct session *session, struct error *error)
{
	struct view_context *context = ((struct reading *)state)->context;
	struct view_origin *origin = &context->origin;

	(void)error;
	if (!session->number || !filter_keeps_session(&context->input.filter, session))
		return 0;
	if (!origin->sessions++) {
		text_copy(text_of(session->host), origin->host, sizeof(origin->host));
		text_copy(session->date.string[0] ? text_of(session->date.string) :
						    text_basename(text_of(session->input)),
			  origin->first, sizeof(origin->first));
	}
	if (!text_is(text_of(session->host), origin->host))
		origin->host[0] = '\0';
	if (session->lost_samples > 0)
		origin->lost_samples +=
			MIN(session->lost_samples, INT64_MAX - origin->lost_samples);
	return 0;
}

int view_read(struct view_context *context,
	      int (*add)(void *state, const struct sample *sample, struct error *error),
	      void *state, struct error *error)
{
	struct reading reading = { context, add, state };
	const struct sink sink = { forward_sample, .state = &reading, .session = add_to_origin };
	struct session_list sessions = { 0 };
	int result = input_read(&context->input, &sink, &sessions, error);

	session_list_free(&sessions);
	return result;
}

int view_read_sessions(struct view_context *context,
		       int (*add)(void *state, struct session *session, struct error *error),
		       void *state, struct error *error)
{
	struct session_list sessions = { 0 };
	int result;

	/* A progress line would be mixed up with what is printed of a long input. */
	context->input.hides_progress = isatty(fileno(context->out));
	result = diagnose_input(&context->input, &(struct sink){ .state = state, .session = add },
				&sessions, error);
	session_list_free(&sessions);
	return result;
}

void view_describe_origin(const struct view_context *context, struct buffer *out)
{
	const struct view_origin *origin = &context->origin;

	if (origin->host[0])
		buffer_printf(out, "%s, ", origin->host);
	if (origin->sessions > 1)
		buffer_printf(out, "%zu sessions from ", origin->sessions);
	buffer_append(out, text_of(origin->first));
	if (origin->lost_samples)
		buffer_printf(out, ", %" PRId64 " lost", origin->lost_samples);
}

int view_parse_limit(const char *string, size_t *limit, struct error *error)
{
	int number = 0;

	if (string && (!text_to_int(text_of(string), &number) || number < 1))
		return error_usage(error, "--limit: '%s' is not a whole number above 0", string);
	*limit = string ? (size_t)number : SIZE_MAX;
	return 0;
}
