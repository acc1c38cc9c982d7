#include "profile/incident.h"

#include <stdlib.h>
#include <sys/param.h>

#include "profile/frame.h"
#include "profile/suspect_fields.h"

const char *const policy_names[] = {
	[POLICY_UNKNOWN] = "",
	[POLICY_OTHER] = "SCHED_OTHER",
	[POLICY_BATCH] = "SCHED_BATCH",
	[POLICY_IDLE] = "SCHED_IDLE",
	[POLICY_EXT] = "SCHED_EXT",
	[POLICY_FIFO] = "SCHED_FIFO",
	[POLICY_RR] = "SCHED_RR",
	[POLICY_DEADLINE] = "SCHED_DEADLINE",
	NULL,
};

const char *const cause_names[] = {
	[CAUSE_UNKNOWN] = "unknown",   [CAUSE_REALTIME] = "realtime",
	[CAUSE_OVERLOAD] = "overload", [CAUSE_INTERRUPTS] = "interrupts",
	[CAUSE_KERNEL] = "kernel",     [CAUSE_STEAL] = "steal",
	[CAUSE_SELF] = "self",	       [CAUSE_TASK] = "task",
	[CAUSE_TIMER] = "timer",       [CAUSE_THROTTLED] = "throttled",
	[CAUSE_BLOCKED] = "blocked",   [CAUSE_INVERSION] = "inversion",
	[CAUSE_OWN] = "own",	       NULL,
};

const char *const share_kind_names[] = {
	[SHARE_UNACCOUNTED] = "unaccounted",
	[SHARE_TASK] = "task",
	[SHARE_IRQ] = "irq",
	[SHARE_SOFTIRQ] = "softirq",
	[SHARE_TIMER] = "timer",
	[SHARE_STEAL] = "steal",
	[SHARE_THROTTLED] = "throttled",
	[SHARE_OWN] = "own",
	[SHARE_SELF] = "self",
	[SHARE_BLOCKED] = "blocked",
	NULL,
};

const char *const kernel_work_names[] = {
	[WORK_NONE] = "",
	[WORK_PAGE_FAULTS] = "faults",
	[WORK_RECLAIM] = "reclaim",
	[WORK_COMPACTION] = "compaction",
	[WORK_LOCK_SPIN] = "lock",
	[WORK_USER_SPIN] = "spin",
	[WORK_COPY_ON_WRITE] = "cow",
	[WORK_HUGE_PAGES] = "huge_pages",
	[WORK_SWAP] = "swap",
	[WORK_MEMORY_HIGH] = "memory_high",
	[WORK_OUT_OF_MEMORY] = "oom",
	[WORK_NUMA_BALANCING] = "numa",
	[WORK_PAGE_MIGRATION] = "page_migration",
	[WORK_WRITEBACK] = "writeback",
	[WORK_JOURNAL] = "journal",
	[WORK_PAGE_CACHE] = "page_cache",
	[WORK_UNMAPPING] = "unmapping",
	[WORK_FORK] = "fork",
	[WORK_TLB_FLUSH] = "tlb_flush",
	[WORK_IPI] = "ipi",
	[WORK_ALL_CPUS] = "all_cpus",
	[WORK_RCU] = "rcu",
	[WORK_STOP_MACHINE] = "stop_machine",
	[WORK_CODE_PATCHING] = "patching",
	[WORK_CGROUP_MOVE] = "cgroup_move",
	[WORK_CONSOLE] = "console",
	[WORK_FIRMWARE_CALL] = "firmware_call",
	[WORK_BUSY_WAIT] = "busy_wait",
	[WORK_FAIR_SERVER] = "fair_server",
	[WORK_IDLE_EXIT] = "idle_exit",
	[WORK_INTERRUPTS_OFF] = "irqs_off",
	[WORK_HYPERVISOR] = "hypervisor",
	[WORK_FIRMWARE] = "firmware",
	NULL,
};

const char *const act_names[] = {
	[ACT_NONE] = "",	   [ACT_SPENT] = "spent",
	[ACT_IO] = "io",	   [ACT_SENT] = "sent",
	[ACT_RAISED] = "raised",   [ACT_FORKED] = "forked",
	[ACT_STOPPED] = "stopped", [ACT_FROZE] = "froze",
	[ACT_RESUMED] = "resumed", [ACT_DISABLED] = "disabled",
	[ACT_RAN] = "ran",	   NULL,
};

