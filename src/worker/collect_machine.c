#include "worker/collect_machine.h"

#include <stdlib.h>

#include "supervisor/detect/snapshot.h"
#include "sys/cgroup.h"
#include "sys/files.h"
#include "sys/kallsyms.h"

static void set_limit(struct time_limit *limit, struct cpu_limit read)
{
	text_copy(read.cgroup, limit->cgroup, sizeof(limit->cgroup));
	limit->quota_us = (int)MIN(read.quota_us, INT_MAX);
	limit->period_us = (int)MIN(read.period_us, INT_MAX);
}

static void collect_cgroup(struct machine *machine, const char *path)
{
	struct cgroup_facts cgroup = { 0 };
	struct buffer name = { 0 };
	struct cpu_limit limit;

	if (!*path || machine_cgroup(machine, path)->path[0])
		return;
	text_copy(text_of(path), cgroup.path, sizeof(cgroup.path));
	cgroup_container_name(text_of(path), "", &name);
	text_copy(buffer_text(&name), cgroup.container, sizeof(cgroup.container));
	cgroup.weight = cgroup_highest_weight(text_of(path), "");
	if (cgroup_cpu_limit(text_of(path), "", false, &limit))
		set_limit(&cgroup.quota, limit);
	if (cgroup_cpu_limit(text_of(path), "", true, &limit))
		set_limit(&cgroup.realtime, limit);
	machine_add_cgroup(machine, &cgroup);
	buffer_free(&name);
}

void collect_threads(struct machine *machine, const struct hashmap *tids)
{
	size_t room = MIN(tids->count, MACHINE_MOST_THREADS - machine->threads.count), count = 0;
	struct suspect *threads = memory_alloc(room + 1, sizeof(*threads));

	for (size_t id = 0; id < tids->count && count < room; id++) {
		int tid;

		memcpy(&tid, hashmap_key(tids, id).bytes, sizeof(tid));
		if (tid > 0 && !machine_thread(machine, tid))
			threads[count++] = (struct suspect){ .pid = tid, .tid = tid };
	}
	snapshot_look_up(threads, count);
	for (size_t i = 0; i < count; i++) {
		if (!threads[i].tid)
			continue;
		machine_add_thread(machine, &threads[i]);
		collect_cgroup(machine, threads[i].cgroup);
	}
	free(threads);
}

static void collect_realtime_limit(struct machine *machine)
{
	struct cpu_limit limit = { .cgroup = TEXT("") };

	if (file_read_int("/proc/sys/kernel/sched_rt_runtime_us", &limit.quota_us) &&
	    file_read_int("/proc/sys/kernel/sched_rt_period_us", &limit.period_us) &&
	    limit.quota_us >= 0 && limit.quota_us < limit.period_us)
		set_limit(&machine->realtime, limit);
}

/* Threads come first, since they are the soonest gone. */
void collect_machine(struct capture *capture)
{
	const struct session *session = &capture->manifest.session;
	struct machine *machine = &capture->machine;
	struct hashmap tids = { 0 };

	for (size_t i = 0; i < capture->trace.count; i++) {
		const struct trace_event *event = &capture->trace.events[i];

		hashmap_add(&tids, HASHMAP_KEY(event->tid));
		hashmap_add(&tids, HASHMAP_KEY(event->other_tid));
		if (event->kind == TRACE_HANDLER)
			machine_add_function(machine, event->address);
	}
	collect_threads(machine, &tids);
	for (const struct incident *incident = session->incidents;
	     incident < session->incidents + session->incident_count; incident++) {
		collect_cgroup(machine, incident->subject.cgroup);
		for (size_t i = 0; i < incident->suspect_count; i++)
			collect_cgroup(machine, incident->suspects[i].cgroup);
	}
	collect_realtime_limit(machine);
	kallsyms_name_all(&machine->functions);
	hashmap_free(&tids);
}
