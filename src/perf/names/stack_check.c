#include "perf/names/stack_check.h"

#include <stdlib.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "sys/files.h"

#define USUAL_KERNEL_LIMIT 127

/* A few stacks are always broken: those taken as a function begins, and in the loader. */
#define NOTABLE_PART 10
#define LEAST_NOTABLE 20

/* A whole stack has _start, start_thread or the like within this many frames of its root. */
#define FRAMES_TO_ROOT 4

static void count(struct stack_check *check, enum stack_fault kind, const struct frame *frame)
{
	check->faults.counts[kind]++;
	check->files[kind].value_size = sizeof(int64_t);
	++*(int64_t *)hashmap_entry(&check->files[kind], frame->path);
}

/* A caller's address is that after its call, which may be the end of its function. */
static enum unwinding unwinding_of(const struct frame *frame, bool is_caller)
{
	return frame->build ? build_unwinding(frame->build, frame->address - is_caller) :
			      UNWINDING_UNKNOWN;
}

static void check_frame_pointers(struct stack_check *check, const struct sample *sample,
				 const struct frame *first)
{
	const struct frame *root = &sample->frames[sample->depth - 1];

	/* The C library also calls main() and each thread, and nothing is missed beyond those. */
	for (const struct frame *frame = first; frame <= root && frame->path.length; frame++) {
		enum unwinding unwinding = unwinding_of(frame, frame > first);
		bool unknown = frame->build && unwinding <= UNWINDING_POSSIBLE;

		if (frame > first && frame_is_system_library(frame))
			return;
		if (unwinding == UNWINDING_BY_TABLE_ONLY ||
		    (unknown && (frame == root ? frame == first : !frame[1].path.length))) {
			count(check, STACK_NO_FRAME_POINTER, frame);
			return;
		}
	}
}

static bool has_start_near_root(const struct frame *first, const struct frame *root)
{
	for (const struct frame *frame = root; frame >= first && root - frame < FRAMES_TO_ROOT;
	     frame--)
		if (text_contains(frame->name, "start") || text_contains(frame->name, "clone") ||
		    text_contains(frame->name, "goexit"))
			return true;
	return false;
}

static void check_unwound(struct stack_check *check, const struct sample *sample,
			  const struct frame *first)
{
	const struct frame *root = &sample->frames[sample->depth - 1];
	enum unwinding unwinding;

	while (root > first && !root->path.length)
		root--;
	unwinding = unwinding_of(root, false);
	if (unwinding == UNWINDING_ENDS || !root->path.length || has_start_near_root(first, root))
		return;
	if (unwinding)
		count(check, STACK_COPY_TOO_SMALL, root);
	else
		count(check, frame_is_jit(root) ? STACK_ENDS_IN_JIT : STACK_NO_TABLE, root);
}

/* A broken chain can run on through data until the limit. */
static bool is_too_deep(struct stack_check *check, const struct sample *sample)
{
	const struct frame *root = &sample->frames[sample->depth - 1];

	if (!check->kernel_limit &&
	    !file_read_int("/proc/sys/kernel/perf_event_max_stack", &check->kernel_limit))
		check->kernel_limit = USUAL_KERNEL_LIMIT;
	return (int64_t)sample->depth >= check->kernel_limit &&
	       (root->build || root->name.length) && !has_start_near_root(sample->frames, root);
}

/* Where events differ in this, the dwarf stacks are those of a tracepoint beside the main event. */
void stack_check_add(struct stack_check *check, const struct datafile *file,
		     const struct sample *sample)
{
	const struct frame *first = sample->frames, *end = first + sample->depth;

	while (first < end && first->kind != FRAME_USER)
		first++;
	if (!sample->has_stack || first == end ||
	    (file->has_fp_stacks && file->has_user_stacks && sample->detail.length))
		return;
	check->faults.stacks++;
	if (is_too_deep(check, sample))
		count(check, STACK_TOO_DEEP, end - 1);
	else if (file->has_fp_stacks)
		check_frame_pointers(check, sample, first);
	else if (file->has_user_stacks)
		check_unwound(check, sample, first);
}

static char *commonest(const struct hashmap *files)
{
	size_t most = 0;

	for (size_t i = 1; i < files->count; i++)
		if (*(int64_t *)hashmap_value(files, i) > *(int64_t *)hashmap_value(files, most))
			most = i;
	return text_duplicate(hashmap_key(files, most));
}

/* The kernel's limit is no chance, so a single stack that reached it is told. */
void stack_check_finish(struct stack_check *check, struct stack_faults *faults)
{
	for (enum stack_fault kind = 0; kind < STACK_FAULT_KINDS; kind++) {
		int64_t found = check->faults.counts[kind];

		if (found && (kind == STACK_TOO_DEEP ||
			      found >= MAX(check->faults.stacks / NOTABLE_PART, LEAST_NOTABLE))) {
			faults->stacks = check->faults.stacks;
			faults->counts[kind] = found;
			free(faults->files[kind]);
			faults->files[kind] = commonest(&check->files[kind]);
		}
		hashmap_free(&check->files[kind]);
	}
}
