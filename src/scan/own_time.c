#include "scan/own_time.h"

#include <stdlib.h>
#include <sys/param.h>

#include "sys/memory.h"

#define TURNS_KEPT 32

struct own_turns {
	int64_t switch_ns;
	int tid; /* that the latest switch was to */
	struct time_range turns[TURNS_KEPT];
	size_t count; /* ever */
};

void own_time_init(struct own_time *own, int supervisor)
{
	own->ours = (struct descendants){ 0 };
	own->cpus = memory_alloc(CPUS_MAX, sizeof(*own->cpus));
	descendants_add(&own->ours, supervisor);
}

void own_time_free(struct own_time *own)
{
	descendants_free(&own->ours);
	free(own->cpus);
}

void own_time_add_event(struct own_time *own, const struct trace_event *event)
{
	struct own_turns *cpu = &own->cpus[event->cpu];

	if (event->kind != TRACE_SWITCH)
		return;

	/* A process's last switch has no pid any more. */
	if (event->tid == cpu->tid &&
	    (descendants_have(&own->ours, event->pid) || descendants_have(&own->ours, event->tid)))
		cpu->turns[cpu->count++ % TURNS_KEPT] =
			(struct time_range){ cpu->switch_ns, event->time_ns };
	cpu->switch_ns = event->time_ns;
	cpu->tid = event->other_tid;
}

int64_t own_time_between(const struct own_time *own, int cpu, int64_t from_ns, int64_t until_ns)
{
	int64_t total_ns = 0;

	for (size_t i = 0; cpu >= 0 && i < TURNS_KEPT; i++) {
		const struct time_range *turn = &own->cpus[cpu].turns[i];

		total_ns += MAX(MIN(turn->until_ns, until_ns) - MAX(turn->from_ns, from_ns), 0);
	}
	return total_ns;
}
