/*
 * All that the supervisor's two loops share. Notices go from the real-time loop to the session
 * loop, and observations come back. Neither loop ever waits for the other. It lasts until exit.
 */
#pragma once

#include "supervisor/detect/detector.h"
#include "sys/queue.h"

enum notice_kind {
	NOTICE_TRIGGER,
	NOTICE_STALL, /* it has grown, or ended; this alone does not wake the session loop */
	NOTICE_CPU_GONE,
	NOTICE_CPU_BACK,
};

struct notice {
	enum notice_kind kind;
	union {
		struct {
			struct trigger trigger;
			int64_t overslept_ns; /* the real-time loop, in its latest sleep */
		};
		struct {
			struct stall stall;
			int64_t late_ns; /* of the beat that is now due */
		};
		int cpu;
	};
};

enum observation_kind {
	OBSERVED_OWN_DELAY, /* the stall was our own doing */
	OBSERVED_HOG_STAYS,
	OBSERVED_HOG_GONE,
};

struct observation {
	enum observation_kind kind;
	size_t cpu_index;   /* among the watched CPUs */
	int64_t trigger_ns; /* of the stall */
	int64_t seen_ns;
};

enum phase { PHASE_STARTING, PHASE_WATCHING, PHASE_FINISHED };

struct link {
	struct queue notices;
	struct queue observations;
	int wake_fd;			 /* readable when the session loop has been woken */
	_Atomic int64_t realtime_due_ns; /* when the real-time loop means to wake */

	/* Of the session loop. */
	_Atomic enum phase phase;
	_Atomic bool asleep;
	_Atomic int64_t *followed_ns; /* for each CPU, as in struct detector */
	_Atomic int64_t due_ns;	      /* when it means to wake, or last woke */
};

/* Call it before any thread starts. */
int link_open(struct link *link, size_t cpu_count, struct error *error);

void link_wake_session_loop(const struct link *link);
void link_wake_realtime_loop(void);

/* The real-time loop's one way to sleep: until then, or until it is woken. */
void link_sleep_until(int64_t time_ns);
