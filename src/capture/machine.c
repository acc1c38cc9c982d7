#include "capture/machine.h"

#include <stdlib.h>
#include <sys/param.h>

struct function_message {
	uint64_t address;
	char *name;
};

static const struct field thread_fields[] = {
	{ FIELD("tid", FIELD_INT, struct suspect, tid) },
	{ FIELD("name", FIELD_CHARS, struct suspect, thread) },
	{ FIELD("policy", FIELD_NAMED, struct suspect, policy), .names = policy_names },
	{ FIELD("priority", FIELD_SIGNED, struct suspect, priority) },
	{ FIELD("nice", FIELD_SIGNED, struct suspect, nice) },
	{ FIELD("cgroup", FIELD_CHARS, struct suspect, cgroup) },
	{ FIELD("locked", FIELD_FLAG, struct suspect, locked) },
	{ FIELD("inner_tid", FIELD_SIGNED, struct suspect, inner_tid) },
	{ 0 },
};

static const struct field cgroup_fields[] = {
	{ FIELD("path", FIELD_CHARS, struct cgroup_facts, path) },
	{ FIELD("container", FIELD_CHARS, struct cgroup_facts, container) },
	{ FIELD("weight", FIELD_SIGNED, struct cgroup_facts, weight) },
	{ FIELD("quota_cgroup", FIELD_CHARS, struct cgroup_facts, quota.cgroup) },
	{ FIELD("quota_us", FIELD_SIGNED, struct cgroup_facts, quota.quota_us) },
	{ FIELD("period_us", FIELD_SIGNED, struct cgroup_facts, quota.period_us) },
	{ FIELD("rt_cgroup", FIELD_CHARS, struct cgroup_facts, realtime.cgroup) },
	{ FIELD("rt_runtime_us", FIELD_SIGNED, struct cgroup_facts, realtime.quota_us) },
	{ FIELD("rt_period_us", FIELD_SIGNED, struct cgroup_facts, realtime.period_us) },
	{ 0 },
};

static const struct field function_fields[] = {
	{ FIELD("address", FIELD_HEX, struct function_message, address) },
	{ FIELD("name", FIELD_STRING, struct function_message, name) },
	{ 0 },
};

static const struct field idle_fields[] = {
	{ FIELD("number", FIELD_SIGNED, struct idle_state, number) },
	{ FIELD("name", FIELD_CHARS, struct idle_state, name) },
	{ FIELD("exit_us", FIELD_SIGNED, struct idle_state, exit_us) },
	{ 0 },
};

static const char *const platform_names[] = { "", "hardware", "guest", NULL };

static const struct field kernel_fields[] = {
	{ FIELD("rt_runtime_us", FIELD_SIGNED, struct machine, realtime.quota_us) },
	{ FIELD("rt_period_us", FIELD_SIGNED, struct machine, realtime.period_us) },
	{ FIELD("platform", FIELD_NAMED, struct machine, platform), .names = platform_names },
	{ FIELD("preemptible", FIELD_FLAG, struct machine, preemptible) },
	{ FIELD("traces_nmis", FIELD_FLAG, struct machine, traces_nmis) },
	{ FIELD("traces_idle", FIELD_FLAG, struct machine, traces_idle) },
	{ 0 },
};

static const struct message_form thread_form = { "thread", thread_fields };
static const struct message_form cgroup_form = { "cgroup", cgroup_fields };
static const struct message_form function_form = { "function", function_fields };
static const struct message_form idle_form = { "state", idle_fields };
static const struct message_form kernel_form = { "kernel", kernel_fields };

static void *find(const struct hashmap *map, struct text key)
{
	uint32_t id = hashmap_find(map, key);

	return id == HASHMAP_ABSENT ? NULL : hashmap_value(map, id);
}

void machine_add_thread(struct machine *machine, const struct suspect *thread)
{
	machine->threads.value_size = sizeof(*thread);
	*(struct suspect *)hashmap_entry(&machine->threads, HASHMAP_KEY(thread->tid)) = *thread;
}