const char *const source_names[] = {
	[SOURCE_HEARTBEAT] = "",
	[SOURCE_REALTIME_HEARTBEAT] = "priority",
	[SOURCE_THREAD] = "thread",
	[SOURCE_LATE] = "late",
	[SOURCE_CYCLE] = "cycle",
	[SOURCE_LONGEST] = "longest",
	NULL,
};

const char *const wait_names[] = {
	[WAIT_UNKNOWN] = "",
	[WAIT_SLEEP] = "sleep",
	[WAIT_FUTEX] = "futex",
	[WAIT_POLL] = "poll",
	[WAIT_PIPE] = "pipe",
	[WAIT_SOCKET] = "socket",
	[WAIT_TERMINAL] = "terminal",
	[WAIT_CHILD_END] = "child",
	[WAIT_CHILD_START] = "vfork",
	[WAIT_STOPPED] = "stopped",
	[WAIT_NO_WORK] = "idle",
	[WAIT_SIGNAL] = "signal",
	[WAIT_MUTEX] = "mutex",
	[WAIT_PI_MUTEX] = "pi_mutex",
	[WAIT_RWLOCK] = "rwlock",
	[WAIT_FROZEN] = "frozen",
	[WAIT_UNINTERRUPTIBLE] = "uninterruptible",
	[WAIT_DISK] = "disk",
	[WAIT_FAULT] = "fault",
	[WAIT_MAJOR_FAULT] = "major_fault",
	[WAIT_MMAP_LOCK] = "mmap_lock",
	[WAIT_KERNEL_LOCK] = "kernel_lock",
	NULL,
};

const char *const relation_names[] = {
	[RELATION_NONE] = "",
	[RELATION_AWAITED] = "awaited",
	[RELATION_INVERSION] = "inversion",
	[RELATION_UNPREEMPTED] = "unpreempted",
	NULL,
};

static const struct field stall_fields[] = {
	{ FIELD("cpu", FIELD_INT, struct stall, cpu) },
	{ FIELD("start_ns", FIELD_INT64, struct stall, start_ns) },
	{ FIELD("trigger_ns", FIELD_INT64, struct stall, trigger_ns) },
	{ FIELD("end_ns", FIELD_INT64, struct stall, end_ns) },
	{ FIELD("starved_ns", FIELD_INT64, struct stall, starved_ns) },
	{ FIELD("ongoing", FIELD_INT, struct stall, ongoing) },
	{ FIELD("after_ns", FIELD_INT64, struct stall, after_ns) },
	{ FIELD("hog_seen_ns", FIELD_INT64, struct stall, hog_seen_ns) },
	{ FIELD("source", FIELD_NAMED, struct stall, source), .names = source_names },
	{ FIELD("tid", FIELD_SIGNED, struct stall, tid) },
	{ FIELD("withdrawn", FIELD_FLAG, struct stall, withdrawn) },
	{ 0 },
};

static const struct field cycle_fields[] = {
	{ FIELD("period_ns", FIELD_INT64, struct cycle_facts, period_ns) },
	{ FIELD("deadline_ns", FIELD_INT64, struct cycle_facts, deadline_ns) },
	{ FIELD("usual_ns", FIELD_INT64, struct cycle_facts, usual_ns) },
	{ FIELD("usual_asleep_ns", FIELD_INT64, struct cycle_facts, usual_asleep_ns) },
	{ 0 },
};

static const struct field load_fields[] = {
	{ FIELD("runnable", FIELD_INT, struct cpu_load, runnable) },
	{ FIELD("partial", FIELD_INT, struct cpu_load, partial) },
	{ FIELD("window_ns", FIELD_INT64, struct cpu_load, window_ns) },
	{ FIELD("idle_ns", FIELD_INT64, struct cpu_load, idle_ns) },
	{ FIELD("irq_ns", FIELD_INT64, struct cpu_load, irq_ns) },
	{ FIELD("softirq_ns", FIELD_INT64, struct cpu_load, softirq_ns) },
	{ FIELD("steal_ns", FIELD_INT64, struct cpu_load, steal_ns) },
	{ 0 },
};

/* clang-format off */

