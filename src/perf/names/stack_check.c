#include "perf/names/stack_check.h"

#include <stdlib.h>
#include <sys/param.h>

#include "perf/data/features.h"
#include "profile/event.h"
#include "sys/clock.h"
#include "sys/files.h"

#define USUAL_KERNEL_LIMIT 127

/* A few stacks are always broken: those taken as a function begins, and in the loader. */
#define NOTABLE_PART 10
#define LEAST_NOTABLE 20
#define LEAST_NOTABLE_NS (40 * MILLISECOND_NS)

/* A whole stack has _start, start_thread or the like within this many frames of its root. */
#define FRAMES_TO_ROOT 4

struct finding {
	enum stack_fault kind;
	const struct frame *frame; /* NULL if the stack has no fault */
};

struct file_faults {
	int64_t stacks;
	int64_t time_ns;
};

struct last_stack {
	bool may_wait; /* it has a part in user space, and is no sample of running time */
	bool is_faulty;
	enum stack_fault kind;
	uint32_t file;
	int64_t waiting_since_ns; /* 0 while the thread runs */
};

static bool has_start_near_root(const struct frame *first, const struct frame *root)
{
	for (const struct frame *frame = root; frame >= first && root - frame < FRAMES_TO_ROOT;
	     frame--)
		if (text_contains(frame->name, "start") || text_contains(frame->name, "clone") ||
		    text_contains(frame->name, "goexit"))
			return true;
	return false;
}

static struct finding check_unwound(const struct sample *sample, const struct frame *first)
{
	const struct frame *root = &sample->frames[sample->depth - 1];
	enum unwinding unwinding;

	while (root > first && !root->path.length)
		root--;
	unwinding = root->build ? build_unwinding(root->build, root->address) : UNWINDING_UNKNOWN;
	if (unwinding == UNWINDING_ENDS || !root->path.length || has_start_near_root(first, root))
		return (struct finding){ 0 };
	if (unwinding)
		return (struct finding){ STACK_COPY_TOO_SMALL, root };
	return (struct finding){ frame_is_jit(root) ? STACK_ENDS_IN_JIT : STACK_NO_TABLE, root };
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

/* If the file does not describe its events, we take it that the tracepoints have dwarf stacks. */
static bool is_unwound(struct stack_check *check, const struct datafile *file,
		       const struct sample *sample)
{
	const size_t known = check->unwound.count;
	bool *unwound;

	if (!file->has_fp_stacks || !file->has_user_stacks)
		return file->has_user_stacks;
	check->unwound.value_size = sizeof(*unwound);
	unwound = hashmap_entry(&check->unwound, sample->event);
	if (check->unwound.count > known) {
		const uint64_t type = datafile_sample_type_of(file, sample->event);

		*unwound = type ? type & PERF_SAMPLE_STACK_USER : sample->detail.length;
	}
	return *unwound;
}

static void add_time(struct stack_check *check, const struct last_stack *stack, int64_t time_ns)
{
	struct file_faults *file;

	/* A damaged recording can have any times. */
	if (time_ns <= 0 || time_ns > INT64_MAX - check->total_ns)
		return;
	check->total_ns += time_ns;
	if (!stack->is_faulty)
		return;
	check->faulty_ns[stack->kind] += time_ns;
	file = hashmap_value(&check->files[stack->kind], stack->file);
	file->time_ns += time_ns;
}

static struct last_stack count(struct stack_check *check, const struct sample *sample,
			       struct finding finding)
{
	const struct text event = event_plain_name(sample->event);
	struct last_stack stack = { .is_faulty = finding.frame, .kind = finding.kind };
	struct hashmap *files = &check->files[finding.kind];

	check->faults.stacks++;
	if (finding.frame) {
		check->faults.counts[finding.kind]++;
		files->value_size = sizeof(struct file_faults);
		stack.file = hashmap_add(files, finding.frame->path);
		((struct file_faults *)hashmap_value(files, stack.file))->stacks++;
	}
	if (text_is(event, RUNNING_EVENT) || text_is(event, "cpu-clock") ||
	    text_is(event, "task-clock"))
		add_time(check, &stack, (int64_t)sample->weight);
	else
		stack.may_wait = true;
	return stack;
}

static struct last_stack check_stack(struct stack_check *check, const struct datafile *file,
				     struct sample *sample)
{
	const struct frame *first = sample->frames, *end = first + sample->depth;
	const bool unwound = is_unwound(check, file, sample);
	struct finding finding = { 0 };
	bool too_deep;