void machine_add_cgroup(struct machine *machine, const struct cgroup_facts *cgroup)
{
	machine->cgroups.value_size = sizeof(*cgroup);
	*(struct cgroup_facts *)hashmap_entry(&machine->cgroups, text_of(cgroup->path)) = *cgroup;
}

char **machine_add_function(struct machine *machine, uint64_t address)
{
	machine->functions.value_size = sizeof(char *);
	return hashmap_entry(&machine->functions, HASHMAP_KEY(address));
}

const struct suspect *machine_thread(const struct machine *machine, int tid)
{
	return find(&machine->threads, HASHMAP_KEY(tid));
}

const struct cgroup_facts *machine_cgroup(const struct machine *machine, struct text path)
{
	static const struct cgroup_facts unknown;
	const struct cgroup_facts *known = find(&machine->cgroups, path);

	return known ?: &unknown;
}

const char *machine_function(const struct machine *machine, uint64_t address)
{
	char *const *name = find(&machine->functions, HASHMAP_KEY(address));

	return name && *name ? *name : "";
}

bool machine_describe(const struct machine *machine, struct suspect *task)
{
	const struct suspect *known = machine_thread(machine, task->tid);

	if (!known)
		return false;
	task->policy = known->policy;
	task->priority = known->priority;
	task->nice = known->nice;
	task->locked = known->locked;
	memcpy(task->thread, known->thread, sizeof(task->thread));
	if (known->cgroup[0])
		memcpy(task->cgroup, known->cgroup, sizeof(task->cgroup));
	return true;
}

void machine_write(const struct machine *machine, struct buffer *out)
{
	message_append(out, &kernel_form, machine);
	for (size_t i = 0; i < MACHINE_IDLE_STATES; i++)
		if (machine->idle_states[i].name[0])
			message_append(out, &idle_form, &machine->idle_states[i]);
	for (size_t id = 0; id < machine->functions.count; id++) {
		struct function_message function = { .name = *(char **)hashmap_value(
							     &machine->functions, id) };

		memcpy(&function.address, hashmap_key(&machine->functions, id).bytes,
		       sizeof(function.address));
		if (function.name)
			message_append(out, &function_form, &function);
	}
	for (size_t id = 0; id < machine->cgroups.count; id++)
		message_append(out, &cgroup_form, hashmap_value(&machine->cgroups, id));
	for (size_t id = 0; id < machine->threads.count; id++)
		message_append(out, &thread_form, hashmap_value(&machine->threads, id));
}

const char *machine_read(struct machine *machine, struct text line)
{
	struct function_message function = { 0 };
	struct cgroup_facts cgroup = { 0 };
	struct suspect thread = { 0 };
	struct idle_state state;

	if (message_read(line, &thread_form, &thread)) {
		machine_add_thread(machine, &thread);
	} else if (message_read(line, &cgroup_form, &cgroup)) {
		machine_add_cgroup(machine, &cgroup);
	} else if (message_read(line, &function_form, &function)) {
		char **name = machine_add_function(machine, function.address);

		free(*name);
		*name = function.name;
	} else if (message_read(line, &idle_form, &state)) {
		if (state.number < 0 || state.number >= MACHINE_IDLE_STATES)
			return "is past the limit of 16 idle states";
		machine->idle_states[state.number] = state;
	} else if (!message_read(line, &kernel_form, machine)) {
		return "is no fact about the machine";
	}
	if (MAX(machine->threads.count, machine->functions.count) > MACHINE_MOST_THREADS ||
	    machine->cgroups.count > 2 * (size_t)MACHINE_MOST_THREADS)
		return "is past the limit of 65536 threads or functions, or twice as many cgroups";
	return NULL;
}

void machine_free(struct machine *machine)
{
	for (size_t id = 0; id < machine->functions.count; id++)
		free(*(char **)hashmap_value(&machine->functions, id));
	hashmap_free(&machine->threads);
	hashmap_free(&machine->cgroups);
	hashmap_free(&machine->functions);
}
