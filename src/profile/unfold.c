#include "profile/unfold.h"

#include <stdlib.h>

#include "profile/fold.h"

bool unfold_split(struct text line, struct text *stack, uint64_t *count)
{
	size_t start = line.length;
	struct text fraction, whole;
	int64_t number, unused;

	while (start && line.bytes[start - 1] != ' ' && line.bytes[start - 1] != '\t')
		start--;
	fraction = (struct text){ line.bytes + start, line.length - start };
	whole = text_cut(&fraction, '.');
	if (!text_to_int64(whole, &number) || number < 0 ||
	    (fraction.length && !text_to_int64(fraction, &unused)))
		return false;
	*count = (uint64_t)number + (fraction.length && fraction.bytes[0] >= '5');
	*stack = text_trim((struct text){ line.bytes, start });
	return stack->length;
}

/* frames is filled from its end, since a sample has the leaf first. */
static bool read_stack(struct text stack, struct frame *frames, struct sample *sample)
{
	struct frame *frame = frames + SAMPLE_DEPTH_LIMIT;

	sample->comm = sample->thread = text_cut(&stack, ';');
	sample->has_stack = stack.length;
	do {
		bool kernel;

		if (frame == frames)
			return false;
		frame--;
		frame->name = fold_next(&stack, &kernel);
		frame->kind = kernel ? FRAME_KERNEL : FRAME_USER;
	} while (stack.length);
	sample->frames = frame;
	sample->depth = (size_t)(frames + SAMPLE_DEPTH_LIMIT - frame);
	return true;
}

int unfold_read(struct input *input, struct session *session, const struct sink *sink,
		struct error *error)
{
	struct sample sample = {
		.session = session, .time_ns = -1, .cpu = -1, .pid = -1, .tid = -1, .folded = true
	};
	struct frame *frames = memory_alloc(SAMPLE_DEPTH_LIMIT, sizeof(*frames));
	struct text line, stack;
	int result;

	while ((result = input_line(input, &line, error)) > 0) {
		if (!line.length || text_starts_with(line, "# "))
			continue;
		if (!unfold_split(line, &stack, &sample.weight)) {
			result = input_reject(input, line, "is not a folded stack", error);
		} else if (!read_stack(stack, frames, &sample)) {
			result = input_reject(input, line,
					      "is deeper than the limit of 8192 frames", error);
		} else {
			input_doubt_last_line(input);
			if (__builtin_add_overflow(session->samples, sample.weight,
						   &session->samples))
				session->samples = INT64_MAX;
			result = sink->sample ? sink->sample(sink->state, &sample, error) : 0;
		}
		if (result < 0)
			break;
	}
	free(frames);
	return result;
}
