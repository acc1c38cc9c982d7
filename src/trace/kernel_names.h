/*
 * What the names of the kernel's functions and threads mean, across versions and architectures.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"

/* Whether a kernel thread of that name does the work of an irq or a softirq, and of which. */
bool kernel_thread_serves_interrupts(struct text name, enum share_kind *kind);

/* What a sample says of the kernel. Without a stack, only its one function is used. */
struct kernel_context {
	bool in_kernel;
	bool in_interrupt;
	bool raised;	       /* that is a softirq which the task has raised itself */
	struct text interrupt; /* which, if that shows: "softirq NET_RX" */
	bool sends_ipi;
	struct text syscall;
	enum kernel_work work;
};

struct kernel_context kernel_context_of(const struct sample *sample);

/*
 * How many innermost frames of a tracepoint's stack are not the thread's own code: those of the
 * tracing and the context switch, or of the interrupt that raised the event.
 */
size_t kernel_frames_of_event(const struct sample *sample, bool in_interrupt);

bool kernel_function_enables_interrupts(struct text name);

/* False for a function in which the idle task does other work than to idle. */
bool kernel_function_may_idle(struct text name);
