#include "perf/script/tasks.h"

#include <stdlib.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "sys/memory.h"
#include "ui/log.h"

#define FIRST_EVICTION_BYTES ((size_t)6 << 20)
#define LIMIT_BYTES ((size_t)112 << 20)
/* The overhead of an entry, including the map's spare capacity and its copy during evict(). */
#define HASHMAP_ENTRY_BYTES 160
#define MAPPING_LIMIT 16384
#define MODULE_LIMIT 4096
#define NAME_BYTES 32

/* A process is still sampled for a moment after the record of its exit. */
#define USES_AFTER_EXIT 4096

struct task {
	int pid;
	bool exited;
	char name[NAME_BYTES];
	uint64_t last_use;
	struct mapping *mappings; /* in order, and not overlapping */
	size_t mapping_count;
};

static size_t task_bytes(const struct task *task)
{
	return HASHMAP_ENTRY_BYTES + sizeof(*task) + task->mapping_count * sizeof(struct mapping);
}

static void evict(struct tasks *tasks, uint64_t used_since)
{
	struct hashmap kept = HASHMAP_OF(struct task);

	tasks->bytes = 0;
	for (size_t id = 0; id < tasks->by_tid.count; id++) {
		struct task *task = hashmap_value(&tasks->by_tid, id);

		if (task->last_use < used_since ||
		    (task->exited && tasks->clock - task->last_use > USES_AFTER_EXIT)) {
			tasks->forgotten += !task->exited;
			free(task->mappings);
			continue;
		}
		*(struct task *)hashmap_entry(&kept, hashmap_key(&tasks->by_tid, id)) = *task;
		tasks->bytes += task_bytes(task);
	}
	hashmap_free(&tasks->by_tid);
	tasks->by_tid = kept;
	tasks->kept_bytes = tasks->bytes;
}

static void evict_if_full(struct tasks *tasks)
{
	if (tasks->bytes < MIN(FIRST_EVICTION_BYTES + 2 * tasks->kept_bytes, LIMIT_BYTES))
		return;
	evict(tasks, 0);
	if (tasks->bytes < LIMIT_BYTES / 8 * 7)
		return;
	for (uint64_t age = tasks->clock / 2; tasks->bytes > LIMIT_BYTES / 4 * 3; age /= 2)
		evict(tasks, tasks->clock - age);
}

/* The result is valid until a task is added. */
static struct task *find(struct tasks *tasks, int tid)
{
	uint32_t id = hashmap_find(&tasks->by_tid, HASHMAP_KEY(tid));
	struct task *task = id == HASHMAP_ABSENT ? NULL : hashmap_value(&tasks->by_tid, id);

	if (task)
		task->last_use = ++tasks->clock;
	return task;
}

static struct task *find_or_add(struct tasks *tasks, int tid)
{
	struct task *task = find(tasks, tid);

	if (task)
		return task;
	tasks->by_tid.value_size = sizeof(*task);
	task = hashmap_entry(&tasks->by_tid, HASHMAP_KEY(tid));
	task->pid = tid;
	task->last_use = ++tasks->clock;
	tasks->bytes += task_bytes(task);
	return task;
}

/* Gives the task a new array of count mappings, and returns the old one. */
static struct mapping *replace_mappings(struct tasks *tasks, struct task *task, size_t count)
{
	struct mapping *old = task->mappings;

	tasks->bytes -= task_bytes(task);
	task->mappings = memory_alloc(count, sizeof(*old));
	task->mapping_count = count;
	tasks->bytes += task_bytes(task);
	return old;
}

static void inherit_mappings(struct tasks *tasks, struct task *child,
			     const struct task_event *event)
{
	/* For an existing process, perf synthesises a fork at time 0, and then its mappings. */
	const struct task *parent = event->time_ns ? find(tasks, event->parent_pid) : NULL;

	if (parent == child)
		return;
	free(replace_mappings(tasks, child, parent ? parent->mapping_count : 0));
	if (parent && parent->mappings)
		memcpy(child->mappings, parent->mappings,
		       child->mapping_count * sizeof(struct mapping));
}

