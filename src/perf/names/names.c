#include "perf/names/names.h"

#include <stdlib.h>

#include "perf/data/features.h"
#include "perf/data/unpack.h"
#include "perf/names/build_cache.h"
#include "perf/names/copy.h"
#include "sys/files.h"
#include "ui/log.h"

static int read_facts(struct names *names, const char *path, struct error *error)
{
	recording_facts_free(&names->facts);
	return recording_facts_read(&names->facts, path, NULL, names->plan.own, names->plan.command,
				    error);
}

/* The facts keep the plain file mapped. */
static int read_plain(struct names *names, const char *data_path, struct error *error)
{
	struct unnamed_file plain = { 0 };
	struct stat status;
	bool is_directory = stat(data_path, &status) == 0 && S_ISDIR(status.st_mode);
	char *path = memory_format("%s%s", data_path, is_directory ? "/data" : "");
	int result = 0;

	if (read_facts(names, path, error) < 0)
		result = error_set(error, "it is damaged, or of another byte order");
	else if (names->facts.compressed || datafile_heads_directory(&names->facts.file))
		result = unpack(&names->facts.file, path, &plain, error);
	if (result == 0 && plain.path[0]) {
		bool cut_off = names->facts.cut_off;

		result = read_facts(names, plain.path, error);
		names->facts.cut_off = cut_off;
	}
	if (result == 0 && names->facts.has_auxtrace)
		result = error_set(error, "it holds a processor trace");
	unnamed_file_close(&plain);
	free(path);
	return result;
}

static bool read_splice(struct names *names, const char *data_path)
{
	const struct names_plan *plan = &names->plan;
	struct error error;

	if (recording_facts_read(&names->facts, data_path, plan->splice, plan->own, 0, &error) <
	    0) {
		log_warning("some samples or names may be missing: %s", error.message);
		return false;
	}
	if (names->facts.spliced.tasks_lost && !plan->splice->times)
		log_warning("some processes may lack names: perf lost records of tasks");
	return true;
}

int names_open(struct names *names, const struct names_plan *plan, const char *data_path,
	       struct error *error)
{
	struct recording_facts *facts = &names->facts;
	const char *beside = plan->own ? data_path : NULL;

	*names = (struct names){ *plan, .aliases = { facts, plan->symbols, .holder = plan->holder },
				 .stacks.repair.callees.aliases = &names->aliases,
				 .kernel = { facts, .symbols = plan->symbols },
				 .jit_maps = { facts, &names->aliases,
					       .may_ask = plan->asks_runtimes,
					       .wanted = plan->wanted } };
	if (!(plan->splice && read_splice(names, data_path)) &&
	    read_plain(names, data_path, &names->why_no_copy) < 0)
		return 0;
	if (unnamed_file_create(&names->copy, beside, error) < 0)
		return -1;
	aliases_assign(&names->aliases, facts->mappings, facts->mapping_count);
	kernel_check_begin(&names->kernel);

	/* Another kernel's names are in the user's own cache. */
	if ((facts->file.has_user_stacks || plan->inlined) && !names->kernel.from_cache)
		build_cache_make(&names->aliases, &names->cache);
	if (copy_write(&names->aliases, &names->masks, names->copy.fd) < 0)
		return unnamed_file_failure(beside, error);
	return 1;
}

static void note_missing_map(struct names *names, struct frame *frame, int pid)
{
	const struct recorded_process *process = recording_process(&names->facts, pid);

	frame->build = symbols_build(names->plan.symbols, frame->path, &(struct build_id){ "" },
				     names->facts.same_host ?
					     runtime_problem(process ? process->runtime : 0) :
					     BUILD_FOREIGN);
	frame->build->lacks_names = true;
}

