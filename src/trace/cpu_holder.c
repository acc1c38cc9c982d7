#include "trace/cpu_holder.h"

#include "trace/kernel_names.h"

bool holder_is_interrupt_thread(const struct session_trace *trace, int tid, enum share_kind *kind)
{
	const struct known_task *task = task_tree_find(trace->tasks, tid);

	/* Any process can take such a name, but only the kernel's are children of kthreadd. */
	return tid > 0 && (!task->parent || task->parent == KTHREADD_PID) &&
	       kernel_thread_serves_interrupts(text_of(task->name), kind);
}

enum holder_class holder_class_of(const struct session_trace *trace, const struct slice *slice)
{
	enum share_kind kind;

	if (slice->holder == HOLDER_HOLE)
		return CLASS_HOLE;
	if (slice->holder >= HOLDER_IRQ)
		return CLASS_INTERRUPTS;
	if (slice->holder == HOLDER_NOBODY || !slice->tid)
		return CLASS_NONE;
	if (task_tree_matches(trace->tasks, slice->tid, trace->expected))
		return CLASS_EXPECTED;
	if (task_tree_descends(trace->tasks, slice->tid, trace->supervisor))
		return CLASS_SELF;
	if (holder_is_interrupt_thread(trace, slice->tid, &kind))
		return CLASS_INTERRUPTS;
	return slice->prio < PRIO_FIRST_NORMAL ? CLASS_REALTIME : CLASS_NORMAL;
}

struct span holder_span(const struct session_trace *trace, const struct slice *slice)
{
	struct text name = text_of(task_tree_name_at(trace->tasks, slice->tid, slice->start_ns));
	enum span_kind kind = SPAN_TASK;
	struct span span;

	if (slice->holder >= HOLDER_IRQ) {
		kind = slice->holder == HOLDER_IRQ ? SPAN_IRQ : SPAN_SOFTIRQ;
		name = text_of(slice->name);
	} else if (slice->holder == HOLDER_HOLE) {
		kind = SPAN_UNACCOUNTED;
		name = TEXT(SHARE_NOT_TRACED);
	} else if (slice->silent && slice->tid) {
		kind = SPAN_UNACCOUNTED;
		name = TEXT(SHARE_NO_INTERRUPTS);
	}
	span = span_between(slice->start_ns, slice->end_ns, kind, name);
	span.cpu = slice->cpu;
	span.tid = slice->tid;
	return span;
}

int16_t suspect_prio(const struct suspect *task)
{
	if (task->policy == POLICY_UNKNOWN)
		return PRIO_UNKNOWN;
	if (task->policy == POLICY_DEADLINE)
		return -1;
	return (int16_t)(task->priority > 0 ? PRIO_FIRST_NORMAL - 1 - task->priority :
					      PRIO_NICE_0 + task->nice);
}
