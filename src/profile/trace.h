/*
 * What the kernel's tracepoints say happened on one CPU, as plain values.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/cpus.h"

#define TRACE_NAME_BYTES 40

/* As an interrupt. */
#define NMI_NAME "NMI"

/* The kernel's own scale: -1 for a deadline task, 99 less the real-time priority, 120 plus nice. */
#define PRIO_FIRST_NORMAL 100
#define PRIO_NICE_0 120
#define PRIO_UNKNOWN 999

/* Stands for the threads whose switches a busy CPU's trace leaves out, and for its idle task. */
#define TID_UNTRACED (-1)

struct time_range {
	int64_t from_ns;
	int64_t until_ns;
};

/* Widens the range to hold the other too. Either is zeroed if it is empty. */
static inline void time_range_add(struct time_range *range, struct time_range other)
{
	if (other.until_ns && (!range->until_ns || other.from_ns < range->from_ns))
		range->from_ns = other.from_ns;
	if (other.until_ns > range->until_ns)
		range->until_ns = other.until_ns;
}

/* The CPUs whose events were too many to trace them all. The first set includes the second. */
struct trace_detail {
	cpu_set_t reduced; /* only real-time and watched threads, and the interrupts */
	cpu_set_t minimal; /* only watched threads and their interrupts, without stacks */
};

enum trace_kind {
	TRACE_HOLE,	  /* events are missing between the one before and the one after */
	TRACE_SWITCH,	  /* from tid to other_tid */
	TRACE_SLEEP,	  /* tid sets a timer for due_ns */
	TRACE_WAKING,	  /* of other_tid, which has other_prio and was last on other_cpu */
	TRACE_ENTER,	  /* the interrupt or softirq called name */
	TRACE_LEAVE,	  /* the same */
	TRACE_HANDLER,	  /* the interrupt calls the function at address, maybe for a timer */
	TRACE_MIGRATE,	  /* other_tid moves to other_cpu */
	TRACE_BOOST,	  /* priority inheritance takes other_tid from prio to other_prio */
	TRACE_NMI,	  /* the handler at address has just returned, after length_ns */
	TRACE_RESCHEDULE, /* another CPU asks this one to switch */
	TRACE_IDLE,	  /* the CPU enters the deep idle_state */
	TRACE_STOP,	  /* tid sends other_tid a signal that stops its process */
	TRACE_IO,	  /* tid submits so many sectors to the device */
	TRACE_IPI,	  /* tid has other_cpu call the function at address */
	TRACE_CALL,	  /* tid enters a system call in which it may wait for work */
};

struct trace_event {
	int64_t time_ns;
	enum trace_kind kind;
	int cpu;
	int tid; /* of the thread that was on the CPU; 0 if it was idle */
	int pid; /* -1 if unknown */
	int other_tid;
	int16_t other_cpu;
	int16_t prio, other_prio;
	bool preempted;	      /* tid is still runnable after the switch */
	bool uninterruptible; /* or it is in that kind of sleep */
	bool exits;	      /* or it has ended */
	bool stopped;	      /* or a signal, a debugger or the freezer has stopped it */
	bool frozen;	      /* it was the freezer */
	bool killed;	      /* a signal has ended it */
	bool is_new;	      /* the woken thread has only just been made */
	bool is_enqueued;     /* it is a sched_wakeup, which follows the waking; not in a capture */
	bool ends_sleep;      /* the timer does nothing but wake the thread that sets it */
	bool by_task;	      /* tid itself has raised this softirq, or the one that wakes */
	bool soft;
	bool polls;	   /* the call is poll, select or epoll_wait */
	bool in_interrupt; /* tid was only interrupted by what raised the event */
	bool has_stack;	   /* of tid, in the file */
	union {
		int64_t due_ns;
		uint64_t address;

		/*
		 * Of a switch with a stack: where tid's program is, as a hash of its instruction
		 * pointer in the high half, and one of its stack pointer in the low half.
		 */
		uint64_t place;
		uint64_t call; /* a hash of its number and first argument */
	};
	union {
		char name[TRACE_NAME_BYTES]; /* at a switch tid's, and at a waking other_tid's */
		struct {
			uint64_t timer;	      /* tells one from another; 0 for none */
			int64_t slack_ns;     /* by which it may fire later than it was set for */
			int64_t timer_now_ns; /* at its expiry, on its own clock */
		};
		struct {
			int64_t length_ns;
			int idle_state;
			int device;
			int sectors;
		};
	};
};

/* Of an NMI, which is traced only as it ends. */
static inline int64_t trace_event_start_ns(const struct trace_event *event)
{
	return event->length_ns > 0 && event->length_ns < event->time_ns ?
		       event->time_ns - event->length_ns :
		       event->time_ns;
}

/* For qsort(). The kernel tells of a loss just before the next event, and maybe with its time. */
static inline int trace_event_by_time(const void *left, const void *right)
{
	const struct trace_event *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (int)a->kind - (int)b->kind;
}
