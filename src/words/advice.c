#include "words/advice.h"

#include "verdict/cause.h"

static bool is_polling(const char *syscall)
{
	return strstr(syscall, "poll") || strstr(syscall, "select");
}

static const char *for_kernel_work(enum kernel_work work)
{
	static const char *const advice[] = {
		[WORK_PAGE_FAULTS] =
			"allocate and touch that memory beforehand, and lock it (mlockall)",
		[WORK_RECLAIM] =
			"give the machine or the cgroup more memory, or keep more of it free "
			"(vm.min_free_kbytes, vm.watermark_scale_factor)",
		[WORK_COMPACTION] =
			"keep compaction out of allocations (transparent_hugepage/defrag), "
			"or reserve the huge pages at boot",
		[WORK_LOCK_SPIN] =
			"it spun for a kernel lock that a running thread held: keep that call out "
			"of the time-critical path",
	};

	return advice[work];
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
	return for_kernel_work(verdict->work) ?:
		       "make that code sleep or block, give it a normal policy (chrt -o), "
		       "or give it a CPU of its own (taskset, isolcpus)";
}

static const char *for_task(const struct suspect *task)
{
	if (task->nice < 0)
		return "raise its nice value (renice), or move it to another CPU (taskset)";
	if (cause_task_is_heavy(task))
		return "lower its cgroup's cpu.weight, limit it (cpu.max), or move it to another CPU";
	return "move it to another CPU (taskset), or raise --threshold above a few time slices";
}

static const char *for_interrupts(const struct verdict *verdict)
{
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
		return for_kernel_work(verdict->work);
	if (verdict->syscall[0] || verdict->stack || session->has_stacks)
		return "make those calls smaller, or use a preemptible kernel (preempt=full)";
	return "see with -g which system call it is, and make the calls smaller, or use a "
	       "preemptible kernel (preempt=full)";
}

static const char *for_wait(const struct session *session, const struct incident *incident)
{
	const struct verdict *verdict = &incident->verdict;
	bool itself = verdict->culprit.tid == incident->stall.tid;

	if (verdict->wait == WAIT_MAJOR_FAULT || verdict->wait == WAIT_FAULT)
		return for_kernel_work(WORK_PAGE_FAULTS);
	for (size_t i = 0; i < incident->link_count; i++)
		if (incident->links[i].holder.wait == WAIT_MMAP_LOCK)
			return "map, unmap and protect memory before the time-critical work begins, in every "
			       "thread of that process";
	if (!itself && verdict->wait)
		return "keep sleeps and I/O out of what that thread does while it is waited for";
	if (!itself)
		return "shorten what that thread does while it is waited for, or pass the data without a "
		       "lock";
	if (verdict->wait == WAIT_DISK)
		return "leave the I/O to another thread, or keep those files in a tmpfs";
	if (verdict->work == WORK_LOCK_SPIN)
		return for_kernel_work(verdict->work);
	if (verdict->wait == WAIT_STOPPED)
		return "find what sends it SIGSTOP or SIGTSTP, or attaches a debugger to it";
	if (verdict->wait == WAIT_SLEEP && incident->stall.source == SOURCE_CYCLE)
		return "take that sleep out of the cycle, or go on with the work in a later cycle";
	if (verdict->wait == WAIT_SLEEP)
		return "it slept for a time of its own choosing; if that is as meant, begin the window "
		       "where the sleep was to end";
	if (!verdict->stack && !session->has_stacks)
		return "watch with -g, to see where it waits";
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
	if (wait == WAIT_PI_MUTEX)
		return "the owner inherits the priority, and still did not run: look at its CPU affinity";
	return "raise the priority of the thread that it waits for; or, if the wait is for a mutex, give "
	       "that PTHREAD_PRIO_INHERIT";
}

static const char *for_throttling(const struct verdict *verdict)
{
	if (!strcmp(verdict->name, SHARE_CPU_QUOTA))
		return "raise that cgroup's quota (cpu.max), or give it CPUs of its own instead (cpuset)";
	if (!strcmp(verdict->name, SHARE_REALTIME_BUDGET))
		return "let the real-time tasks on that CPU sleep more, or raise their budget "
		       "(kernel.sched_rt_runtime_us, cpu.rt_runtime_us, or the fair server's runtime)";
	if (!strcmp(verdict->name, SHARE_DEADLINE_BUDGET))
		return "give the task a larger runtime (chrt -d)";
	return "nothing held the CPU: take poor-perf out of the cgroup whose quota it used up";
}

static const char *for_unknown(const struct session *session, const struct incident *incident)
{
	bool stacks = session->has_stacks || incident->verdict.stack;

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
		return for_task(&verdict->culprit);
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
		return "look at the hypervisor, the firmware (hwlatdetect) and deep idle states "
		       "(/dev/cpu_dma_latency), or for kernel code that turns interrupts off";
	case CAUSE_THROTTLED:
		return for_throttling(verdict);
	case CAUSE_BLOCKED:
		return for_wait(session, incident);
	case CAUSE_INVERSION:
		return for_inversion(incident);
	case CAUSE_OWN:
		return for_kernel_work(verdict->work) ?:
			       "nothing held it up: make that function faster, or spread its work over cycles";
	case CAUSE_SELF:
		if (incident->stall.source)
			return "leave poor-perf a CPU of its own: pin the watched threads, and leave one out "
			       "of --cpu";
		return "nothing starved: keep poor-perf clear of SIGSTOP, the freezer and CPU quotas, "
		       "and leave it a CPU that it does not watch";
	default:
		return for_unknown(session, incident);
	}
}
