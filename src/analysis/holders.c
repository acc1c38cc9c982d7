#include "analysis/holders.h"

#include "analysis/kernel_names.h"

bool holder_is_interrupt_thread(const struct cpu_trace *trace, const struct slice *slice,
				enum share_kind *kind)
{
	const struct known_task *task = task_tree_find(trace->tasks, slice->tid);

	/* Any process can take such a name, but only the kernel's are children of kthreadd. */
	return (!task->parent || task->parent == KTHREADD_PID) &&
	       kernel_thread_serves_interrupts(text_of(task->name), kind);
}

enum holder_class holder_class_of(const struct cpu_trace *trace, const struct slice *slice)
{
	enum share_kind kind;

	if (slice->holder != HOLDER_TASK)
		return slice->holder == HOLDER_HOLE ? CLASS_HOLE : CLASS_INTERRUPTS;
	if (!slice->tid || slice->tid == trace->timeline->subject)
		return CLASS_NONE;
	if (task_tree_matches(trace->tasks, slice->tid, trace->expected))
		return CLASS_EXPECTED;
	if (task_tree_descends(trace->tasks, slice->tid, trace->supervisor))
		return CLASS_SELF;
	if (holder_is_interrupt_thread(trace, slice, &kind))
		return CLASS_INTERRUPTS;
	return slice->prio < PRIO_FIRST_NORMAL ? CLASS_REALTIME : CLASS_NORMAL;
}
