#include "view/meter.h"

#include "profile/event.h"
#include "profile/thread.h"

static int change_event(struct meter *meter, const struct sample *sample, struct error *error)
{
	struct text event = event_plain_name(sample->event), unit = event;
	bool wall_clock = text_is(event, WALL_CLOCK_EVENT);
	bool cpu_clock = text_is(event, "cpu-clock") || text_is(event, "task-clock");

	/* Input without periods has weights of 1, which for a clock is no time. */
	meter->weighs = wall_clock ||
			(meter->by_weight && event.length && (!cpu_clock || sample->weight > 1));
	if (!meter->weighs)
		unit = TEXT(UNIT_SAMPLES);
	else if (wall_clock || cpu_clock)
		unit = TEXT(UNIT_NS);
	unit.length = unit.length < sizeof(meter->unit) ? unit.length : sizeof(meter->unit) - 1;

	meter->mixed = meter->mixed || (meter->unit[0] && !text_is(unit, meter->unit));
	if (meter->mixed && !meter->may_mix)
		return error_set(error,
				 "cannot add up %s and %.*s; choose with --event or --session",
				 meter->unit, TEXT_ARGS(unit));
	text_copy(sample->event, meter->spelling, sizeof(meter->spelling));
	text_copy(event, meter->event, sizeof(meter->event));
	text_copy(unit, meter->unit, sizeof(meter->unit));
	meter->session = sample->session;
	return 0;
}

int meter_take(struct meter *meter, const struct sample *sample, uint64_t *amount,
	       struct error *error)
{
	bool same = meter->session == sample->session && text_is(sample->event, meter->spelling);

	if (!same && change_event(meter, sample, error) < 0)
		return -1;
	*amount = meter->weighs ? sample->weight : sample_count(sample);
	if (*amount > INT64_MAX - meter->total)
		return error_set(error, "the samples add up to 2^63 or more; %s",
				 "select fewer, or scale their weights down");
	meter->total += *amount;
	return 0;
}

void meter_origin(const struct report *report, const struct session_list *sessions,
		  struct buffer *out)
{
	const struct session *first = NULL;
	bool one_host = true;
	size_t count = 0;
	double lost = 0;

	for (size_t i = 0; i < sessions->count; i++) {
		const struct session *session = sessions->sessions[i];

		if (!session->number || !filter_keeps_session(&report->filter, session))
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

void meter_describe(const struct meter *meter, struct buffer *out)
{
	buffer_printf(out, "%s%s%s", meter->weighs ? "weight" : "samples",
		      meter->event[0] ? " of " : "", meter->event);
}
