#include "words/advice.h"

#include "trace/mechanisms.h"
#include "verdict/cause.h"

static bool is_polling(const char *syscall)
{
	return strstr(syscall, "poll") || strstr(syscall, "select");
}

/* NULL if the verdict has no mechanism. */
static const char *for_mechanism(const struct verdict *verdict)
{
	if (verdict->work == WORK_PAGE_FAULTS && verdict->culprit.locked)
		return "its memory is locked already: map no more in the time-critical path, and look for "
		       "a fork, NUMA balancing or compaction, which make locked pages fault";
	if (verdict->work == WORK_SWAP && verdict->culprit.locked)
		return "most of its memory is locked already: lock the rest too (MCL_FUTURE)";
	return mechanism_of(verdict->work)->advice;
}

/* --thread traces them all. */
static bool all_cpus_were_traced(const struct session *session, const struct incident *incident)
{
	return session->all_traced || incident->stall.source == SOURCE_THREAD;
}

static const char *for_realtime(const struct verdict *verdict)
{
	if (verdict->culprit.policy == POLICY_DEADLINE)
		return "give the task a smaller runtime or a shorter period (chrt -d), or a CPU of "
		       "its own (an exclusive cpuset)";
	if (verdict->children)
		return "run the children under a normal policy (chrt -o, or chrt --reset-on-fork on the "
		       "parent), or give the parent a CPU of its own";
	if (!strcmp(verdict->syscall, "sched_yield"))
		return "make that code sleep or block: sched_yield never lets a normal task in";
	if (is_polling(verdict->syscall))
		return "make that call sleep or block: give it a timeout, and clear the event that makes "
		       "it return at once";
	return for_mechanism(verdict) ?:
		       "make that code sleep or block, give it a normal policy (chrt -o), "
		       "or keep all other tasks off its CPU (isolcpus, cpuset)";
}

static const char *for_task(const struct session *session, const struct suspect *task)
{
	if (task->nice < 0)
		return "raise its nice value (renice), or move it to another CPU (taskset)";
	if (cause_task_is_heavy(task))
		return "lower its cgroup's cpu.weight, limit it (cpu.max), or move it to another CPU";
	if (session->kind == SESSION_IMPORTED)
		return "move it to another CPU (taskset), or give the late thread a higher priority";
	return "move it to another CPU (taskset), or raise --threshold above a few time slices";
}

static const char *for_interrupts(const struct verdict *verdict)
{
	if (verdict->act == ACT_RAISED)
		return "make that code send less at a time, or move that thread to another CPU";
	if (verdict->act == ACT_SENT)
		return for_mechanism(verdict) ?: mechanism_of(WORK_IPI)->advice;
	if (strstr(verdict->name, NMI_NAME))
		return "find what raises them: turn kernel.nmi_watchdog off, and sample counters less often";
	if (strstr(verdict->name, "NET_"))
		return "slow the packets or spread them over CPUs (RSS, RPS, coalescing), or lower "
		       "net.core.netdev_budget_usecs";
	if (strstr(verdict->name, "TIMER") || strstr(verdict->name, "_timer") ||
	    strstr(verdict->name, "ktimer"))
		return "find who sets those timers in /proc/timer_list, and make them fewer or set them "
		       "from another CPU";
	if (strstr(verdict->name, "call_function") || strstr(verdict->name, "IPI"))
		return "find the sender on another CPU (poor-perf ask calls smp_call_function_many_cond); "
		       "TLB flushes and membarrier are the usual ones";
	if (verdict->name[0] && strcmp(verdict->name, "softirq") != 0)
		return "slow its source, or move it to another CPU (smp_affinity, coalescing)";
	return "find the source in /proc/interrupts and /proc/softirqs, then slow it or move it "
	       "(smp_affinity, RPS, coalescing)";
}

static const char *for_kernel(const struct session *session, const struct verdict *verdict)
{
	if (verdict->work)
		return for_mechanism(verdict);
	if (verdict->culprit.pid < 0 && !verdict->culprit.comm[0])
		return "see with -g what calls that function; an interrupt or a timer is likely";
	if (session->preemptible)
		return "that code turns preemption off: make those calls smaller, or keep that task off "
		       "this CPU";
	if (verdict->syscall[0] || verdict->stack || session->has_stacks)
		return "make those calls smaller, or use a preemptible kernel (preempt=full)";
	return "see with -g which system call it is, and make the calls smaller, or use a "
	       "preemptible kernel (preempt=full)";
}

