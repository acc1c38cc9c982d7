#include "view/meter.h"

#include <inttypes.h>
#include <stdio.h>

#include "profile/event.h"
#include "profile/session.h"
#include "profile/thread.h"
#include "tally/time_scale.h"

static int change_event(struct meter *meter, const struct sample *sample, struct error *error)
{
	struct text event = event_plain_name(sample->event), unit = event;
	bool wall_clock = text_is(event, WALL_CLOCK_EVENT);
	bool cpu_clock = text_is(event, "cpu-clock") || text_is(event, "task-clock");
	const struct time_scale time = time_scale_of(sample);

	/* Input without periods has weights of 1, which must not be taken for nanoseconds. */
	meter->uses_weight = wall_clock || (meter->by_weight && event.length &&
					    (!cpu_clock || sample->weight > 1));
	meter->period_ns = 0;
	if (meter->by_time && !time.unknown) {
		meter->uses_weight = !time.period_ns;
		meter->period_ns = time.period_ns;
		unit = TEXT(UNIT_NS);
	} else if (!meter->uses_weight)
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
	meter->session = sample->session->number;
	return 0;
}

int meter_add(struct meter *meter, const struct sample *sample, uint64_t *amount,
	      struct error *error)
{
	bool same = meter->unit[0] && meter->session == sample->session->number &&
		    text_is(sample->event, meter->spelling);

	if (!same && change_event(meter, sample, error) < 0)
		return -1;
	*amount = meter->uses_weight	     ? sample->weight :
		  (uint64_t)meter->period_ns ?:
					       sample_count(sample);
	if (*amount > INT64_MAX - meter->total)
		return error_set(error, "the samples add up to 2^63 or more; %s",
				 "select fewer, or scale their weights down");
	meter->total += *amount;
	return 0;
}

struct label meter_format(const struct meter *meter, uint64_t amount)
{
	struct label label;

	if (meter_is_time(meter))
		return clock_duration((int64_t)amount);
	snprintf(label.string, sizeof(label.string), "%" PRIu64, amount);
	return label;
}

void meter_describe(const struct meter *meter, struct buffer *out)
{
	buffer_printf(out, "%s%s%s", meter->uses_weight ? "weight" : "samples",
		      meter->event[0] ? " of " : "", meter->event);
}
