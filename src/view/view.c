#include "view/view.h"

int view_read(struct view_context *context,
	      int (*add)(void *state, const struct sample *sample, struct error *error),
	      void *state, struct error *error)
{
	const struct sink sink = { .sample = add, .state = state };

	return input_read(&context->input, &sink, &context->sessions, error);
}

void view_describe_origin(const struct view_context *context, struct buffer *out)
{
	const struct session *first = NULL;
	bool one_host = true;
	size_t count = 0;
	double lost = 0;

	for (size_t i = 0; i < context->sessions.count; i++) {
		const struct session *session = context->sessions.sessions[i];

		if (!session->number || !filter_keeps_session(&context->input.filter, session))
			continue;
		first = count++ ? first : session;
		one_host = one_host && text_equal(text_of(session->host), text_of(first->host));
		lost += session->lost_samples > 0 ? (double)session->lost_samples : 0;
	}
	if (!first)
		return;
	if (first->host && one_host)
		buffer_printf(out, "%s, ", first->host);
	if (count > 1)
		buffer_printf(out, "%zu sessions from ", count);
	buffer_append(out, first->date.string[0] ? text_of(first->date.string) :
						   text_basename(text_of(first->input)));
	if (lost > 0)
		buffer_printf(out, ", %.0f lost", lost);
}

int view_parse_limit(const char *string, size_t *limit, struct error *error)
{
	int number = 0;

	if (string && (!text_to_int(text_of(string), &number) || number < 1))
		return error_usage(error, "--limit: '%s' is not a whole number above 0", string);
	*limit = string ? (size_t)number : SIZE_MAX;
	return 0;
}
