#include "verdict/code_tally.h"

#include <stdlib.h>

#include "profile/frame.h"
#include "tally/ranking.h"

/* A verdict's stack is cut to its innermost frames, which keeps its message short. */
#define STACK_FRAMES 64

/* A system call, or other work in the kernel, is worth naming from this part of the samples on. */
#define NOTABLE_PART 5

/* Without stacks, only samples in its entry function show a system call, so a few are enough. */
#define LEAST_SYSCALL_SAMPLES 3

/* Of the groups of one owner, the one with the most samples. */
struct largest {
	uint32_t id;
	int64_t samples;
	struct text key; /* after the owner */
};

static struct buffer *start_key(struct code_tally *tally, int owner, struct text rest)
{
	tally->key.length = 0;
	buffer_append(&tally->key, BYTES_OF(owner));
	buffer_append(&tally->key, rest);
	return &tally->key;
}

static int count(struct code_tally *tally, enum tally_grouping grouping, const struct buffer *key)
{
	return (int)ranking_add(&tally->groups[grouping], buffer_text(key),
				(struct totals){ .samples = 1 });
}

static void count_stack(struct code_tally *tally, int function, const struct sample *sample)
{
	struct buffer *key = start_key(tally, function, TEXT(""));

	if (sample->depth > STACK_FRAMES)
		buffer_append(key, TEXT("..." STACK_ARROW));
	for (size_t i = sample->depth < STACK_FRAMES ? sample->depth : STACK_FRAMES; i--;) {
		const struct frame *frame = &sample->frames[i];

		if (frame_has_label(frame))
			code_label(frame->path, &frame->build->id,
				   frame->function_offset ?: frame->address, key);
		else
			buffer_append(key, frame->name.length ? frame->name : TEXT("[unknown]"));
		if (i)
			buffer_append(key, TEXT(STACK_ARROW));
	}
	count(tally, BY_STACK, key);
}

static void append_unnamed(struct buffer *key, const struct frame *frame)
{
	struct unnamed_code code;

	memset(&code, 0, sizeof(code));
	text_copy(text_of(frame->build->id.string), code.build_id.string, sizeof(code.build_id));
	code.offset = (int64_t)frame->function_offset;
	code.problem = frame->build->problem;
	buffer_append(key, BYTES_OF(code));
}

size_t code_tally_telling_frame(const struct sample *sample)
{
	size_t first_user = 0;

	while (first_user < sample->depth && sample->frames[first_user].kind != FRAME_USER)
		first_user++;
	for (size_t i = first_user; i < sample->depth && sample->frames[i].path.length; i++)
		if (frame_is_own_code(&sample->frames[i]))
			return i;
	if (first_user < sample->depth)
		return first_user;
	for (size_t i = 0; i < sample->depth; i++)
		if (!text_contains(sample->frames[i].name, "schedule") &&
		    !text_contains(sample->frames[i].name, "wake_up"))
			return i;
	return 0;
}

void code_tally_add(struct code_tally *tally, int owner, const struct sample *sample,
		    const struct kernel_context *context)
{
	code_tally_add_frame(tally, owner, sample, 0, context);
}

void code_tally_add_frame(struct code_tally *tally, int owner, const struct sample *sample,
			  size_t frame, const struct kernel_context *context)
{
	const struct frame *leaf = &sample->frames[frame];
	struct pathname_room room;
	struct buffer *key;
	int function;

	count(tally, BY_OWNER, start_key(tally, owner, TEXT("")));
	if (context->in_kernel)
		count(tally, BY_KERNEL, &tally->key);
	if (context->syscall.length)
		count(tally, BY_SYSCALL, start_key(tally, owner, context->syscall));
	if (context->work)
		count(tally, BY_WORK, start_key(tally, owner, BYTES_OF(context->work)));
	if (context->interrupt.length)
		count(tally, BY_INTERRUPT, start_key(tally, owner, context->interrupt));

	key = start_key(tally, owner, leaf->name);
	buffer_append_byte(key, '\0');
	buffer_append(key, frame_pathname(leaf, &room));
	buffer_append_byte(key, '\0');
	if (!leaf->name.length && leaf->build && !leaf->build->unchecked)
		append_unnamed(key, leaf);
	function = count(tally, BY_FUNCTION, key);
	if (frame_has_label(leaf) && !leaf->function_offset)
		count(tally, BY_ADDRESS, start_key(tally, function, BYTES_OF(leaf->address)));
	if (leaf->kind != FRAME_USER && sample_own_function(sample).length)
		count(tally, BY_CALLER, start_key(tally, function, sample_own_function(sample)));
	if (sample->has_stack)
		count_stack(tally, function, sample);
}