/* The fields of a struct verdict that lies in owner after the prefix. */
#define HOLDER_FIELDS(owner, prefix) \
	SUSPECT_FIELDS(owner, prefix culprit.), \
	{ FIELD("children", FIELD_SIGNED, owner, prefix children) }, \
	{ FIELD("child", FIELD_CHARS, owner, prefix child) }, \
	{ FIELD("name", FIELD_CHARS, owner, prefix name) }, \
	{ FIELD("samples", FIELD_INT64, owner, prefix samples) }, \
	{ FIELD("culprit_samples", FIELD_INT64, owner, prefix culprit_samples) }, \
	{ FIELD("kernel_samples", FIELD_INT64, owner, prefix kernel_samples) }, \
	{ FIELD("function_samples", FIELD_INT64, owner, prefix function_samples) }, \
	{ FIELD("syscall", FIELD_CHARS, owner, prefix syscall) }, \
	{ FIELD("work", FIELD_NAMED, owner, prefix work), .names = kernel_work_names }, \
	{ FIELD("wait", FIELD_NAMED, owner, prefix wait), .names = wait_names }, \
	{ FIELD("quota_us", FIELD_SIGNED, owner, prefix quota_us) }, \
	{ FIELD("period_us", FIELD_SIGNED, owner, prefix period_us) }, \
	{ FIELD("limited_cgroup", FIELD_CHARS, owner, prefix limited_cgroup) }, \
	{ FIELD("function", FIELD_STRING, owner, prefix function) }, \
	{ FIELD("caller", FIELD_STRING, owner, prefix caller) }, \
	{ FIELD("file", FIELD_STRING, owner, prefix file) }, \
	{ FIELD("build_id", FIELD_CHARS, owner, prefix unnamed.build_id.string) }, \
	{ FIELD("offset", FIELD_INT64, owner, prefix unnamed.offset) }, \
	{ FIELD("problem", FIELD_NAMED, owner, prefix unnamed.problem), \
	  .names = build_problem_names }, \
	{ FIELD("stack", FIELD_STRING, owner, prefix stack) }

/* clang-format on */

static const struct field suspect_fields[] = {
	SUSPECT_FIELDS(struct suspect, ),
	{ 0 },
};

static const struct field verdict_fields[] = {
	{ FIELD("cause", FIELD_NAMED, struct verdict, cause), .names = cause_names },
	HOLDER_FIELDS(struct verdict, ),
	{ FIELD("act", FIELD_NAMED, struct verdict, act), .names = act_names },
	{ FIELD("ruled_out", FIELD_CHARS, struct verdict, ruled_out) },
	{ FIELD("locked", FIELD_FLAG, struct verdict, culprit.locked) },
	{ 0 },
};

static const struct field breakdown_fields[] = {
	{ FIELD("exact", FIELD_BOOL, struct incident, exact) },
	{ 0 },
};

static const struct field share_fields[] = {
	{ FIELD("kind", FIELD_NAMED, struct share, kind), .names = share_kind_names },
	{ FIELD("ns", FIELD_INT64, struct share, ns) },
	{ FIELD("late_ns", FIELD_INT64, struct share, late_ns) },
	{ FIELD("others", FIELD_SIGNED, struct share, others) },
	{ FIELD("realtime", FIELD_BOOL, struct share, realtime) },
	{ FIELD("expected", FIELD_BOOL, struct share, expected) },
	{ FIELD("relation", FIELD_NAMED, struct share, relation), .names = relation_names },
	HOLDER_FIELDS(struct share, holder.),
	{ 0 },
};

static const struct field alike_fields[] = {
	{ FIELD("stalls", FIELD_INT64, struct incident, alike) },
	{ FIELD("total_ns", FIELD_INT64, struct incident, alike_ns) },
	{ 0 },
};

static const struct message_form alike_form = { "alike", alike_fields };
static const struct message_form breakdown_form = { "breakdown", breakdown_fields };
static const struct message_form share_form = { "share", share_fields };
static const struct message_form link_form = { "link", share_fields };
static const struct message_form subject_form = { "subject", suspect_fields };
const struct message_form stall_form = { "stall", stall_fields };
const struct message_form stall_end_form = { "stall ended", stall_fields };
static const struct message_form cycle_form = { "cycle", cycle_fields };
static const struct message_form load_form = { "load", load_fields };
static const struct message_form suspect_form = { "runnable", suspect_fields };
const struct message_form verdict_form = { "verdict", verdict_fields };

void incident_init(struct incident *incident, const struct stall *stall)
{
	*incident = (struct incident){ .stall = *stall };
	message_clear(&subject_form, &incident->subject);
	message_clear(&cycle_form, &incident->cycle);
	message_clear(&load_form, &incident->load);
	message_clear(&verdict_form, &incident->verdict);
}

