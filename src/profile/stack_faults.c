#include "profile/stack_faults.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ui/display.h"

struct fault_message {
	int kind; /* counted from 1 */
	int64_t count;
	int64_t stacks;
	char *file;
	int time_percent;
};

static const char *const kind_names[] = {
	"", "no_frame_pointer", "too_deep", "copy_too_small", "no_table", "jit", NULL,
};

static const struct {
	const char *what, *remedy;
} words[STACK_FAULT_KINDS] = {
	[STACK_NO_FRAME_POINTER] = { "lack callers, where code keeps no frame pointer",
				     "use --call-graph=dwarf, or build with -fno-omit-frame-pointer" },
	[STACK_TOO_DEEP] = { "were cut off at the kernel's limit of frames",
			     "raise kernel.perf_event_max_stack" },
	[STACK_COPY_TOO_SMALL] = { "were cut off where perf's copy of the stack ended",
				   "copy more, as with --call-graph=dwarf,32768 (up to 65528)" },
	[STACK_NO_TABLE] = { "were cut off in code without unwind tables",
			     "build with -fasynchronous-unwind-tables, or with frame pointers "
			     "for --call-graph=fp" },
	[STACK_ENDS_IN_JIT] = { "end at the first frame of a runtime's own code",
				"only --call-graph=fp goes further, if the runtime is built with frame "
				"pointers" },
};

static const struct field fields[] = {
	{ FIELD("fault", FIELD_NAMED, struct fault_message, kind), .names = kind_names },
	{ FIELD("count", FIELD_INT64, struct fault_message, count) },
	{ FIELD("of", FIELD_INT64, struct fault_message, stacks) },
	{ FIELD("file", FIELD_STRING, struct fault_message, file) },
	{ FIELD("time_percent", FIELD_SIGNED, struct fault_message, time_percent) },
	{ 0 },
};

static const struct message_form form = { "broken stacks", fields };

void stack_faults_write(const struct stack_faults *faults, const char *date, struct buffer *out)
{
	for (int kind = 0; kind < STACK_FAULT_KINDS; kind++)
		if (faults->counts[kind] > 0)
			message_write(out, date, &form,
				      &(struct fault_message){ kind + 1, faults->counts[kind],
							       faults->stacks, faults->files[kind],
							       faults->time_percents[kind] });
}

bool stack_faults_read(struct stack_faults *faults, struct text body)
{
	struct fault_message message = { 0 };

	if (!message_read(body, &form, &message))
		return false;
	if (!message.kind--) {
		free(message.file);
		return true;
	}
	faults->stacks = message.stacks;
	faults->counts[message.kind] = message.count;
	faults->time_percents[message.kind] = message.time_percent;
	free(faults->files[message.kind]);
	faults->files[message.kind] = message.file;
	return true;
}

void stack_faults_describe(const struct stack_faults *faults, struct buffer *lines)
{
	for (int kind = 0; kind < STACK_FAULT_KINDS; kind++) {
		if (faults->counts[kind] <= 0)
			continue;
		if (faults->time_percents[kind] > 0)
			buffer_printf(lines, "for %d%% of the time, ", faults->time_percents[kind]);
		buffer_printf(lines, "%" PRId64 " of %" PRId64 " stacks %s", faults->counts[kind],
			      faults->stacks, words[kind].what);
		if (text_of(faults->files[kind]).length) {
			buffer_append(lines, TEXT(", most often in "));
			display_append(lines, text_of(faults->files[kind]));
		}
		buffer_printf(lines, "; %s\n", words[kind].remedy);
	}
}

void stack_faults_free(struct stack_faults *faults)
{
	for (int kind = 0; kind < STACK_FAULT_KINDS; kind++)
		free(faults->files[kind]);
	*faults = (struct stack_faults){ 0 };
}
