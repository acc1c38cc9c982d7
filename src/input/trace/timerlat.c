#include "input/trace/timerlat.h"

#include <stdio.h>

/* The events with which each activation begins. */
enum { AT_HOLE, AT_SLEEP, AT_ENTER, AT_HANDLER, AT_WAKING, AT_LEAVE, FIRST_EVENTS };

struct timerlat_cpu {
	int thread;	/* the tracer's; 0 until it has run */
	int holder;	/* of the CPU */
	int64_t due_ns; /* 0 between activations */
	size_t first;	/* the index of the activation's first event */
	size_t left_at; /* and that of a switch to a thread that is not known yet; or 0 */
	bool has_timer_noise;
};

static struct trace_event *event_at(const struct timerlat *timerlat, size_t index)
{
	return &timerlat->trace->capture.trace.events[index];
}

static struct trace_event event_of(const struct ftrace_line *line, enum trace_kind kind,
				   int64_t time_ns)
{
	return (struct trace_event){ time_ns,
				     kind,
				     line->cpu,
				     line->tid,
				     line->pid,
				     .prio = PRIO_UNKNOWN,
				     .other_prio = PRIO_UNKNOWN };
}

/* The number that follows the word. */
static bool find_number(struct text text, const char *word, int64_t *number)
{
	while (text.length)
		if (text_is(text_word(&text), word))
			return text_to_int64(text_word(&text), number) && *number >= 0;
	return false;
}

static int begin_activation(struct timerlat *timerlat, const struct ftrace_line *line,
			    int64_t late_ns, struct error *error)
{
	static const enum trace_kind kinds[FIRST_EVENTS] = { TRACE_HOLE,   TRACE_SLEEP,
							     TRACE_ENTER,  TRACE_HANDLER,
							     TRACE_WAKING, TRACE_LEAVE };
	struct timerlat_cpu *cpu = &timerlat->cpus[line->cpu];

	*cpu = (struct timerlat_cpu){ cpu->thread, line->tid, MAX(line->time_ns - late_ns, 2),
				      .first = timerlat->trace->capture.trace.count };
	for (int at = 0; at < FIRST_EVENTS; at++) {
		struct trace_event event =
			event_of(line, kinds[at], at < AT_ENTER ? cpu->due_ns - 1 : line->time_ns);

		event.in_interrupt = at > AT_ENTER;
		event.other_tid = at == AT_WAKING ? cpu->thread : 0;
		event.other_cpu = (int16_t)line->cpu;
		if (at == AT_ENTER)
			text_copy(TEXT("timer"), event.name, sizeof(event.name));
		if (at == AT_SLEEP || at == AT_HANDLER)
			event.timer = (uint64_t)line->cpu + 1;
		event.due_ns = at == AT_SLEEP ? cpu->due_ns : 0;
		if (at == AT_HANDLER)
			event.timer_now_ns = line->time_ns;
		if (imported_trace_add(timerlat->trace, &event, error) < 0)
			return -1;
	}
	return 0;
}

static int switch_away(struct timerlat *timerlat, const struct ftrace_line *line,
		       struct error *error)
{
	struct timerlat_cpu *cpu = &timerlat->cpus[line->cpu];
	struct trace_event event = event_of(line, TRACE_SWITCH, line->time_ns);

	event.tid = cpu->holder;
	event.pid = -1;
	event.other_tid = cpu->thread;
	cpu->left_at = timerlat->trace->capture.trace.count;
	return imported_trace_add(timerlat->trace, &event, error);
}

/* The switch is moved to where the thread read its clock, so that the delay is the tracer's. */
static int end_activation(struct timerlat *timerlat, const struct ftrace_line *line,
			  struct error *error)
{
	struct timerlat_cpu *cpu = &timerlat->cpus[line->cpu];
	char name[32];

	snprintf(name, sizeof(name), "timerlat/%d", line->cpu);
	imported_trace_name(timerlat->trace, line->tid, text_of(name));
	cpu->thread = line->tid;
	if (!cpu->due_ns)
		return 0;
	if (!cpu->left_at && cpu->holder != line->tid && switch_away(timerlat, line, error) < 0)
		return -1;
	if (cpu->left_at) {
		event_at(timerlat, cpu->left_at)->time_ns = line->time_ns;
		event_at(timerlat, cpu->left_at)->other_tid = line->tid;
	}
	event_at(timerlat, cpu->first + AT_WAKING)->other_tid = line->tid;
	cpu->due_ns = 0;
	return 0;
}

