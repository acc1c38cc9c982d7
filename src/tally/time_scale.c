#include "tally/time_scale.h"

#include "profile/event.h"
#include "profile/thread.h"

struct time_scale time_scale_of(const struct sample *sample)
{
	const struct text event = event_plain_name(sample->event);
	const bool is_clock = text_is(event, "cpu-clock") || text_is(event, "task-clock");
	struct time_scale scale = { .session = sample->session->number };

	if (text_is(event, WALL_CLOCK_EVENT) || text_is(event, OFF_CPU_EVENT))
		scale.of_spans = true;
	else if ((is_clock || text_is(event, "cycles")) && sample->session->frequency_hz > 0 &&
		 !text_is(text_of(sample->session->event), WALL_CLOCK_EVENT))
		scale.period_ns = SECOND_NS / sample->session->frequency_hz;
	else
		scale.unknown = !is_clock || sample->weight <= 1;
	return scale;
}

void time_scale_add_session(struct time_scale *scale, const struct sample *sample)
{
	struct time_scale next = time_scale_of(sample);

	next.unknown |= scale->session && (scale->unknown || scale->period_ns != next.period_ns);
	*scale = next;
}

int64_t time_scale_ns(const struct time_scale *scale, struct totals totals)
{
	int64_t ns;

	if (!scale->period_ns)
		return (int64_t)MIN(totals.weight, INT64_MAX);
	return __builtin_mul_overflow(totals.samples, scale->period_ns, &ns) ? INT64_MAX : ns;
}