	while (first < end && first->kind != FRAME_USER)
		first++;

	/* Beside frame pointers, dwarf stacks are those of a tracepoint, and are short on purpose.
	 */
	if (first == end || (unwound && file->has_fp_stacks))
		return (struct last_stack){ 0 };
	too_deep = is_too_deep(check, sample);
	if (unwound)
		finding = check_unwound(sample, first);
	else if (file->has_fp_stacks)
		finding = (struct finding){ STACK_NO_FRAME_POINTER,
					    stack_repair(&check->repair, sample) };
	if (too_deep)
		finding = (struct finding){ STACK_TOO_DEEP, end - 1 };
	return count(check, sample, finding);
}

static struct last_stack *last_stack_of(struct stack_check *check, int tid)
{
	check->threads.value_size = sizeof(struct last_stack);
	return hashmap_entry(&check->threads, HASHMAP_KEY(tid));
}

void stack_check_add(struct stack_check *check, const struct datafile *file, struct sample *sample)
{
	check->last_ns = MAX(check->last_ns, sample->time_ns);
	if (sample->has_stack)
		*last_stack_of(check, sample->tid) = check_stack(check, file, sample);
}

static void end_wait(struct stack_check *check, struct last_stack *stack, int64_t time_ns)
{
	if (stack->waiting_since_ns > 0 && time_ns > stack->waiting_since_ns)
		add_time(check, stack, time_ns - stack->waiting_since_ns);
	*stack = (struct last_stack){ 0 };
}

void stack_check_add_task(struct stack_check *check, const struct task_event *event)
{
	struct last_stack *stack = last_stack_of(check, event->tid);

	check->last_ns = MAX(check->last_ns, event->time_ns);
	if (event->kind != TASK_SWITCH_BLOCKED && event->kind != TASK_SWITCH_PREEMPTED)
		end_wait(check, stack, event->time_ns);
	else if (stack->may_wait)
		stack->waiting_since_ns = event->time_ns;
}

/* By time; or by stacks, where those stand for no time. */
static char *commonest(const struct hashmap *files)
{
	size_t most = 0;

	for (size_t i = 1; i < files->count; i++) {
		const struct file_faults *a = hashmap_value(files, i);
		const struct file_faults *b = hashmap_value(files, most);

		if (a->time_ns != b->time_ns ? a->time_ns > b->time_ns : a->stacks > b->stacks)
			most = i;
	}
	return text_duplicate(hashmap_key(files, most));
}

/* The kernel's limit is no chance, so a single stack that reached it is told. */
static bool is_notable(const struct stack_check *check, enum stack_fault kind)
{
	const int64_t found = check->faults.counts[kind];

	return (found && kind == STACK_TOO_DEEP) ||
	       found >= MAX(check->faults.stacks / NOTABLE_PART, LEAST_NOTABLE) ||
	       check->faulty_ns[kind] >= MAX(check->total_ns / NOTABLE_PART, LEAST_NOTABLE_NS);
}

void stack_check_finish(struct stack_check *check, struct stack_faults *faults)
{
	for (size_t i = 0; i < check->threads.count; i++)
		end_wait(check, hashmap_value(&check->threads, i), check->last_ns);
	for (enum stack_fault kind = 0; kind < STACK_FAULT_KINDS; kind++) {
		if (is_notable(check, kind)) {
			const double share =
				(double)check->faulty_ns[kind] / (double)MAX(check->total_ns, 1);

			faults->stacks = check->faults.stacks;
			faults->counts[kind] = check->faults.counts[kind];
			faults->time_percents[kind] = (int)(100 * share + 0.5);
			free(faults->files[kind]);
			faults->files[kind] = commonest(&check->files[kind]);
		}
		hashmap_free(&check->files[kind]);
	}
	hashmap_free(&check->threads);
	hashmap_free(&check->unwound);
	stack_repair_free(&check->repair);
}