void code_tally_add_task(struct code_tally *tally, const struct sample *sample,
			 const struct kernel_context *context)
{
	count(tally, BY_PROCESS, start_key(tally, 0, BYTES_OF(sample->pid)));
	count(tally, BY_COMM, start_key(tally, sample->pid, sample->comm));
	count(tally, BY_THREAD, start_key(tally, sample->pid, BYTES_OF(sample->tid)));
	count(tally, BY_NAME, start_key(tally, sample->tid, sample->thread));
	code_tally_add(tally, sample->pid, sample, context);
}

static struct largest find_largest(const struct code_tally *tally, enum tally_grouping grouping,
				   int owner)
{
	const struct hashmap *groups = &tally->groups[grouping];
	struct largest largest = { HASHMAP_ABSENT, 0, TEXT("") };

	for (uint32_t id = 0; id < groups->count; id++) {
		struct text key = hashmap_key(groups, id);
		int64_t samples = (int64_t)ranking_totals(groups, id)->samples;

		if (samples + tally->later_wins > largest.samples &&
		    !memcmp(key.bytes, &owner, sizeof(owner)))
			largest = (struct largest){ id,
						    samples,
						    { key.bytes + sizeof(owner),
						      key.length - sizeof(owner) } };
	}
	return largest;
}

static int key_as_int(struct largest largest)
{
	int id = -1;

	if (largest.key.length == sizeof(id))
		memcpy(&id, largest.key.bytes, sizeof(id));
	return id;
}

static char *copy_if_known(struct text text)
{
	return text.length ? text_duplicate(text) : NULL;
}

int code_tally_busiest_pid(const struct code_tally *tally)
{
	return key_as_int(find_largest(tally, BY_PROCESS, 0));
}

void code_tally_name_task(const struct code_tally *tally, int pid, struct suspect *task)
{
	task->pid = pid;
	task->tid = key_as_int(find_largest(tally, BY_THREAD, pid));
	text_copy(find_largest(tally, BY_COMM, pid).key, task->comm, sizeof(task->comm));
	text_copy(find_largest(tally, BY_NAME, task->tid).key, task->thread, sizeof(task->thread));
}

static void name_kernel_work(const struct code_tally *tally, int owner, struct verdict *verdict)
{
	const struct largest syscall = find_largest(tally, BY_SYSCALL, owner);
	const struct largest work = find_largest(tally, BY_WORK, owner);
	int64_t notable = verdict->culprit_samples / NOTABLE_PART;

	verdict->kernel_samples = find_largest(tally, BY_KERNEL, owner).samples;
	if (verdict->kernel_samples > notable &&
	    syscall.samples >= (verdict->stack ? notable + 1 : LEAST_SYSCALL_SAMPLES))
		text_copy(syscall.key, verdict->syscall, sizeof(verdict->syscall));
	if (work.samples > notable)
		verdict->work = (enum kernel_work)key_as_int(work);
}

/* The caller has cut the name and the file off function.key. */
static struct unnamed_code unnamed_code_of(const struct code_tally *tally, struct largest function)
{
	const struct largest address = find_largest(tally, BY_ADDRESS, (int)function.id);
	struct unnamed_code code = { 0 };

	if (function.key.length == sizeof(code))
		memcpy(&code, function.key.bytes, sizeof(code));
	if (address.samples)
		memcpy(&code.offset, address.key.bytes, sizeof(code.offset));
	code.offset = code.offset ?: -1;
	return code;
}

void code_tally_name(const struct code_tally *tally, int owner, struct verdict *verdict)
{
	struct largest function = find_largest(tally, BY_FUNCTION, owner);

	if (!function.samples)
		return;
	free(verdict->function);
	free(verdict->caller);
	free(verdict->file);
	free(verdict->stack);
	verdict->culprit_samples = find_largest(tally, BY_OWNER, owner).samples;
	verdict->function_samples = function.samples;
	verdict->function = copy_if_known(text_cut(&function.key, '\0'));
	verdict->file = copy_if_known(text_cut(&function.key, '\0'));
	verdict->caller = copy_if_known(find_largest(tally, BY_CALLER, (int)function.id).key);
	verdict->unnamed = unnamed_code_of(tally, function);
	verdict->stack = copy_if_known(find_largest(tally, BY_STACK, (int)function.id).key);
	if (verdict->culprit.pid >= 0 || verdict->culprit.comm[0])
		name_kernel_work(tally, owner, verdict);
	else if (!verdict->name[0])
		text_copy(find_largest(tally, BY_INTERRUPT, owner).key, verdict->name,
			  sizeof(verdict->name));
}

int64_t code_tally_thread_samples(const struct code_tally *tally, int tid)
{
	return find_largest(tally, BY_NAME, tid).samples;
}

void code_tally_free(struct code_tally *tally)
{
	for (int grouping = 0; grouping < TALLY_GROUPINGS; grouping++)
		hashmap_free(&tally->groups[grouping]);
	buffer_free(&tally->key);
}
