#include "view/diagnose.h"

#include "input/read.h"
#include "verdict/diagnosis.h"
#include "view/gate.h"

#define DIAGNOSIS_MOST_MIB 96
#define SAMPLES_BETWEEN_CHECKS 256

struct reading {
	const struct filter *filter;
	struct gate *gate;
	struct sink sink;
	struct session_list *sessions;
	struct diagnosis diagnosis;
	uint64_t samples;
};

static void finish(struct reading *reading)
{
	if (reading->diagnosis.session)
		diagnosis_finish(&reading->diagnosis);
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct reading *reading = state;
	const struct session *session = sample->session;

	if (reading->diagnosis.session != session) {
		finish(reading);
		diagnosis_init(&reading->diagnosis, reading->sessions->open);
	}
	diagnosis_add(&reading->diagnosis, sample);
	if (++reading->samples % SAMPLES_BETWEEN_CHECKS == 0 &&
	    diagnosis_bytes(&reading->diagnosis) >> 20 >= DIAGNOSIS_MOST_MIB)
		return error_set(error,
				 "%s: session %d has more tasks, functions and stacks than can be "
				 "judged in %d MiB; use report top, folded or flame",
				 session->input, session->number, DIAGNOSIS_MOST_MIB);
	if (!reading->sink.sample || !filter_keeps_sample(reading->filter, sample))
		return 0;
	return reading->sink.sample(reading->sink.state, sample, error);
}

static int add_session(void *state, struct session *session, struct error *error)
{
	struct reading *reading = state;
	struct diagnosis without_samples;

	if (reading->diagnosis.session == session)
		finish(reading);
	if (!session->diagnosed) {
		diagnosis_init(&without_samples, session);
		diagnosis_finish(&without_samples);
	}
	if (reading->gate)
		gate_add(reading->gate, session);
	return reading->sink.session ? reading->sink.session(reading->sink.state, session, error) :
				       0;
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
	struct reading reading = { &spec->filter, spec->gate, .sink = *sink, .sessions = sessions };
	const struct sink ours = { .sample = add_sample,
				   .message = forward_message,
				   .state = &reading,
				   .session = add_session };
	struct input_spec unfiltered = *spec;
	int result;

	unfiltered.filter = (struct filter){ 0 };
	result = input_read(&unfiltered, &ours, sessions, error);
	finish(&reading);
	return result;
}