void incident_free(struct incident *incident)
{
	for (size_t i = 0; i < incident->share_count; i++)
		message_clear(&share_form, &incident->shares[i]);
	for (size_t i = 0; i < incident->link_count; i++)
		message_clear(&link_form, &incident->links[i]);
	for (size_t i = 0; i < incident->actor_count; i++)
		message_clear(&share_form, &incident->actors[i]);
	free(incident->actors);
	free(incident->shares);
	free(incident->links);
	free(incident->stacks);
	free(incident->spans);
	free(incident->suspects);
	message_clear(&verdict_form, &incident->verdict);
}

void incident_add_suspect(struct incident *incident, const struct suspect *suspect)
{
	*MEMORY_PUSH(incident->suspects, incident->suspect_count, incident->suspect_capacity) =
		*suspect;
}

const struct suspect *incident_suspect(const struct incident *incident, int tid)
{
	for (size_t i = 0; i < incident->suspect_count; i++)
		if (incident->suspects[i].tid == tid)
			return &incident->suspects[i];
	return NULL;
}

static struct share *init_share(struct share *share, enum share_kind kind)
{
	message_clear(&verdict_form, &share->holder);
	share->kind = kind;
	return share;
}

struct share *incident_add_share(struct incident *incident, enum share_kind kind)
{
	return init_share(
		MEMORY_PUSH(incident->shares, incident->share_count, incident->share_capacity),
		kind);
}

struct share *incident_add_link(struct incident *incident, enum share_kind kind)
{
	return init_share(
		MEMORY_PUSH(incident->links, incident->link_count, incident->link_capacity), kind);
}

struct share *incident_add_actor(struct incident *incident, enum act act)
{
	struct share *actor = init_share(
		MEMORY_PUSH(incident->actors, incident->actor_count, incident->actor_capacity),
		SHARE_TASK);

	actor->holder.act = act;
	return actor;
}

void incident_use_stack(struct incident *incident, struct stack_use use)
{
	*MEMORY_PUSH(incident->stacks, incident->stack_count, incident->stack_capacity) = use;
}

int64_t incident_share_ns(const struct incident *incident, enum share_kind kind)
{
	int64_t sum_ns = 0;

	for (size_t i = 0; i < incident->share_count; i++)
		if (incident->shares[i].kind == kind &&
		    __builtin_add_overflow(sum_ns, incident->shares[i].ns, &sum_ns))
			return INT64_MAX;
	return sum_ns;
}

static void add_untraced(struct incident *incident, int64_t ns)
{
	struct share *share = incident->shares;
	struct share *end = share + incident->share_count;

	while (share < end && strcmp(share->holder.name, SHARE_NOT_TRACED) != 0)
		share++;
	if (share == end) {
		share = incident_add_share(incident, SHARE_UNACCOUNTED);
		text_copy(TEXT(SHARE_NOT_TRACED), share->holder.name, sizeof(share->holder.name));
	}
	share->ns = MIN(share->ns, INT64_MAX - ns) + ns;
	incident->exact = false;
}

void incident_update_stall(struct incident *incident, const struct stall *newer)
{
	int64_t end_ns = incident->stall.end_ns;

	incident->stall = *newer;
	if (!incident->share_count || end_ns < 0)
		return;
	if (newer->end_ns > end_ns)
		add_untraced(incident, newer->end_ns - end_ns);
	else
		incident->stall.end_ns = end_ns;
}

static char *copy_string(const char *string)
{
	return string ? text_duplicate(text_of(string)) : NULL;
}

struct verdict verdict_copy(const struct verdict *verdict)
{
	struct verdict copy = *verdict;

	copy.function = copy_string(verdict->function);
	copy.caller = copy_string(verdict->caller);
	copy.file = copy_string(verdict->file);
	copy.stack = copy_string(verdict->stack);
	return copy;
}

void verdict_code(const struct verdict *verdict, struct buffer *out)
{
	const struct unnamed_code *unnamed = &verdict->unnamed;

	if (verdict->function)
		buffer_append(out, text_of(verdict->function));
	else if (unnamed->offset > 0)
		code_label(text_of(verdict->file), &unnamed->build_id, (uint64_t)unnamed->offset,
			   out);
}