void tasks_follow(struct tasks *tasks, const struct task_event *event, struct text parent_name)
{
	struct task *task;

	evict_if_full(tasks);
	task = find_or_add(tasks, event->tid);
	task->pid = event->pid;
	task->exited = event->kind == TASK_EXIT;
	if (event->kind == TASK_FORK) {
		text_copy(event->time_ns ? parent_name : TEXT(""), task->name, sizeof(task->name));
		if (event->pid == event->tid)
			inherit_mappings(tasks, task, event);
	} else if (event->kind != TASK_EXIT) {
		text_copy(event->name, task->name, sizeof(task->name));
	}
}

/* The number of mappings that end at or before address. */
static size_t count_below(const struct task *task, uint64_t address)
{
	size_t low = 0, high = task->mapping_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (task->mappings[middle].start + task->mappings[middle].length <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct mapping *mapping_at(const struct task *task, uint64_t address)
{
	size_t at = count_below(task, address);

	return at < task->mapping_count && task->mappings[at].start <= address ?
		       &task->mappings[at] :
		       NULL;
}

/* As mmap() does, the new mapping replaces whatever it covers. */
static void insert_mapping(struct tasks *tasks, struct task *task, struct mapping new)
{
	const uint64_t end = new.start + new.length;
	const struct mapping *first = mapping_at(task, new.start), *last = mapping_at(task, end);
	size_t below = count_below(task, new.start), count = 0;
	size_t above = count_below(task, end) + (last ? 1 : 0);
	size_t after = task->mapping_count - above;
	struct mapping pieces[3], *old;

	if (first && first->start < new.start)
		pieces[count++] =
			(struct mapping){ first->start, new.start - first->start, first->offset };
	pieces[count++] = new;
	if (last)
		pieces[count++] = (struct mapping){ end, last->start + last->length - end,
						    last->offset + (end - last->start) };
	if (below + count + after > MAPPING_LIMIT) {
		tasks->refused_mappings++;
		return;
	}
	old = replace_mappings(tasks, task, below + count + after);
	memcpy(task->mappings + below, pieces, count * sizeof(*old));
	if (old) {
		memcpy(task->mappings, old, below * sizeof(*old));
		memcpy(task->mappings + below + count, old + above, after * sizeof(*old));
	}
	free(old);
}

static bool is_file(struct text path)
{
	if (!text_starts_with(path, "/"))
		return text_starts_with(path, "[vdso");
	return !text_starts_with(path, "//anon") && !text_starts_with(path, "/anon_hugepage") &&
	       !text_starts_with(path, "/dev/zero") && !text_starts_with(path, "/SYSV") &&
	       !text_ends_with(path, ".map");
}

void tasks_map(struct tasks *tasks, int pid, struct mapping mapping, struct text path)
{
	struct frame frame = { .path = path, .kind = frame_kind_of(path, 0) };
	struct pathname_room room;
	struct task *task;

	if (!mapping.length || mapping.start + mapping.length < mapping.start)
		return;
	if (pid < 0) {
		tasks->modules.value_size = sizeof(mapping);
		if (frame.kind == FRAME_MODULE && tasks->modules.count < MODULE_LIMIT)
			*(struct mapping *)hashmap_entry(&tasks->modules,
							 frame_pathname(&frame, &room)) = mapping;
		return;
	}
	evict_if_full(tasks);
	task = find_or_add(tasks, pid);

	/* Anonymous code needs no translation, and JITs map a lot: keep it only if it overlaps. */
	if (!is_file(path)) {
		size_t next = count_below(task, mapping.start);

		if (next == task->mapping_count ||
		    task->mappings[next].start >= mapping.start + mapping.length)
			return;
		mapping.offset = mapping.start;
	}
	insert_mapping(tasks, task, mapping);
}

static bool could_be_offset(const struct task *task, uint64_t address)
{
	for (size_t i = 0; i < task->mapping_count; i++)
		if (address - task->mappings[i].offset < task->mappings[i].length)
			return true;
	return false;
}

/* In a large program that is not position-independent, an address can look like an offset too. */
static enum chain_addresses detect_chain_addresses(const struct task *task,
						   const struct sample *sample)
{
	for (size_t i = 0; i < sample->depth; i++) {
		const struct frame *frame = &sample->frames[i];
		bool absolute;

		if (frame->kind != FRAME_USER || !is_file(frame->path))
			continue;
		absolute = mapping_at(task, frame->address);
		if (absolute != could_be_offset(task, frame->address))
			return absolute ? CHAIN_ABSOLUTE : CHAIN_OFFSETS;
	}
	return CHAIN_UNDECIDED;
}

static void make_offsets(struct tasks *tasks, const struct task *task, const struct sample *sample,
			 struct frame *frames)
{
	if (sample->has_stack && tasks->chain_addresses == CHAIN_UNDECIDED)
		tasks->chain_addresses = detect_chain_addresses(task, sample);
	if (sample->has_stack && tasks->chain_addresses == CHAIN_OFFSETS)
		return;
	for (struct frame *frame = frames; frame < frames + sample->depth; frame++) {
		const struct mapping *mapping;

		if (frame->kind == FRAME_USER && (frame->path.length || frame->inlined) &&
		    (mapping = mapping_at(task, frame->address)))
			frame->address += mapping->offset - mapping->start;
	}
}

/* Versions of perf that print offsets in a call chain do so for modules too. */
static void make_absolute(const struct tasks *tasks, struct frame *frame)
{
	struct pathname_room room;
	uint32_t id = hashmap_find(&tasks->modules, frame_pathname(frame, &room));
	const struct mapping *module =
		id == HASHMAP_ABSENT ? NULL : hashmap_value(&tasks->modules, id);

	if (module && frame->address < module->length)
		frame->address += module->start;
}

/* perf's name for a thread that it knows nothing about is ":TID". */
static bool is_named(struct text name)
{
	int unused;

	return name.length && !(text_skip(&name, ":") && text_to_int(name, &unused));
}

void tasks_complete(struct tasks *tasks, struct sample *sample, struct frame *frames,
		    bool translate)
{
	bool is_leader = sample->pid > 0 && sample->pid == sample->tid;
	struct task *task, *thread;

	evict_if_full(tasks);
	if (sample->pid < 0) {
		task = find(tasks, sample->tid);
		sample->pid = task ? task->pid : sample->tid;
	}
	task = is_leader ? find_or_add(tasks, sample->pid) : find(tasks, sample->pid);

	/* Newer perfs forget a thread at its exit, a moment before its last sample. */
	if (!is_named(sample->thread) && (thread = find(tasks, sample->tid)) && thread->name[0])
		sample->thread = text_of(thread->name);

	/* A sample's line loses the blanks around a name; PERF_RECORD_COMM keeps them. */
	if (task && sample->pid == sample->tid && is_named(sample->thread) &&
	    !text_equal(text_trim(text_of(task->name)), sample->thread))
		text_copy(sample->thread, task->name, sizeof(task->name));
	if (sample->pid == 0)
		sample->comm = TEXT(IDLE_COMM);
	else if (task && task->name[0] && strlen(task->name) < sizeof(task->name) - 1)
		sample->comm = text_of(task->name);
	else
		sample->comm = sample->thread;

	if (translate && task && task->mapping_count)
		make_offsets(tasks, task, sample, frames);
	for (size_t i = 0; tasks->modules.count && i < sample->depth; i++)
		if (frames[i].kind == FRAME_MODULE)
			make_absolute(tasks, &frames[i]);
}

void tasks_warn(const struct tasks *tasks, const char *input)
{
	if (tasks->forgotten)
		log_warning(
			"%s: the tasks that live at once need more than %zu MiB, so %zu were "
			"forgotten: their samples may have a thread's name for the process's, and "
			"addresses for offsets; record fewer processes",
			input, LIMIT_BYTES >> 20, tasks->forgotten);
	if (tasks->refused_mappings)
		log_warning(
			"%s: a process has more than %d mappings of code, so %zu were left out: "
			"samples in those have addresses for offsets, and may lack names",
			input, MAPPING_LIMIT, tasks->refused_mappings);
}

void tasks_free(struct tasks *tasks)
{
	for (size_t id = 0; id < tasks->by_tid.count; id++)
		free(((struct task *)hashmap_value(&tasks->by_tid, id))->mappings);
	hashmap_free(&tasks->by_tid);
	hashmap_free(&tasks->modules);
}