/* "NAME:NUMBER start SECONDS duration NS ns". A duration leaves out what interrupted it. */
static int add_interrupt(struct timerlat *timerlat, const struct ftrace_line *line,
			 struct text noise, bool soft, struct error *error)
{
	struct timerlat_cpu *cpu = &timerlat->cpus[line->cpu];
	struct trace_event enter = event_of(line, TRACE_ENTER, 0), leave;
	struct text rest = noise, name = text_trim(text_cut(&rest, ':'));
	int64_t length_ns, start_ns;

	if (!find_number(noise, "duration", &length_ns))
		return 0;
	while (rest.length && !text_is(text_word(&rest), "start"))
		continue;
	if (!soft || !ftrace_line_seconds(text_word(&rest), &start_ns) ||
	    start_ns > line->time_ns || start_ns < cpu->due_ns)
		start_ns = line->time_ns - length_ns;
	enter.time_ns = MAX(start_ns, cpu->due_ns);
	enter.soft = soft;
	text_copy(name, enter.name, sizeof(enter.name));
	leave = enter;
	leave.kind = TRACE_LEAVE;
	leave.time_ns = MAX(line->time_ns, enter.time_ns);
	if (soft || cpu->has_timer_noise)
		return imported_trace_add(timerlat->trace, &enter, error) ?:
			       imported_trace_add(timerlat->trace, &leave, error);

	/* The first to end is the one in which the timer fired. */
	cpu->has_timer_noise = true;
	enter.time_ns = MIN(enter.time_ns, event_at(timerlat, cpu->first + AT_ENTER)->time_ns);
	*event_at(timerlat, cpu->first + AT_ENTER) = enter;
	*event_at(timerlat, cpu->first + AT_LEAVE) = leave;
	return 0;
}

static int add_noise(struct timerlat *timerlat, const struct ftrace_line *line, struct error *error)
{
	struct timerlat_cpu *cpu = &timerlat->cpus[line->cpu];
	struct trace_event nmi = event_of(line, TRACE_NMI, line->time_ns);
	struct text noise = line->rest;

	if (cpu->left_at && line->tid != cpu->holder) {
		cpu->holder = event_at(timerlat, cpu->left_at)->other_tid = line->tid;
		cpu->left_at = 0;
	}
	if (text_skip(&noise, "irq_noise:"))
		return add_interrupt(timerlat, line, noise, false, error);
	if (text_skip(&noise, "softirq_noise:"))
		return add_interrupt(timerlat, line, noise, true, error);
	if (text_skip(&noise, "nmi_noise:") && find_number(noise, "duration", &nmi.length_ns))
		return imported_trace_add(timerlat->trace, &nmi, error);
	if (!text_skip(&noise, "thread_noise:") || cpu->left_at)
		return 0;
	noise = text_trim(noise);
	if (memrchr(noise.bytes, ':', noise.length))
		imported_trace_name(
			timerlat->trace, line->tid,
			text_between(noise.bytes, memrchr(noise.bytes, ':', noise.length)));
	return switch_away(timerlat, line, error);
}

int timerlat_add(struct timerlat *timerlat, const struct ftrace_line *line, struct error *error)
{
	int64_t late_ns;

	if (line->cpu < 0 || line->cpu >= CPUS_MAX)
		return imported_trace_add(timerlat->trace, &(struct trace_event){ .cpu = -1 },
					  error);
	timerlat->cpus = timerlat->cpus ?: memory_alloc(CPUS_MAX, sizeof(*timerlat->cpus));
	if (!text_starts_with(line->rest, "#") ||
	    !find_number(line->rest, "timer_latency", &late_ns))
		return timerlat->cpus[line->cpu].due_ns ? add_noise(timerlat, line, error) : 0;
	if (text_contains(line->rest, " irq "))
		return begin_activation(timerlat, line, late_ns, error);
	return text_contains(line->rest, " thread ") ? end_activation(timerlat, line, error) : 0;
}

void timerlat_lose(struct timerlat *timerlat, int cpu)
{
	if (!timerlat->cpus || !timerlat->cpus[cpu].due_ns)
		return;
	event_at(timerlat, timerlat->cpus[cpu].first + AT_WAKING)->other_tid = 0;
	timerlat->cpus[cpu].due_ns = 0;
}
