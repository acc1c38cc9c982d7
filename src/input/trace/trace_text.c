#include "input/trace/trace_text.h"

#include <stdlib.h>

#include "input/trace/event_text.h"
#include "input/trace/timerlat.h"
#include "perf/script/text.h"
#include "trace/kernel_names.h"

#define DEEPEST_FTRACE_STACK 128

struct text_cpu {
	bool in_irq, in_softirq, in_timer;
	size_t latest; /* the index of its latest line's event, and 1; 0 if that line had none */
};

struct text_reader {
	struct lines *lines;
	struct imported_trace *trace;
	struct text_cpu *cpus;
	cpu_set_t seen, lossy;
	struct hashmap functions; /* each name's id, and 1, serves as its address */
	struct timerlat timerlat;

	/* Of the stack whose lines are being read. */
	size_t stack_of;
	struct buffer frames;
};

static uint64_t address_of(struct text_reader *reader, struct text function)
{
	uint64_t address = (uint64_t)hashmap_add(&reader->functions, function) + 1;
	char **name = machine_add_function(&reader->trace->capture.machine, address);

	*name = *name ?: text_duplicate(function);
	return address;
}

/* For text without flags. A timer's handler wakes at most one thread that we can be sure of. */
static bool follow_interrupts(struct text_cpu *cpu, const struct trace_event *event)
{
	bool was_inside = cpu->in_irq || cpu->in_softirq || cpu->in_timer;

	cpu->in_timer = event->kind == TRACE_HANDLER;
	if (event->kind == TRACE_SWITCH)
		cpu->in_irq = cpu->in_softirq = was_inside = false;
	else if (event->kind == TRACE_ENTER || event->kind == TRACE_LEAVE)
		*(event->soft ? &cpu->in_softirq : &cpu->in_irq) = event->kind == TRACE_ENTER;
	return was_inside || cpu->in_irq || cpu->in_softirq || cpu->in_timer;
}

/* Returns 1 if it has added the event. */
static int add_event(struct text_reader *reader, struct text name, struct text payload,
		     struct trace_event *event, struct error *error)
{
	struct imported_trace *trace = reader->trace;
	struct event_names names;
	const enum event_outcome outcome = event_text_decode(name, payload, event, &names);

	if (outcome == EVENT_OF_NO_USE && !imported_trace_keep_stack(event))
		return 0;
	if (outcome == EVENT_UNREADABLE) {
		if (event->cpu >= 0 && event->cpu < CPUS_MAX)
			cpus_add(&reader->lossy, event->cpu);
		return lines_reject(reader->lines, payload, "is an event with unknown fields",
				    error);
	}
	if (cpus_has(&reader->lossy, event->cpu) &&
	    imported_trace_add(
		    trace, &(struct trace_event){ event->time_ns, TRACE_HOLE, .cpu = event->cpu },
		    error) < 0)
		return -1;
	if (event->kind == TRACE_HANDLER && names.function.length)
		event->address = address_of(reader, names.function);
	if (imported_trace_add(trace, event, error) < 0)
		return -1;
	CPU_CLR((size_t)event->cpu, &reader->lossy);
	cpus_add(&reader->seen, event->cpu);
	trace->capture.trace.events[trace->capture.trace.count - 1].in_interrupt |=
		follow_interrupts(&reader->cpus[event->cpu], event);
	imported_trace_name(trace, event->other_tid, names.other);
	return 1;
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct text_reader *reader = state;
	struct trace_event event = { sample->time_ns,
				     .cpu = sample->cpu,
				     sample->tid,
				     sample->pid,
				     .has_stack = sample->has_stack,
				     .in_interrupt = sample->has_stack &&
						     kernel_context_of(sample).in_interrupt };
	struct text name = sample->event;
	struct sample stack = *sample;
	int result;

	text_cut(&name, ':');
	result = add_event(reader, text_cut(&name, ':'), sample->detail, &event, error);
	stack.tid = event.tid;
	if (result > 0 && sample->has_stack)
		stack_store_add(&reader->trace->stacks, &stack);
	if (result > 0)
		imported_trace_name(reader->trace, sample->tid, sample->thread);
	return MIN(result, 0);
}

static void lose_events(void *state, int cpu)
{
	struct text_reader *reader = state;

	if (cpu < 0 || cpu >= CPUS_MAX)
		return;
	cpus_add(&reader->lossy, cpu);
	timerlat_lose(&reader->timerlat, cpu);
}

static struct text_reader new_reader(struct lines *lines, struct imported_trace *trace)
{
	return (struct text_reader){ lines, trace, memory_alloc(CPUS_MAX, sizeof(struct text_cpu)),
				     .timerlat.trace = trace };
}

