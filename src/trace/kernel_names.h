/*
 * What the names of the kernel's functions and threads mean, across versions and architectures.
 */
#pragma once

#include "profile/incident.h"
#include "profile/sample.h"

/* Whether a kernel thread of that name does the work of an irq or a softirq, and of which. */
bool kernel_thread_serves_interrupts(struct text name, enum share_kind *kind);

/* What a sample says of the kernel. With no stack it says what its one function does. */
struct kernel_context {
	bool in_kernel;
	bool in_interrupt;
	struct text interrupt; /* which, if that shows: "softirq NET_RX" */
	struct text syscall;
	enum kernel_work work;
};

struct kernel_context kernel_context_of(const struct sample *sample);

/*
 * How many of a tracepoint's innermost frames only led to the event: the tracing and the switch, or
 * the whole of the interrupt in which it was raised.
 */
size_t kernel_frames_of_event(const struct sample *sample, bool in_interrupt);
