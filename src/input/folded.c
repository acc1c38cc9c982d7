#include "input/folded.h"

#include <stdlib.h>

#include "profile/fold.h"
#include "profile/frame.h"

bool folded_split(struct text line, struct text *stack, uint64_t *count)
{
	size_t start = line.length;
	struct text fraction, whole;
	int64_t number, unused;

	while (start && line.bytes[start - 1] != ' ' && line.bytes[start - 1] != '\t')
		start--;
	fraction = text_from(line, start);
	whole = text_cut(&fraction, '.');
	if (!text_to_int64(whole, &number) || number < 0 ||
	    (fraction.length && !text_to_int64(fraction, &unused)))
		return false;
	*count = (uint64_t)number + (fraction.length && fraction.bytes[0] >= '5');
	*stack = text_trim((struct text){ line.bytes, start });
	/* "$ " starts a shell's prompt, not a stack. */
	return stack->length && !text_starts_with(*stack, "$ ");
}

/* The frames are filled from their end, since a sample has the leaf first. */
static bool read_stack(struct text stack, struct frame_array *array, struct sample *sample)
{
	struct frame *end = frame_array_reserve(array, stack.length), *frame = end;

	sample->comm = sample->thread = text_cut(&stack, ';');
	sample->has_stack = stack.length;
	do {
		bool kernel;

		if (end - frame == SAMPLE_DEPTH_LIMIT)
			return false;
		frame--;
		*frame = (struct frame){ .path = TEXT(""), .name = fold_next(&stack, &kernel) };
		frame->kind = kernel ? FRAME_KERNEL : FRAME_USER;
	} while (stack.length);
	sample->frames = frame;
	sample->depth = (size_t)(end - frame);
	return true;
}

int folded_read(struct lines *lines, struct session *session, const struct sink *sink,
		struct error *error)
{
	struct sample sample = {
		.session = session, .time_ns = -1, .cpu = -1, .pid = -1, .tid = -1, .folded = true
	};
	struct frame_array array = { 0 };
	struct text line, stack;
	int result;

	while ((result = lines_next(lines, &line, error)) > 0) {
		if (!line.length || text_starts_with(line, "# "))
			continue;
		if (!folded_split(line, &stack, &sample.weight)) {
			result = lines_reject(lines, line, "is not a folded stack", error);
		} else if (!read_stack(stack, &array, &sample)) {
			result = lines_reject(lines, line,
					      "is deeper than the limit of 8192 frames", error);
		} else {
			lines_warn_unterminated(lines);
			if (__builtin_add_overflow(session->samples, sample.weight,
						   &session->samples))
				session->samples = INT64_MAX;
			result = sink->sample ? sink->sample(sink->state, &sample, error) : 0;
		}
		if (result < 0)
			break;
	}
	free(array.frames);
	return result;
}
