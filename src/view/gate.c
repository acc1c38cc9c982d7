#include "view/gate.h"

#include "words/verdict.h"

/* Of the stalls that were only counted, no more is known than the length of the longest. */
static void add_unexplained(struct gate *gate, const struct session *session)
{
	struct filter by_place = *gate->filter;
	int64_t count = verdict_unexplained_count(session);

	by_place.has_length = by_place.realtime = false;
	if (!filter_keeps_session(&by_place, session) ||
	    (gate->filter->has_length &&
	     session->omitted_longest_ns <= gate->filter->longer_than_ns))
		return;
	gate->unexplained += MIN(count, INT64_MAX - gate->unexplained);
	*(gate->filter->realtime ? &gate->went_unwatched : &gate->has_stalls) = true;
}

void gate_add(struct gate *gate, const struct session *session)
{
	if (verdict_unexplained_count(session))
		add_unexplained(gate, session);
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *incident = &session->incidents[i];

		if (verdict_is_unwatched_time(incident))
			gate->went_unwatched |=
				filter_keeps_time(gate->filter, session, incident->stall.start_ns);
		else if (incident->stall.source != SOURCE_LONGEST)
			gate->has_stalls |= filter_keeps_incident(gate->filter, session, incident);
	}

	/* The original poor-perf wrote a session for each stall, and nothing of the stall. */
	gate->has_stalls |= !session->incident_count && session->kind == SESSION_WATCHDOG &&
			    filter_keeps_session(gate->filter, session);
}

int gate_status(const struct gate *gate, const struct blindness *blindness)
{
	if (gate->has_stalls)
		return EXIT_STALLED;
	return gate->went_unwatched || blindness->total_ns ? EXIT_UNWATCHED : 0;
}