/* For a wait that the subject did not choose, and that no other thread ended. */
static const char *for_forced_wait(const struct verdict *verdict)
{
	if (verdict->wait == WAIT_STOPPED)
		return verdict->act ?
			       "keep that program from stopping it, or from tracing it" :
			       "find what sends it SIGSTOP or SIGTSTP, or attaches a debugger to it";
	if (verdict->wait == WAIT_FROZEN)
		return "pause, update and checkpoint that container only outside the time-critical hours";
	if (verdict->act == ACT_IO)
		return "slow that task's I/O (io.max, or syncing as it writes), or give it another disk";
	if (verdict->wait == WAIT_MAJOR_FAULT && verdict->culprit.locked)
		return "its memory is locked already: read that file into it before the time-critical work";
	if (verdict->wait == WAIT_MAJOR_FAULT || verdict->wait == WAIT_FAULT)
		return for_mechanism(verdict) ?: mechanism_of(WORK_PAGE_FAULTS)->advice;
	if (verdict->wait == WAIT_DISK && verdict->work != WORK_JOURNAL)
		return "leave the I/O to another thread, or put those files on a faster disk";
	return for_mechanism(verdict);
}

static const char *for_wait(const struct session *session, const struct incident *incident)
{
	const struct verdict *verdict = &incident->verdict;
	bool itself = verdict->culprit.tid == incident->stall.tid;

	for (size_t i = 0; i < incident->link_count; i++)
		if (incident->links[i].holder.wait == WAIT_MMAP_LOCK && verdict->work != WORK_FORK)
			return "map, unmap and protect memory before the time-critical work begins, in every "
			       "thread of that process";
	if ((itself || verdict->act || verdict->work) && for_forced_wait(verdict))
		return for_forced_wait(verdict);
	if (!itself && verdict->wait)
		return "keep sleeps and I/O out of what that thread does while it is waited for";
	if (!itself)
		return "shorten what that thread does while it is waited for, or do not wait for it";
	if (verdict->wait == WAIT_SLEEP && incident->stall.source == SOURCE_CYCLE)
		return "take that sleep out of the cycle, or go on with the work in a later cycle";
	if (verdict->wait == WAIT_SLEEP)
		return "it slept for a time of its own choosing; if that is as meant, begin the window "
		       "where the sleep was to end";
	if (!verdict->stack && !session->has_stacks && incident->stall.source == SOURCE_LATE)
		return "watch with -g, to see where it waits";
	if (all_cpus_were_traced(session, incident))
		return "keep that call out of the time-critical path";
	return "keep that call out of the time-critical path; if another thread ends it, watch that "
	       "thread's CPU too (--cpu all)";
}

static const char *for_inversion(const struct incident *incident)
{
	enum wait_kind wait = WAIT_UNKNOWN;

	for (size_t i = 0; i < incident->link_count; i++)
		if (incident->links[i].kind == SHARE_BLOCKED)
			wait = incident->links[i].holder.wait;
	if (wait == WAIT_MUTEX)
		return "give that mutex PTHREAD_PRIO_INHERIT";
	if (wait == WAIT_RWLOCK)
		return "a read-write lock lends no priority: use a mutex with PTHREAD_PRIO_INHERIT";
	if (wait == WAIT_PI_MUTEX)
		return "the owner inherits the priority, and still did not run: look at its CPU affinity";
	return "raise the priority of the thread that it waits for; or, if the wait is for a mutex, give "
	       "that PTHREAD_PRIO_INHERIT";
}

