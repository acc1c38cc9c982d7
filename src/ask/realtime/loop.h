/*
 * One thread's events as steps, each with its start and its end; and its cycles, which lie between
 * the steps that are its usual wait. The steps point into the events.
 */
#pragma once

#include "ask/realtime/events.h"
#include "profile/cycle_figures.h"

/* A thread's first cycles touch its code and its stack for the first time. */
#define START_UP_CYCLES 8
#define SHUTDOWN_CYCLES 2

/* A system call, a fault, a signal, a probed call, a preemption; or a resumption on another CPU. */
struct step {
	const struct thread_event *event;
	const struct thread_event *stack; /* the nearest with one; or NULL */
	int64_t end_ns;			  /* 0 if it never ended */
	const struct thread_event *sleep, *waking, *fork;
	const struct thread_event *timer; /* that ended its sleep */
	int64_t due_ns;			  /* of that timer, on our clock; or else of its waking */
	bool is_major;
	bool is_usual;
	int64_t cycle; /* from 1; 0 outside those that are judged. The usual wait has the next. */
};

struct loop {
	struct cycle_figures figures; /* without a wait, only its thread is known */
	int16_t prio;
	struct step *steps;
	size_t count, capacity;
	struct time_range judged;
	int64_t busy_ns;     /* in its cycles, and not asleep */
	int64_t cost_ns;     /* of being recorded, for each cycle */
	int64_t interval_ns; /* the mean, from one cycle's start to the next */
};

struct loop_clocks {
	int64_t wall_offset_ns; /* of CLOCK_REALTIME, from the events' clock */
	bool has_start_up;	/* the program began in the recording */
};

/* The events are one thread's, and there is at least one. The caller frees loop->steps. */
void loop_find(struct loop *loop, const struct thread_event *events, size_t count,
	       struct loop_clocks clocks);

/* A timer that is so far ahead is on a clock of the calendar. */
static inline bool loop_timer_is_wall(const struct thread_event *timer)
{
	return timer->due_ns - timer->time_ns > HOUR_NS * 24 * 365;
}

/* Only with a period. It is negative if a cycle was late. */
static inline int64_t loop_margin_ns(const struct loop *loop)
{
	return loop->figures.period_ns - loop->figures.longest_ns;
}
