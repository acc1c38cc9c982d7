#include "trace/softirqs.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/memory.h"
#include "trace/cpu_holder.h"

/* An interrupt's softirqs follow it, and one another, within this time, for so many rounds. */
#define FOLLOWING_NS (50 * MICROSECOND_NS)
#define MOST_ROUNDS 10

struct cpu_state {
	int64_t interrupted_ns; /* when an interrupt, or a softirq that followed one, last ended */
	int rounds;
	bool in_irq;
	bool in_softirq;
	bool by_task;
};

static bool serves_interrupts(const struct session_trace *trace, int tid)
{
	enum share_kind kind;

	return holder_is_interrupt_thread(trace, tid, &kind);
}

/* A program raises only the network's softirqs. Any other may follow a vector that is not traced.
 */
static void enter_softirq(const struct session_trace *trace, struct cpu_state *cpu,
			  struct trace_event *event)
{
	bool follows_interrupt =
		event->time_ns - cpu->interrupted_ns < FOLLOWING_NS && cpu->rounds++ < MOST_ROUNDS;

	cpu->in_softirq = true;
	cpu->by_task = event->by_task = event->tid > 0 && !follows_interrupt &&
					(text_starts_with(text_of(event->name), "NET_") ||
					 serves_interrupts(trace, event->tid));
}

static void end_interrupt(struct cpu_state *cpu, int64_t time_ns)
{
	if (!cpu->in_softirq)
		*cpu = (struct cpu_state){ .interrupted_ns = time_ns };
	cpu->in_irq = false;
}

static void take_event(const struct session_trace *trace, struct cpu_state *cpu,
		       struct trace_event *event)
{
	if (event->kind == TRACE_SWITCH) {
		*cpu = (struct cpu_state){ 0 };
	} else if (event->kind == TRACE_HOLE) {
		*cpu = (struct cpu_state){ event->time_ns, .in_softirq = true };
	} else if (event->kind == TRACE_ENTER && event->soft) {
		enter_softirq(trace, cpu, event);
	} else if (event->kind == TRACE_ENTER) {
		cpu->in_irq = true;
	} else if (event->kind == TRACE_LEAVE && event->soft) {
		cpu->interrupted_ns = cpu->by_task ? 0 : event->time_ns;
		cpu->in_softirq = false;
	} else if (event->kind == TRACE_LEAVE || (event->kind == TRACE_HANDLER && !cpu->in_irq)) {
		end_interrupt(cpu, event->time_ns);
	} else if (event->kind == TRACE_WAKING && event->in_interrupt && !cpu->in_irq) {
		/* On PREEMPT_RT a softirq that was preempted goes on without an event. */
		event->by_task =
			cpu->in_softirq ? cpu->by_task : serves_interrupts(trace, event->tid);
	}
}

void softirqs_find_raisers(const struct session_trace *trace)
{
	struct cpu_state *cpus = memory_alloc(CPUS_MAX, sizeof(*cpus));

	for (size_t i = 0; i < trace->count; i++)
		take_event(trace, &cpus[trace->events[i].cpu], &trace->events[i]);
	free(cpus);
}
