#include "verdict/traced_stacks.h"

#include "profile/frame.h"
#include "trace/wait_reason.h"

/* The most shares and links, together, that one incident has. */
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

static struct verdict *holder_of(const struct incident *incident, const struct stack_use *use)
{
	return &(use->of_link ? incident->links : incident->shares)[use->index].holder;
}

static int owner_of(size_t incident, const struct stack_use *use)
{
	return (int)incident * MOST_TARGETS + 2 * use->index + use->of_link;
}

/* The program's own function says more than the C library's, or the kernel's, that it called. */
static size_t telling_frame(const struct sample *sample)
{
	size_t first_user = 0;

	while (first_user < sample->depth && sample->frames[first_user].kind != FRAME_USER)
		first_user++;
	for (size_t i = first_user; i < sample->depth && sample->frames[i].path.length; i++)
		if (!frame_is_system_library(&sample->frames[i]))
			return i;
	if (first_user < sample->depth)
		return first_user;
	for (size_t i = 0; i < sample->depth; i++)
		if (!text_contains(sample->frames[i].name, "schedule") &&
		    !text_contains(sample->frames[i].name, "wake_up"))
			return i;
	return 0;
}

/* Without the frames of the interrupt or the scheduler that raised the event. */
static struct sample own_part(const struct sample *sample, const struct stack_use *use)
{
	size_t skipped = kernel_frames_of_event(sample, !use->of_link && !use->is_wait);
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
	const struct incident *incident = &stacks->session->incidents[index];
	const struct sample own = own_part(sample, use);
	struct kernel_context context;

	if (use->is_wait)
		refine_wait(&holder_of(incident, use)->wait, sample);
	if (!own.depth)
		return;
	context = kernel_context_of(&own);
	if (!use->of_link && !use->is_wait) {
		incident->shares[use->index].stacks++;
		incident->shares[use->index].kernel_stacks += context.in_kernel;
	}

	/* perf cannot always unwind out of the vDSO, and such a stack names no caller. */
	if (!text_is(own.frames[telling_frame(&own)].path, "[vdso]"))
		code_tally_add_frame(&stacks->tally, owner_of(index, use), &own,
				     telling_frame(&own), &context);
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
			struct verdict *holder = holder_of(incident, &incident->stacks[j]);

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