static void free_reader(struct text_reader *reader)
{
	free(reader->cpus);
	free(reader->timerlat.cpus);
	hashmap_free(&reader->functions);
	buffer_free(&reader->frames);
}

int trace_text_read_script(struct lines *lines, struct imported_trace *trace, struct error *error)
{
	struct text_reader reader = new_reader(lines, trace);
	const struct sink sink = { add_sample, .state = &reader, .lost = lose_events };
	struct session session = { 0 };
	int result = script_text_read(lines, &session, &sink, error);

	free_reader(&reader);
	return result;
}

static void end_stack(struct text_reader *reader)
{
	struct frame frames[DEEPEST_FTRACE_STACK];
	struct text rest = buffer_text(&reader->frames);
	struct trace_event *event;
	size_t depth = 0;

	if (reader->stack_of && rest.length) {
		event = &reader->trace->capture.trace.events[reader->stack_of - 1];
		while (rest.length && depth < COUNT_OF(frames))
			frames[depth++] =
				(struct frame){ TEXT("[kernel.kallsyms]"), text_cut(&rest, '\n'),
						.kind = FRAME_KERNEL };
		event->has_stack = true;
		stack_store_add(&reader->trace->stacks, &(struct sample){ .time_ns = event->time_ns,
									  .tid = event->tid,
									  .frames = frames,
									  .depth = depth });
	}
	reader->stack_of = reader->frames.length = 0;
}

/* "function", "function+0x1c/0x90" or "function (ffffffff81000000)" */
static void add_frame(struct text_reader *reader, struct text text)
{
	struct text word = text_word(&text);

	if (!reader->stack_of || reader->frames.length > LINES_CHUNK_BYTES)
		return;
	buffer_append(&reader->frames, text_cut(&word, '+'));
	buffer_append_byte(&reader->frames, '\n');
}

static int add_ftrace_line(struct text_reader *reader, struct ftrace_line *line,
			   struct error *error)
{
	struct trace_event event = { line->time_ns, .cpu = line->cpu, line->tid, line->pid,
				     .in_interrupt = ftrace_line_in_interrupt(line) };
	struct text_cpu *cpu =
		line->cpu >= 0 && line->cpu < CPUS_MAX ? &reader->cpus[line->cpu] : NULL;
	int result;

	imported_trace_name(reader->trace, line->tid, line->thread);
	if (reader->trace->is_timerlat)
		return timerlat_add(&reader->timerlat, line, error);
	if (cpu && (text_starts_with(line->rest, "<stack trace") ||
		    text_starts_with(line->rest, "kernel_stack:"))) {
		reader->stack_of = cpu->latest;
		return 0;
	}
	const struct text name = text_cut(&line->rest, ':');

	result = add_event(reader, name, line->rest, &event, error);
	if (cpu)
		cpu->latest = result > 0 ? reader->trace->capture.trace.count : 0;
	return MIN(result, 0);
}

/* What trace-cmd report says of the file. */
static bool is_preamble(struct text line)
{
	return text_starts_with(line, "cpus=") || text_starts_with(line, "version = ") ||
	       (text_starts_with(line, "CPU ") && text_ends_with(line, " is empty"));
}

static int read_ftrace_line(struct text_reader *reader, struct text text, struct error *error)
{
	struct ftrace_line line;
	struct text frame = text;
	int cpu;

	if (ftrace_line_split(text, &line)) {
		end_stack(reader);
		return add_ftrace_line(reader, &line, error);
	}
	if (text_skip(&frame, "=> "))
		add_frame(reader, frame);
	else if (ftrace_line_loss(text, &cpu))
		lose_events(reader, cpu);
	else if (text_starts_with(text, "# tracer: ") || text_starts_with(text, "cpus="))
		reader->lossy = reader->seen; /* another trace follows */
	else if (text.length && text.bytes[0] != '#' && !is_preamble(text))
		return lines_reject(reader->lines, text, "is no event with a time in seconds",
				    error);
	return 0;
}

int trace_text_read_ftrace(struct lines *lines, struct imported_trace *trace, struct error *error)
{
	struct text_reader reader = new_reader(lines, trace);
	struct text line;
	int result;

	trace->is_timerlat = text_contains(lines_unread(lines), TIMERLAT_MARK);
	while ((result = lines_next(lines, &line, error)) > 0)
		if ((result = read_ftrace_line(&reader, text_trim(line), error)) < 0)
			break;
	end_stack(&reader);
	free_reader(&reader);
	return result;
}