static const char *for_throttling(const struct verdict *verdict)
{
	if (verdict->work == WORK_FAIR_SERVER)
		return for_mechanism(verdict);
	if (!strcmp(verdict->name, SHARE_CPU_QUOTA) && verdict->act)
		return "spread that thread's work out or move it to a cgroup of its own, or raise the "
		       "quota (cpu.max)";
	if (!strcmp(verdict->name, SHARE_CPU_QUOTA))
		return "raise that cgroup's quota (cpu.max), or give it CPUs of its own instead (cpuset)";
	if (!strcmp(verdict->name, SHARE_REALTIME_BUDGET))
		return "let the real-time tasks on that CPU sleep more, or raise their budget "
		       "(kernel.sched_rt_runtime_us, cpu.rt_runtime_us, or the fair server's runtime)";
	if (!strcmp(verdict->name, SHARE_DEADLINE_BUDGET))
		return "make that function faster, or give the task a larger runtime (chrt -d)";
	return "nothing held the CPU: take poor-perf out of the cgroup whose quota it used up";
}

static const char *for_unknown(const struct session *session, const struct incident *incident)
{
	bool stacks = session->has_stacks || incident->verdict.stack;

	if (session->kind == SESSION_IMPORTED)
		return "the trace lacks events of that time: record it again with a larger buffer";
	if (incident->stall.source && !incident->exact && all_cpus_were_traced(session, incident))
		return "the trace does not cover it: the log says if a CPU was too busy, or perf lost events";
	if (incident->stall.source && !incident->exact)
		return "the trace does not cover it: see that --cpu has the CPUs of the thread and of those "
		       "that wake it, and that the log does not say that one of them is too busy";
	if (session->kind == SESSION_UNPROFILED)
		return "raise the budget that left this stall without a profile";
	if (!text_is(text_of(session->recorder), "history"))
		return stacks ?
			       "watch with --history, so that the next stall is traced from its start" :
			       "watch with --history and -g, so that the next stall is traced from its start";
	if (!session->has_trace)
		return "a trace would show who held the CPU; unless it is turned off, the start of the log "
		       "says why there is none";
	if (!incident->exact)
		return "the trace does not cover this stall; if the log says that its CPU is too busy, "
		       "look at what switches there, and raise --frequency";
	return "the CPU took no interrupts: look at the hypervisor or the firmware (hwlatdetect), or "
	       "sample with cycles to see code that turns them off";
}

const char *advice_for(const struct session *session, const struct incident *incident)
{
	const struct verdict *verdict = &incident->verdict;

	switch (verdict->cause) {
	case CAUSE_REALTIME:
		return incident->stall.source ?
			       "shorten that task's work, give it a lower priority than "
			       "the thread that it delays, or move it to another CPU" :
			       for_realtime(verdict);
	case CAUSE_TASK:
		return for_task(session, &verdict->culprit);
	case CAUSE_INTERRUPTS:
		return for_interrupts(verdict);
	case CAUSE_KERNEL:
		return for_kernel(session, verdict);
	case CAUSE_OVERLOAD:
		return "spread the tasks over more CPUs, run fewer, or limit them (nice, cpu.weight, "
		       "cpu.max)";
	case CAUSE_STEAL:
		return "look at the host: pin this guest's CPUs, or put less on it";
	case CAUSE_TIMER:
		if (!strcmp(verdict->name, SHARE_TIMER_SLACK))
			return "lower that thread's timer slack (PR_SET_TIMERSLACK), or make it real-time";
		if (verdict->work)
			return for_mechanism(verdict);
		if (strstr(verdict->ruled_out, NOT_IDLE_EXIT))
			return "look at the hypervisor and the firmware (hwlatdetect), or for kernel code "
			       "that turns interrupts off";
		return "look at the hypervisor, the firmware (hwlatdetect) and deep idle states "
		       "(/dev/cpu_dma_latency), or for kernel code that turns interrupts off";
	case CAUSE_THROTTLED:
		return for_throttling(verdict);
	case CAUSE_BLOCKED:
		return for_wait(session, incident);
	case CAUSE_INVERSION:
		return for_inversion(incident);
	case CAUSE_OWN:
		return for_mechanism(verdict) ?:
			       "make that function faster, or spread its work over cycles";
	case CAUSE_SELF:
		if (incident->stall.source)
			return "leave poor-perf a CPU on which no watched thread may run, and that --cpu "
			       "leaves out";
		return "nothing starved: keep poor-perf clear of SIGSTOP, the freezer and CPU quotas, "
		       "and leave it a CPU that it does not watch";
	default:
		return for_unknown(session, incident);
	}
}
