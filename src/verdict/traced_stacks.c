#include "verdict/traced_stacks.h"

#include "profile/frame.h"
#include "trace/wait_reason.h"

/* The most shares, links and actors, together, that one incident has. */
#define MOST_TARGETS 1024

void traced_stacks_init(struct traced_stacks *stacks, struct session *session)
{
	/* The first stack of a burst often shows the task starting up, and not its work. */
	*stacks = (struct traced_stacks){ .session = session, .tally.later_wins = true };
	for (size_t i = 0; i < session->incident_count; i++)
		for (size_t use = 0; use < session->incidents[i].stack_count; use++)
			hashmap_add(&stacks->times,
				    HASHMAP_KEY(session->incidents[i].stacks[use].time_ns));
}

static struct share *target_of(const struct incident *incident, const struct stack_use *use)
{
	struct share *const arrays[] = { [STACK_OF_SHARE] = incident->shares,
					 [STACK_OF_LINK] = incident->links,
					 [STACK_OF_ACTOR] = incident->actors };

	return &arrays[use->target][use->index];
}

static int owner_of(size_t incident, const struct stack_use *use)
{
	return (int)incident * MOST_TARGETS + STACK_TARGETS * use->index + (int)use->target;
}

/* A task that kept the CPU in the kernel is named by where it was there, past the locks' helpers.
 */
static size_t function_frame(const struct sample *own, const struct share *target)
{
	size_t frame = 0;

	if (own->frames->kind == FRAME_USER ||
	    (target->relation != RELATION_UNPREEMPTED && target->holder.act != ACT_RAN))
		return code_tally_telling_frame(own);
	while (frame + 1 < own->depth && own->frames[frame + 1].kind != FRAME_USER &&
	       text_starts_with(own->frames[frame].name, "_raw_"))
		frame++;
	return frame;
}

/* Without the frames of the interrupt or the scheduler that raised the event. */
static struct sample own_part(const struct sample *sample, const struct stack_use *use)
{
	size_t skipped = kernel_frames_of_event(sample, use->in_interrupt);
	struct sample own = *sample;

	own.frames += skipped;
	own.depth -= skipped;

	/* Unwinding ends in a frame of no file, where the copy of the stack runs out. */
	while (own.depth && own.frames[own.depth - 1].address == UINT64_MAX)
		own.depth--;
	return own;
}

/* The stack refines the kind of wait, but never turns an involuntary wait into a voluntary one. */
static void refine_wait(enum wait_kind *wait, const struct sample *sample)
{
	enum wait_kind seen = wait_reason_of(sample);

	if (seen >= WAIT_MUTEX || (seen && *wait < WAIT_MUTEX))
		*wait = seen;
}

static void add_use(struct traced_stacks *stacks, size_t index, const struct stack_use *use,
		    const struct sample *sample)
{
	struct share *target = target_of(&stacks->session->incidents[index], use);
	const struct sample own = own_part(sample, use);
	struct kernel_context context;
	size_t frame;

	if (use->is_wait) {
		refine_wait(&target->holder.wait, sample);
		target->may_be_lock = wait_reason_may_be_lock(sample);
	}
	if (!own.depth)
		return;
	context = kernel_context_of(&own);
	if (use->in_interrupt) {
		target->stacks++;
		target->kernel_stacks += context.in_kernel;
		target->enables_interrupts |= kernel_function_enables_interrupts(own.frames->name);
	}

	/* perf cannot always unwind out of the vDSO, and such a stack names no caller. */
	frame = function_frame(&own, target);
	if (!text_is(own.frames[frame].path, "[vdso]") &&
	    code_tally_shows_act(target->holder.act, &context))
		code_tally_add_frame(&stacks->tally, owner_of(index, use), &own, frame, &context);
}

void traced_stacks_add(struct traced_stacks *stacks, const struct sample *sample)
{
	for (size_t i = 0; i < stacks->session->incident_count; i++) {
		const struct incident *incident = &stacks->session->incidents[i];

		for (size_t use = 0; use < incident->stack_count; use++)
			if (incident->stacks[use].time_ns == sample->time_ns &&
			    incident->stacks[use].tid == sample->tid)
				add_use(stacks, i, &incident->stacks[use], sample);
	}
}

void traced_stacks_finish(struct traced_stacks *stacks)
{
	for (size_t i = 0; i < stacks->session->incident_count; i++) {
		const struct incident *incident = &stacks->session->incidents[i];

		for (size_t j = 0; j < incident->stack_count; j++) {
			struct verdict *holder = &target_of(incident, &incident->stacks[j])->holder;

			if (holder->stack)
				continue;
			code_tally_name(&stacks->tally, owner_of(i, &incident->stacks[j]), holder);

			/*
			 * These stacks come at no even pace, so their numbers are not given as
			 * samples.
			 */
			holder->culprit_samples = holder->function_samples = -1;
			holder->kernel_samples = -1;
		}
	}
	hashmap_free(&stacks->times);
	code_tally_free(&stacks->tally);
}
