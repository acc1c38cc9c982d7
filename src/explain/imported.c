#include "explain/imported.h"

#include <stdlib.h>

#include "explain/imported_delays.h"
#include "explain/machine_facts.h"
#include "explain/stalls.h"
#include "trace/breakdowns.h"
#include "trace/lanes.h"
#include "trace/misses.h"
#include "ui/log.h"
#include "verdict/diagnosis.h"
#include "verdict/traced_stacks.h"

#define DELAYS_A_SESSION 64

static void name_functions(struct imported_trace *trace, struct session *session)
{
	struct hashmap given = { 0 };
	struct traced_stacks stacks;

	traced_stacks_init(&stacks, session);
	for (size_t i = 0; i < session->incident_count; i++) {
		for (size_t j = 0; j < session->incidents[i].stack_count; j++) {
			const struct stack_use *use = &session->incidents[i].stacks[j];
			const int64_t event[] = { use->time_ns, use->tid };
			struct sample sample = { session, use->time_ns, .tid = use->tid,
						 .weight = 1, .pid = use->tid };
			const size_t known = given.count;

			if (hashmap_add(&given, HASHMAP_KEY(event)) == known &&
			    stack_store_find(&trace->stacks, &sample))
				traced_stacks_add(&stacks, &sample);
		}
	}
	traced_stacks_finish(&stacks);
	hashmap_free(&given);
}

static void explain_session(struct imported_trace *trace, struct traced_capture *traced,
			    bool with_timelines, struct session *session)
{
	struct diagnosis diagnosis;

	traced->session = session;
	breakdowns_add(&traced->index, session);
	name_functions(trace, session);
	for (size_t i = session->incident_count; i--;)
		if (session->incidents[i].doubtful && misses_is_refuted(&session->incidents[i], 0))
			session_remove_incident(session, i);
	if (with_timelines)
		lanes_add(&traced->index, session);
	for (size_t i = 0; !with_timelines && i < session->incident_count; i++)
		session->incidents[i].span_count = 0;
	machine_facts_add(&trace->capture, session);
	diagnosis_init(&diagnosis, session);
	diagnosis_finish(&diagnosis);
	session->cpus = trace->capture.manifest.settings.traced;
}

static struct session new_session(const struct imported_trace *trace, struct text note,
				  const struct delay *delays, size_t count)
{
	struct session session = { .date = { NO_DATE },
				   .kind = SESSION_IMPORTED,
				   .host = trace->host[0] ? text_duplicate(text_of(trace->host)) :
							    NULL,
				   .note = text_duplicate(note),
				   .frequency_hz = -1,
				   .has_trace = true,
				   .wall_ns = -1,
				   .clock_ns = -1 };

	for (size_t i = 0; i < count; i++) {
		const struct delay *delay = &delays[i];
		const struct stall stall = { delay->cpu,
					     delay->start_ns,
					     delay->end_ns,
					     delay->end_ns,
					     delay->late_ns,
					     delay->ongoing,
					     -1,
					     -1,
					     SOURCE_THREAD,
					     .tid = delay->tid };

		session_add_incident(&session, &stall)->doubtful = delay->doubtful;
	}
	return session;
}

int imported_explain(struct imported_trace *trace, const struct filter *filter, bool with_timelines,
		     int (*take)(void *context, struct text lines, struct error *error),
		     void *context, struct error *error)
{
	struct buffer note = { 0 }, lines = { 0 };
	struct imported_delays delays;
	struct traced_capture traced;
	size_t done = 0;
	int result;

	trace->capture.manifest.settings.miss_threshold_ns = filter->longer_than_ns;
	trace->capture.manifest.session.recorder = text_duplicate(TEXT("history"));
	traced_capture_init(&traced, &trace->capture, &trace->capture.manifest.session);
	delays = imported_delays_find(trace, &traced.index, filter);
	imported_delays_describe(trace, &delays, filter, &note);
	log_info("%s: %s", trace->name, buffer_string(&note));
	do {
		size_t count = MIN(delays.count - done, DELAYS_A_SESSION);
		struct session session = new_session(trace, buffer_text(&note),
						     count ? delays.delays + done : NULL, count);

		explain_session(trace, &traced, with_timelines, &session);
		lines.length = 0;
		session_write_head(&session, &lines);
		session_write_tail(&session, NO_DATE, &lines);
		result = take(context, buffer_text(&lines), error);
		session_free(&session);
		done += count;
	} while (result >= 0 && done < delays.count);
	traced_capture_free(&traced);
	free(delays.delays);
	buffer_free(&note);
	buffer_free(&lines);
	return result;
}