bool share_has_holder(const struct share *share)
{
	return share->kind == SHARE_TASK || share->kind == SHARE_IRQ ||
	       share->kind == SHARE_SOFTIRQ || share->holder.culprit.tid > 0;
}

int64_t stall_length_ns(const struct stall *stall)
{
	return stall->start_ns < 0 || stall->end_ns < 0 ? -1 : stall->end_ns - stall->start_ns;
}

bool suspect_is_realtime(const struct suspect *suspect)
{
	return policy_is_realtime(suspect->policy) || suspect->priority > 0;
}

bool stall_contains(const struct stall *stall, int cpu, int64_t time_ns)
{
	return (cpu == stall->cpu || cpu < 0 || stall->cpu < 0 || stall_has_subject(stall)) &&
	       time_ns >= stall->start_ns && (time_ns <= stall->end_ns || stall->end_ns < 0);
}

bool policy_is_realtime(enum policy policy)
{
	return policy >= POLICY_FIFO;
}

static bool outranks(const struct suspect *a, const struct suspect *b)
{
	if ((a->policy == POLICY_DEADLINE) != (b->policy == POLICY_DEADLINE))
		return a->policy == POLICY_DEADLINE;
	return a->priority > b->priority;
}

const struct suspect *incident_highest_realtime(const struct incident *incident)
{
	const struct suspect *highest = NULL;

	for (size_t i = 0; i < incident->suspect_count; i++) {
		const struct suspect *suspect = &incident->suspects[i];

		if (policy_is_realtime(suspect->policy) && (!highest || outranks(suspect, highest)))
			highest = suspect;
	}
	return highest;
}

static void write_path(const struct incident *incident, const char *date, struct buffer *out)
{
	struct lane path = lane_of_kind(LANE_PATH);

	for (size_t i = 0; i < incident->span_count; i++)
		lane_add(&path, incident->spans[i]);
	lane_merge(&path, PATH_SPANS_STORED);
	lane_write(&path, date, out);
	free(path.spans);
}

void incident_write(const struct incident *incident, const char *date, struct buffer *out)
{
	message_write(out, date, &stall_form, &incident->stall);
	if (incident->subject.tid > 0)
		message_write(out, date, &subject_form, &incident->subject);
	if (incident->stall.source == SOURCE_CYCLE)
		message_write(out, date, &cycle_form, &incident->cycle);
	if (incident->load.runnable >= 0 || incident->load.window_ns >= 0)
		message_write(out, date, &load_form, &incident->load);
	for (size_t i = 0; i < incident->suspect_count; i++)
		message_write(out, date, &suspect_form, &incident->suspects[i]);
	if (incident->share_count)
		message_write(out, date, &breakdown_form, incident);
	for (size_t i = 0; i < incident->share_count; i++)
		message_write(out, date, &share_form, &incident->shares[i]);
	for (size_t i = 0; i < incident->link_count; i++)
		message_write(out, date, &link_form, &incident->links[i]);
	if (incident->judged)
		message_write(out, date, &verdict_form, &incident->verdict);

	/* The path of any other stall is the lane of its CPU. */
	if (incident->stall.source != SOURCE_HEARTBEAT)
		write_path(incident, date, out);
	if (incident->alike > 0)
		message_write(out, date, &alike_form, incident);
}

/* These are added up, so what is unknown counts as none. */
static bool read_alike(struct incident *incident, struct text body)
{
	if (!message_read(body, &alike_form, incident))
		return false;
	incident->alike = MAX(incident->alike, 0);
	incident->alike_ns = incident->alike ? MAX(incident->alike_ns, 0) : 0;
	return true;
}

bool incident_read(struct incident *incident, struct text body)
{
	struct share share = { 0 };
	struct suspect suspect = { 0 };

	if (message_read(body, &suspect_form, &suspect))
		incident_add_suspect(incident, &suspect);
	else if (message_read(body, &share_form, &share))
		*incident_add_share(incident, share.kind) = share;
	else if (message_read(body, &link_form, &share))
		*incident_add_link(incident, share.kind) = share;
	else if (message_read(body, &verdict_form, &incident->verdict))
		incident->judged = true;
	else
		return message_read(body, &load_form, &incident->load) ||
		       message_read(body, &cycle_form, &incident->cycle) ||
		       message_read(body, &subject_form, &incident->subject) ||
		       message_read(body, &breakdown_form, incident) || read_alike(incident, body);
	return true;
}