/* After a fork, code that the parent made is in the parent's map alone. */
static void name_jit_frame(struct names *names, struct alias *alias, int pid, struct frame *frame)
{
	bool has_map = jit_maps_of(&names->jit_maps, pid)->count;

	frame->name = perf_map_name(jit_maps_of(&names->jit_maps, pid), frame->address);
	if (!frame->name.length && alias->pid != pid) {
		const struct perf_map *inherited = jit_maps_of(&names->jit_maps, alias->pid);

		frame->name = perf_map_name(inherited, frame->address);
		has_map |= inherited->count != 0;
	}
	if (!has_map && !alias->build)
		note_missing_map(names, frame, alias->pid);
	frame->build = alias->build = frame->build ?: alias->build;
}

static void name_user_frame(struct names *names, struct alias *alias, int pid, struct frame *frame)
{
	frame->kind = FRAME_USER;
	frame->path = text_of(alias->path);
	frame->build = aliases_build(&names->aliases, alias);
	if (alias->kind == ALIAS_JIT) {
		name_jit_frame(names, alias, pid, frame);
		return;
	}

	/* _init has no size, so perf stretches it over whatever has lost its name after it. */
	if (text_is(frame->name, "_init"))
		frame->name = TEXT("");
	frame_name_by_build(frame);
}

/* Without its switch Python makes no code, so no frame shows that names are missing. */
static void check_python(struct names *names, const struct sample *sample, const struct frame *leaf)
{
	char path[64];

	if (!text_starts_with(leaf->name, PYTHON_INTERPRETER) || !names->facts.same_host ||
	    runtime_of_file(leaf->path) != RUNTIME_PYTHON ||
	    jit_maps_of(&names->jit_maps, sample->pid)->count)
		return;
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", sample->pid);
	note_missing_map(names, &(struct frame){ .path = text_of(path) }, sample->pid);
}

static int name_sample(void *state, const struct sample *printed, struct error *error)
{
	struct names *names = state;
	struct frame *frames = frame_array_reserve(&names->frames, printed->depth) - printed->depth;
	struct sample sample = *printed;
	struct alias *alias = NULL;

	for (size_t i = 0; i < sample.depth; i++) {
		frames[i] = printed->frames[i];
		if (!i || !frame_shares_path(&printed->frames[i], &printed->frames[i - 1]))
			alias = aliases_find(&names->aliases, frames[i].path);
		if (alias)
			name_user_frame(names, alias, sample.pid, &frames[i]);
		else if (frames[i].kind != FRAME_USER && frames[i].path.length)
			kernel_check_frame(&names->kernel, &frames[i]);
	}
	sample.frames = frames;
	sample.comm = masks_show_thread(&names->masks, sample.comm);
	sample.thread = masks_show_thread(&names->masks, sample.thread);
	sample.detail = masks_show_payload(sample.detail, &names->detail);
	check_python(names, &sample, frames);
	stack_check_add(&names->stacks, &names->facts.file, &sample);
	return names->next.sample ? names->next.sample(names->next.state, &sample, error) : 0;
}

static int name_task(void *state, const struct task_event *printed, struct error *error)
{
	struct names *names = state;
	struct task_event event = *printed;

	event.name = masks_show_thread(&names->masks, event.name);
	stack_check_add_task(&names->stacks, &event);
	return names->next.task(names->next.state, &event, error);
}

struct sink names_sink(struct names *names, const struct sink *next)
{
	names->next = *next;
	return (struct sink){ name_sample, next->task ? name_task : NULL, .state = names };
}

static void clean_up_after_command(const struct names *names)
{
	const struct hashmap *processes = &names->facts.processes;

	for (size_t i = 0; names->plan.switches && i < processes->count; i++) {
		int pid;

		memcpy(&pid, hashmap_key(processes, i).bytes, sizeof(pid));
		if (recording_process(&names->facts, pid)->of_command)
			runtime_switches_clean_up(names->plan.switches, pid);
	}
}

void names_close(struct names *names)
{
	clean_up_after_command(names);
	workspace_remove(&names->cache);
	unnamed_file_close(&names->copy);
	jit_maps_free(&names->jit_maps);
	kernel_check_free(&names->kernel);
	masks_free(&names->masks);
	aliases_free(&names->aliases);
	recording_facts_free(&names->facts);
	free(names->frames.frames);
	buffer_free(&names->detail);
}
