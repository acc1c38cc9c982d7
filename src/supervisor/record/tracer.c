#include "supervisor/record/tracer.h"

#include <inttypes.h>

#include "perf/data/trace_file.h"
#include "perf/tracing.h"
#include "sys/files.h"
#include "ui/log.h"

#define LARGEST_STAT_BYTES ((size_t)1 << 20)

/* A burst is what the trace is for. */
#define BUSY_SECONDS 2

/* Each measurement makes a hole in the trace. */
#define MEASURE_INTERVAL_NS (5 * SECOND_NS)

/* Unwatched CPUs may keep the machine's rate up, and only tracing again can tell. */
#define LONGEST_SHED_NS MINUTE_NS

/* A switch is one event; an interrupt or a softirq is two. */
static int64_t count_events(void)
{
	struct buffer stat = { 0 };
	struct error ignored;
	int64_t events = 0, count;

	file_load("/proc/stat", LARGEST_STAT_BYTES, &stat, &ignored);
	for (struct text rest = buffer_text(&stat); rest.length;) {
		struct text line = text_cut(&rest, '\n');
		struct text name = text_word(&line);
		int each = text_is(name, "ctxt") +
			   2 * (text_is(name, "intr") || text_is(name, "softirq"));

		if (each && text_to_int64(text_word(&line), &count))
			events += each * count;
	}
	buffer_free(&stat);
	return events;
}

static void follow_rate(struct tracer *tracer, int64_t now_ns)
{
	int64_t events = count_events();

	if (tracer->events && events)
		tracer->rate_hz = (events - tracer->events) * 1000 /
				  ((now_ns - tracer->counted_ns) / MILLISECOND_NS);
	tracer->events = events;
	tracer->counted_ns = now_ns;
	tracer->busy_seconds =
		tracer->rate_hz > TRACING_MOST_EVENTS_HZ ? tracer->busy_seconds + 1 : 0;
}

/* The kernel does not count switches by CPU, so the trace itself is measured. */
static void shed_if_too_fast(struct tracer *tracer, const struct segments *segments, int64_t now_ns)
{
	const char *path = segments_next(segments, &(uint64_t){ segments->files.pushed - 1 });
	int cpu = -1;
	int64_t rate_hz = path ? trace_file_busiest_rate(path, tracer->asked_ns, &cpu) : 0;

	tracer->measured_ns = now_ns;
	if (rate_hz <= tracer->most_hz)
		return;
	tracer->shed_ns = now_ns;
	tracer->shed_rate_hz = tracer->rate_hz;
	log_warning("cpu %d has %" PRId64
		    " scheduler and interrupt events a second, and the limit is "
		    "%" PRId64
		    "; shedding the trace, so stalls are judged from samples until that falls",
		    cpu, rate_hz, tracer->most_hz);
}

static bool wants_cut(const struct tracer *tracer, int64_t now_ns)
{
	if (tracer->shed_ns)
		return tracer->rate_hz < tracer->shed_rate_hz / 2 || !tracer->busy_seconds ||
		       now_ns - tracer->shed_ns >= LONGEST_SHED_NS;
	return tracer->enabled && tracer->busy_seconds >= BUSY_SECONDS &&
	       now_ns - tracer->measured_ns >= MEASURE_INTERVAL_NS;
}

void tracer_set(struct tracer *tracer, struct segments *segments, bool wanted)
{
	if (tracer->enabled == (wanted && !tracer->shed_ns))
		return;
	tracer->enabled = !tracer->enabled;
	tracer->enabled_ns = clock_now_ns();
	segments_enable(segments, tracer->enabled);
}

void tracer_poll(struct tracer *tracer, struct segments *segments, bool wanted, int64_t most_hz,
		 struct metrics *metrics, struct wakeups *wakeups)
{
	int64_t now_ns = clock_now_ns();

	tracer->most_hz = most_hz;
	if (now_ns - tracer->counted_ns >= SECOND_NS)
		follow_rate(tracer, now_ns);
	wakeups_at(wakeups, tracer->counted_ns + SECOND_NS);
	if (!tracer->asked_ns && wants_cut(tracer, now_ns))
		tracer->asked_ns = now_ns;

	/* The trace resumes in a new file, whose start is how a reader knows of the hole. */
	if (tracer->asked_ns && segments_cover(segments, tracer->asked_ns, now_ns, wakeups)) {
		if (tracer->shed_ns) {
			tracer->shed_ns = 0;
			log_info("tracing again");
		} else {
			shed_if_too_fast(tracer, segments, now_ns);
		}
		tracer->asked_ns = 0;
	}
	metrics->trace_shed = tracer->shed_ns;
	tracer_set(tracer, segments, wanted);
	control_settled(&segments->perf.control);
}
