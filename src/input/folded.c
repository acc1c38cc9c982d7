#include "input/folded.h"

#include <inttypes.h>
#include <stdlib.h>

#include "input/folded_form.h"
#include "profile/fold.h"
#include "profile/frame.h"
#include "ui/log.h"

#define FORM_BYTES ((size_t)256 << 10)

/* The frames are filled from their end, since a sample has the leaf first. */
static bool read_stack(struct text stack, bool has_process, struct frame_array *array,
		       struct sample *sample)
{
	struct frame *end = frame_array_reserve(array, stack.length + 1), *frame = end;

	sample->comm = sample->thread = has_process ? text_cut(&stack, ';') : TEXT("");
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

/* With the point moved right by so many decimals, and rounded. False on overflow. */
static bool scale_weight(const struct folded_line *line, size_t decimals, uint64_t *weight)
{
	const struct text digits = line->fraction;

	*weight = line->whole;
	for (size_t i = 0; i < decimals; i++)
		if (__builtin_mul_overflow(*weight, 10, weight) ||
		    __builtin_add_overflow(*weight, i < digits.length ? digits.bytes[i] - '0' : 0,
					   weight))
			return false;
	*weight += digits.length > decimals && digits.bytes[decimals] >= '5';
	return true;
}

/* From the same bytes however a pipe delivers them. All input has the decimals of the first. */
static int learn_form(struct lines *lines, enum folded_root root, struct session_list *sessions,
		      struct folded_form *form, struct error *error)
{
	struct text start;

	if (lines_want(lines, FORM_BYTES, error) < 0)
		return -1;
	start = lines_unread(lines);
	if (start.length >= FORM_BYTES)
		for (start.length = FORM_BYTES; start.length && !text_ends_with(start, "\n");)
			start.length--;
	*form = folded_form_of(start);
	if (form->has_two_counts)
		return error_set(
			error, "%s has two counts for each stack, as difffolded.pl writes them; %s",
			lines->name, "give the two files that it compared to report diff");
	if (root != FOLDED_ROOT_GUESSED)
		form->lacks_process = root == FOLDED_ROOT_FUNCTION;
	else if (form->lacks_process)
		log_info("%s: its stacks seem to start with functions, not with processes; %s",
			 lines->name, "if not, give --root process");
	if (sessions->count > 1)
		form->decimals = sessions->sessions[sessions->count - 2]->decimals;
	if (form->decimals)
		log_info("%s: its weights have fractions, and are shown times 1%0*d", lines->name,
			 form->decimals, 0);
	sessions->open->decimals = form->decimals;
	return 0;
}

int folded_read(struct lines *lines, enum folded_root root, struct session_list *sessions,
		const struct sink *sink, struct error *error)
{
	struct session *session = session_list_current(sessions);
	struct sample sample = {
		.session = session, .time_ns = -1, .cpu = -1, .pid = -1, .tid = -1, .folded = true
	};
	struct frame_array array = { 0 };
	struct folded_form form;
	struct folded_line line;
	int64_t rounded = 0;
	struct text text;
	int result;

	if (learn_form(lines, root, sessions, &form, error) < 0)
		return -1;
	while ((result = lines_next(lines, &text, error)) > 0) {
		if (!text.length || text_starts_with(text, "# "))
			continue;
		if (!folded_line_split(text, &line) ||
		    !scale_weight(&line, (size_t)form.decimals, &sample.weight)) {
			result = lines_reject(lines, text, "is not a folded stack", error);
		} else if (!read_stack(line.stack.length ? line.stack : TEXT("[unknown]"),
				       !form.lacks_process, &array, &sample)) {
			result = lines_reject(lines, text,
					      "is deeper than the limit of 8192 frames", error);
		} else {
			lines_warn_unterminated(lines);
			rounded += line.fraction.length > (size_t)form.decimals;
			if (__builtin_add_overflow(session->samples, sample.weight,
						   &session->samples))
				session->samples = INT64_MAX;
			result = sink->sample ? sink->sample(sink->state, &sample, error) : 0;
		}
		if (result < 0)
			break;
	}
	if (rounded)
		log_warning("%s: %" PRId64 " weights were rounded to %d decimals", lines->name,
			    rounded, form.decimals);
	free(array.frames);
	return result;
}
