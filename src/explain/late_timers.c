#include "explain/late_timers.h"

#include <stdio.h>

#include "sys/clock.h"

/* A CPU may take so many times as long to leave a state as its driver says. */
#define EXIT_SPREAD 2

static void rule_out(struct verdict *timer, const char *what)
{
	size_t length = strlen(timer->ruled_out);

	snprintf(timer->ruled_out + length, sizeof(timer->ruled_out) - length, "%s%s",
		 length ? "," : "", what);
}

/* Neither an idle state nor the kernel held the interrupt back, so what runs the kernel did. */
static void blame_platform(const struct machine *machine, struct verdict *timer)
{
	static const enum kernel_work works[] = {
		[PLATFORM_HARDWARE] = WORK_FIRMWARE, [PLATFORM_GUEST] = WORK_HYPERVISOR
	};

	rule_out(timer, NOT_INTERRUPTS_OFF);
	timer->work = works[machine->platform];
}

static void explain_idle(const struct machine *machine, struct share *share)
{
	const struct idle_state *state =
		&machine->idle_states[share->idle_state < MACHINE_IDLE_STATES ? share->idle_state :
										0];
	int64_t exit_ns = MAX(state->exit_us, DEEP_IDLE_EXIT_US) * MICROSECOND_NS;

	if (!machine->traces_idle)
		return;
	if (share->longest_ns > EXIT_SPREAD * exit_ns) {
		rule_out(&share->holder, NOT_IDLE_EXIT);
		blame_platform(machine, &share->holder);
		return;
	}
	share->holder.work = WORK_IDLE_EXIT;
	if (share->idle_state)
		snprintf(share->holder.name, sizeof(share->holder.name), "idle state %s",
			 state->name);
}

/*
 * A program's own code always runs with interrupts on. A hypervisor can take a CPU while they are
 * off for only a moment, so in a guest the task is named and not blamed.
 */
static void explain_busy(const struct machine *machine, int64_t steal_ns, struct share *share,
			 struct share *actor)
{
	bool is_guest = machine->platform == PLATFORM_GUEST;

	rule_out(&share->holder, NOT_IDLE_EXIT);
	if (steal_ns >= share->longest_ns && !(actor && actor->enables_interrupts))
		share->holder.work = WORK_HYPERVISOR;
	if (!actor || !actor->stacks)
		return;
	if (!actor->kernel_stacks) {
		blame_platform(machine, &share->holder);
	} else if (actor->enables_interrupts || !is_guest) {
		share->holder.work = WORK_INTERRUPTS_OFF;
		actor->holder.act = actor->enables_interrupts && !is_guest ? ACT_DISABLED : ACT_RAN;
	}
}

void late_timers_explain(const struct machine *machine, struct incident *incident)
{
	for (int number = 0; number < (int)incident->share_count; number++) {
		struct share *share = &incident->shares[number], *actor = NULL;

		if (share->kind != SHARE_TIMER || !share->longest_ns)
			continue;
		for (size_t i = 0; i < incident->actor_count; i++)
			if (incident->actors[i].of_share == number)
				actor = &incident->actors[i];
		if (share->idle_state >= 0)
			explain_idle(machine, share);
		else
			explain_busy(machine, incident->load.steal_ns, share, actor);
		if (machine->traces_nmis)
			rule_out(&share->holder, NOT_NMI);
	}
}
