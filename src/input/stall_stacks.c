#include "input/stall_stacks.h"

#include <stdlib.h>

#include "profile/frame.h"
#include "profile/thread.h"

/* Past this, a new stack is cut down to its kind of share. */
#define MOST_BYTES ((size_t)64 << 20)

/* The key has the process, the thread, the file and the stack, each with its NUL. */
struct stall_stack {
	double ns;
	int pid, tid;
	enum sample_state state;
};

static void add_share(struct stall_stacks *stacks, const struct sample *sample,
		      const struct share *share, double ns)
{
	const struct verdict *holder = &share->holder;
	const char *kind = share_kind_names[share->kind];
	struct buffer key = { 0 };
	struct stall_stack *stack;

	if (hashmap_bytes(&stacks->stacks) > MOST_BYTES)
		buffer_printf(&key, "%s%c%c%c[%s]", kind, 0, 0, 0, kind);
	else if (holder->stack || holder->function)
		buffer_printf(&key, "%.*s%c%.*s%c%s%c%s", TEXT_ARGS(sample->comm), 0,
			      TEXT_ARGS(sample->thread), 0, holder->file ?: "", 0,
			      holder->stack ?: holder->function);
	else
		buffer_printf(&key, "%.*s%c%.*s%c%c[%s%s%s]", TEXT_ARGS(sample->comm), 0,
			      TEXT_ARGS(sample->thread), 0, 0, kind, holder->name[0] ? " " : "",
			      holder->name);
	stacks->stacks.value_size = sizeof(*stack);
	stack = hashmap_entry(&stacks->stacks, buffer_text(&key));
	*stack = (struct stall_stack){ stack->ns + ns, sample->pid, sample->tid, sample->state };
	buffer_free(&key);
}

/* Time that no task had, such as a late timer's, stands under the late thread. */
static struct sample sample_of(const struct session *session, const struct incident *incident,
			       const struct share *share)
{
	const struct suspect *task =
		share->holder.culprit.tid > 0 ? &share->holder.culprit : &incident->subject;

	return (struct sample){ session,
				incident->stall.start_ns,
				incident->stall.cpu,
				task->pid,
				task->tid,
				text_of(task->comm[0] ? task->comm : task->thread),
				text_of(task->thread),
				.state = share->kind == SHARE_BLOCKED ? SAMPLE_BLOCKED :
									SAMPLE_RUNNING };
}

void stall_stacks_add(struct stall_stacks *stacks, const struct filter *filter,
		      const struct session *session)
{
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *incident = &session->incidents[i];
		double times = 1 + (double)MAX(incident->alike_ns, 0) /
					   (double)MAX(stall_length_ns(&incident->stall), 1);

		for (size_t j = 0; j < incident->share_count && !incident->stall.withdrawn; j++) {
			const struct share *share = &incident->shares[j];
			const struct sample sample = sample_of(session, incident, share);

			stacks->has_breakdowns = true;
			if (share->late_ns > 0 && filter_keeps_sample(filter, &sample))
				add_share(stacks, &sample, share, (double)share->late_ns * times);
		}
	}
}

/* The stack is root first, and the frames are leaf first. */
static void read_frames(struct text stack, struct text file, struct frame_array *array,
			struct sample *sample)
{
	struct frame *end = frame_array_reserve(array, stack.length / strlen(STACK_ARROW) + 1);
	struct frame *frame = end;

	for (const char *arrow = ""; arrow && frame > array->frames;) {
		struct text name = stack;

		arrow = strstr(stack.bytes, STACK_ARROW);
		if (arrow) {
			name = text_between(stack.bytes, arrow);
			stack = text_between(arrow + strlen(STACK_ARROW), text_end(stack));
		}
		*--frame = (struct frame){ arrow ? TEXT("") : file,
					   text_is(name, "[unknown]") ? TEXT("") : name,
					   .kind = arrow ? FRAME_USER : frame_kind_of(file, 0) };
	}
	sample->frames = frame;
	sample->depth = (size_t)(end - frame);
}

int stall_stacks_deliver(const struct stall_stacks *stacks, const struct session *session,
			 const struct sink *sink, struct error *error)
{
	struct frame_array frames = { 0 };
	int result = 0;

	for (size_t id = 0; result >= 0 && id < stacks->stacks.count; id++) {
		const struct stall_stack *stack = hashmap_value(&stacks->stacks, id);
		struct text key = hashmap_key(&stacks->stacks, id), file;
		struct sample sample = { session,
					 -1,
					 -1,
					 stack->pid,
					 stack->tid,
					 .event = TEXT(WALL_CLOCK_EVENT),
					 .weight = (uint64_t)MIN(stack->ns, 1e18),
					 stack->state,
					 .has_stack = true,
					 .folded = true };

		sample.comm = text_cut(&key, '\0');
		sample.thread = text_cut(&key, '\0');
		file = text_cut(&key, '\0');
		read_frames(key, file, &frames, &sample);
		result = sink->sample(sink->state, &sample, error);
	}
	free(frames.frames);
	return result;
}
