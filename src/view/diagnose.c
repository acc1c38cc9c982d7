#include "view/diagnose.h"

#include "analysis/diagnosis.h"
#include "input/read.h"

struct reading {
	const struct filter *filter;
	struct sink sink;
	struct session_list *sessions;
	size_t next_session;
	struct diagnosis diagnosis;
};

/*
 * Finishes the diagnosis of every earlier session, even one without samples, and starts that of
 * the given one. NULL finishes them all.
 */
static void advance_to(struct reading *reading, const struct session *session)
{
	while (!session || reading->diagnosis.session != session) {
		if (reading->diagnosis.session)
			diagnosis_finish(&reading->diagnosis);
		if (reading->next_session == reading->sessions->count)
			return;
		diagnosis_init(&reading->diagnosis,
			       reading->sessions->sessions[reading->next_session++]);
	}
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct reading *reading = state;

	advance_to(reading, sample->session);
	if (reading->diagnosis.session)
		diagnosis_add(&reading->diagnosis, sample);
	if (!reading->sink.sample || !filter_keeps_sample(reading->filter, sample))
		return 0;
	return reading->sink.sample(reading->sink.state, sample, error);
}

static int forward_message(void *state, const struct session *session, struct text body,
			   struct error *error)
{
	const struct sink *sink = &((struct reading *)state)->sink;

	return sink->message ? sink->message(sink->state, session, body, error) : 0;
}

int diagnose_input(const struct input_spec *spec, const struct sink *sink,
		   struct session_list *sessions, struct error *error)
{
	struct reading reading = { .filter = &spec->filter, .sessions = sessions };
	const struct sink ours = { .sample = add_sample,
				   .message = forward_message,
				   .state = &reading };
	struct input_spec unfiltered = *spec;
	int result;

	if (sink)
		reading.sink = *sink;
	unfiltered.filter = (struct filter){ 0 };
	result = input_read(&unfiltered, &ours, sessions, error);
	advance_to(&reading, NULL);
	return result;
}
