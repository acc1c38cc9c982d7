#include "supervisor/detect/detector.h"

#include "sys/clock.h"

#define LONG_THRESHOLD_NS (500 * MILLISECOND_NS)
#define SETTLING_PERIOD_NS (5 * MILLISECOND_NS)
#define SETTLING_THRESHOLD_NS (20 * MILLISECOND_NS)
#define FAIR_SERVER_GAP_NS (50 * MILLISECOND_NS)
#define SETTLE_MARGIN_NS (50 * MILLISECOND_NS)
#define STALLS_IN_A_BURST 50

/* A short threshold asks for precision; a long one, for few wake-ups. */
int64_t timing_period_ns(int64_t threshold_ns)
{
	return threshold_ns < LONG_THRESHOLD_NS ? threshold_ns / 4 : threshold_ns / 5 * 2;
}

struct timing timing_for(int64_t threshold_ns, int64_t period_ns, int64_t gap_ns)
{
	return (struct timing){
		.threshold_ns = threshold_ns,
		.period_ns = period_ns,
		.settle_ns = MAX(gap_ns, FAIR_SERVER_GAP_NS) + SETTLE_MARGIN_NS,
		.settling_period_ns = MIN(period_ns, SETTLING_PERIOD_NS),
		.settling_threshold_ns = MIN(threshold_ns, SETTLING_THRESHOLD_NS),
	};
}

void detector_init(struct detector *detector, const struct timing *timing, int cpu)
{
	*detector = (struct detector){ .timing = timing, .stall.cpu = cpu };
}

/* How long the heartbeat must be punctual for the stall to be over. */
static int64_t calm_ns(const struct detector *detector)
{
	int64_t settle_ns = detector->timing->settle_ns;

	return detector->in_burst ? settle_ns : MIN(settle_ns, detector->stall.starved_ns);
}

static void begin(struct detector *detector, int64_t due_ns, int64_t now_ns)
{
	const struct timing *timing = detector->timing;

	/* It began at some time between the last beat and this one's being due. */
	int64_t start_ns = MAX(due_ns - timing->period_ns / 2, detector->stall.end_ns);

	detector->bucket_ns = MAX(detector->bucket_ns, now_ns) + timing->settle_ns;
	detector->in_burst = detector->bucket_ns - now_ns > STALLS_IN_A_BURST * timing->settle_ns;
	detector->stall = (struct stall){ .cpu = detector->stall.cpu,
					  .start_ns = start_ns,
					  .trigger_ns = now_ns,
					  .end_ns = due_ns,
					  .starved_ns = due_ns - start_ns,
					  .ongoing = true };
}

static void extend(struct detector *detector, int64_t due_ns, int64_t seen_ns)
{
	struct stall *stall = &detector->stall;

	if (seen_ns <= stall->end_ns)
		return;
	stall->starved_ns += seen_ns - MAX(due_ns, stall->end_ns);
	stall->end_ns = seen_ns;

	/* A lesser lateness does not renew the wait, or a busy CPU's stall would never end. */
	if (seen_ns - due_ns > detector->timing->threshold_ns)
		detector->settles_ns = seen_ns + calm_ns(detector);
}

/* The next beat ends the stall, however late it is. */
static void skip_settling(struct detector *detector)
{
	detector->settles_ns = detector->hog_gone_ns = 0;
	detector->excused_ns = detector->stall.end_ns;
}

/* A beat that is yet to come ends nothing before its time: the hog may be seen to stay. */
static bool is_over(const struct detector *detector, int64_t due_ns, int64_t now_ns)
{
	return detector->followed_ns != detector->stall.trigger_ns &&
	       MIN(due_ns, now_ns) > detector->settles_ns;
}

enum finding detector_step(struct detector *detector, const struct beat *beat, int64_t now_ns)
{
	int64_t due_ns = MAX(beat->due_ns, detector->excused_ns);
	int64_t late_ns = beat->seen_ns - due_ns;
	enum finding finding = FOUND_NOTHING;

	if (detector->stall.ongoing && is_over(detector, due_ns, now_ns)) {
		detector->stall.ongoing = false;
		return FOUND_END;
	}
	if (beat->due_ns <= detector->finished_due_ns)
		return FOUND_NOTHING;
	if (beat->ran)
		detector->finished_due_ns = beat->due_ns;
	if (!detector->stall.ongoing && late_ns > detector->timing->threshold_ns) {
		begin(detector, due_ns, now_ns);
		finding = FOUND_BEGINNING;
	}
	if (detector->stall.ongoing && late_ns > detector->timing->settling_threshold_ns)
		extend(detector, due_ns, beat->seen_ns);
	if (beat->ran && beat->seen_ns < detector->hog_gone_ns)
		skip_settling(detector);
	return finding;
}

struct trigger detector_trigger(const struct detector *detector, int tid)
{
	const struct stall *stall = &detector->stall;

	return (struct trigger){ .kind = TRIGGER_HEARTBEAT,
				 .cpu = stall->cpu,
				 .tid = tid,
				 .from_ns = stall->start_ns,
				 .to_ns = stall->end_ns,
				 .fired_ns = stall->trigger_ns };
}

void detector_hog_stays(struct detector *detector, int64_t now_ns)
{
	extend(detector, detector->stall.end_ns, now_ns);
	detector->settles_ns = now_ns + calm_ns(detector);
}

void detector_hog_left(struct detector *detector, int64_t due_ns, int64_t now_ns)
{
	int64_t late_ns = due_ns > detector->finished_due_ns ? now_ns - due_ns : 0;
	int64_t turn_ns = 2 * detector->timing->settling_threshold_ns;

	if (late_ns > detector->timing->settling_threshold_ns)
		extend(detector, due_ns, now_ns);
	if (late_ns > 0)
		detector->hog_gone_ns = now_ns + turn_ns;
	else
		skip_settling(detector);
}

void detector_excuse(struct detector *detector, int64_t now_ns)
{
	detector->stall.ongoing = false;
	detector->excused_ns = now_ns;
}

int64_t detector_deadline(const struct detector *detector, int64_t due_ns, int64_t now_ns)
{
	if (detector->stall.ongoing)
		return now_ns + calm_ns(detector) / 4;
	if (due_ns == NEVER_NS)
		return NEVER_NS;

	/* The beat has run, and its thread was preempted before it could set the next one. */
	if (due_ns <= detector->finished_due_ns)
		return now_ns + detector->timing->period_ns;
	return MAX(due_ns, detector->excused_ns) + detector->timing->threshold_ns + 1;
}
