#include "worker/collect_machine.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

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

/* With those above it. */
static void collect_cgroup(struct machine *machine, struct text path)
{
	for (; path.length && !machine_cgroup(machine, path)->path[0]; path = cgroup_parent(path)) {
		struct cgroup_facts cgroup = { .weight = path.length > 1 ? cgroup_weight(path, "") :
									   0 };
		struct buffer name = { 0 };
		struct cpu_limit limit;

		text_copy(path, cgroup.path, sizeof(cgroup.path));
		cgroup_container_name(path, "", &name);
		text_copy(buffer_text(&name), cgroup.container, sizeof(cgroup.container));
		if (cgroup_cpu_limit(path, "", false, &limit))
			set_limit(&cgroup.quota, limit);
		if (cgroup_cpu_limit(path, "", true, &limit))
			set_limit(&cgroup.realtime, limit);
		machine_add_cgroup(machine, &cgroup);
		buffer_free(&name);
	}
}

/* The last number on that line of a status file; or 0. */
static int64_t status_number(const char *status, const char *key)
{
	struct text rest = text_of(strstr(status, key)), line;
	int64_t last = 0, number;

	text_skip(&rest, key);
	line = text_cut(&rest, '\n');
	for (struct text word; (word = text_word(&line)).length;)
		if (text_to_int64(word, &number))
			last = number;
	return last;
}

/* Unlike stat, status can be read without waiting for the thread's process. */
static void read_status(struct suspect *thread)
{
	char status[4096] = "";
	int inner_tid;

	file_peek(status, sizeof(status) - 1, "/proc/%d/status", thread->tid);
	thread->locked = status_number(status, "\nVmLck:") > status_number(status, "\nVmRSS:") / 2;
	inner_tid = (int)status_number(status, "\nNSpid:");
	thread->inner_tid = inner_tid == thread->tid ? 0 : inner_tid;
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
		read_status(&threads[i]);
		machine_add_thread(machine, &threads[i]);
		collect_cgroup(machine, text_of(threads[i].cgroup));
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

/* Reading /proc/cpuinfo could interrupt isolated CPUs. */
static bool is_guest(void)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned eax, ebx, ecx, edx;

	return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx >> 31;
#else
	return access("/sys/hypervisor/type", F_OK) == 0 ||
	       access("/sys/firmware/qemu_fw_cfg", F_OK) == 0;
#endif
}

/* A kernel with PREEMPT_DYNAMIC tells its model in debugfs, or else only if it was given one. */
static bool is_preemptible(void)
{
	char room[4096];
	struct text model = file_peek(room, sizeof(room), "/sys/kernel/debug/sched/preempt");
	struct utsname kernel;

	if (model.length)
		return text_contains(model, "(full)") || text_contains(model, "(lazy)");
	return text_contains(file_peek(room, sizeof(room), "/proc/cmdline"), "preempt=full") ||
	       (uname(&kernel) == 0 &&
		(strstr(kernel.version, " PREEMPT ") || strstr(kernel.version, " PREEMPT_RT ")));
}

static void collect_platform(struct machine *machine)
{
	machine->platform = is_guest() ? PLATFORM_GUEST : PLATFORM_HARDWARE;
	machine->preemptible = is_preemptible();
	for (int number = 0; number < MACHINE_IDLE_STATES; number++)
		if (!idle_state_read(number, &machine->idle_states[number]))
			break;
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
		if (event->kind == TRACE_HANDLER || event->kind == TRACE_NMI)
			machine_add_function(machine, event->address);
	}
	hashmap_add(&tids, HASHMAP_KEY(capture->manifest.settings.supervisor));
	collect_threads(machine, &tids);
	for (const struct incident *incident = session->incidents;
	     incident < session->incidents + session->incident_count; incident++) {
		collect_cgroup(machine, text_of(incident->subject.cgroup));
		for (size_t i = 0; i < incident->suspect_count; i++)
			collect_cgroup(machine, text_of(incident->suspects[i].cgroup));
	}
	collect_realtime_limit(machine);
	collect_platform(machine);
	kallsyms_name_all(&machine->functions);
	hashmap_free(&tids);
}
