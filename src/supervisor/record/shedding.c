#include "supervisor/record/shedding.h"

#include <sys/param.h>

#include "perf/tracing.h"
#include "sys/clock.h"
#include "sys/files.h"

#define LARGEST_STAT_BYTES ((size_t)1 << 20)

/* Other CPUs may keep the machine's rate up, and only tracing again can tell. */
#define LONGEST_SHED_NS (5 * MINUTE_NS)

/* A switch is one event; an interrupt or a softirq is two. */
int64_t shedding_count_events(void)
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

/* The second step takes two seconds, since a storm of interrupts is what the trace is for. */
void shedding_note_busy(struct shedding *shedding, const struct trace_detail *detail,
			const cpu_set_t *busy, int64_t now_ns)
{
	FOR_EACH_CPU (cpu, busy) {
		if (!cpus_has(&shedding->wanted.reduced, cpu))
			shedding->shed_ns = now_ns;
		cpus_add(&shedding->wanted.reduced, cpu);
		if (cpus_has(&shedding->still_busy, cpu))
			cpus_add(&shedding->wanted.minimal, cpu);
	}
	CPU_AND(&shedding->still_busy, busy, &detail->reduced);
}

void shedding_poll(struct shedding *shedding, int64_t (*count_events)(void), int64_t now_ns)
{
	int64_t events, rate_hz;

	if (!shedding->shed_ns || now_ns - shedding->counted_ns < SECOND_NS)
		return;
	events = count_events();
	rate_hz = (events - shedding->events) * 1000 /
		  ((now_ns - shedding->counted_ns) / MILLISECOND_NS);
	if (now_ns - shedding->shed_ns >= LONGEST_SHED_NS ||
	    (shedding->events &&
	     rate_hz < MAX(shedding->highest_hz, TRACING_MOST_EVENTS_HZ / 2) / 2)) {
		*shedding = (struct shedding){ 0 };
		return;
	}
	if (shedding->events)
		shedding->highest_hz = MAX(shedding->highest_hz, rate_hz);
	shedding->events = events;
	shedding->counted_ns = now_ns;
}
