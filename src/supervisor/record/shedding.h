/*
 * Decides how much of each CPU is traced. A CPU with too many events loses its detail in two steps,
 * and no other CPU loses any. Zeroed, all have full detail. The caller gives the time.
 */
#pragma once

#include "profile/trace.h"

struct shedding {
	struct trace_detail wanted;
	cpu_set_t still_busy; /* in the last second, in spite of reduced detail */
	int64_t shed_ns;

	/* The whole machine's count of events, which no filter changes. */
	int64_t events;
	int64_t counted_ns;
	int64_t highest_hz;
};

/* busy had too many events in the last second, which was traced with that detail. */
void shedding_note_busy(struct shedding *shedding, const struct trace_detail *detail,
			const cpu_set_t *busy, int64_t now_ns);

/*
 * Gives all detail back once the machine is calmer. count_events() is called about once a second,
 * and only while some is shed.
 */
void shedding_poll(struct shedding *shedding, int64_t (*count_events)(void), int64_t now_ns);

/* From /proc/stat; 0 if that cannot be read. */
int64_t shedding_count_events(void);
