#include "supervisor/detect/heartbeat.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/cpus.h"
#include "sys/thread.h"

#define LATE_BEATS_QUEUED 64
#define RETURN_POLL_NS (250 * MILLISECOND_NS)

/*
 * If the queue is full, the monitor will find the lateness by itself. That we run again may mean
 * that a hog has left, which the session loop should see before another comes.
 */
static void report(struct heartbeat *heartbeat, int64_t due_ns, int64_t ran_ns)
{
	queue_push(&heartbeat->late_beats, &(struct beat){ due_ns, ran_ns, true });
	link_wake_realtime_loop();
	link_wake_session_loop(heartbeat->link);
}

void heartbeat_return_to_cpu(int cpu, _Atomic int64_t *due_ns)
{
	cpu_set_t only = cpus_only(cpu);

	while (sched_setaffinity(0, sizeof(only), &only) < 0) {
		*due_ns = NEVER_NS;
		clock_sleep_until(clock_now_ns() + RETURN_POLL_NS);
	}
	*due_ns = clock_now_ns();
}

static void *keep_beating(void *context)
{
	struct heartbeat *heartbeat = context;
	const struct timing *timing = heartbeat->timing;
	int64_t settles_ns = 0;

	heartbeat->tid = (int)syscall(SYS_gettid);
	prctl(PR_SET_TIMERSLACK, 1);
	for (;;) {
		int64_t due_ns = heartbeat->due_ns;
		bool settling = due_ns <= settles_ns;
		int64_t ran_ns;
		int64_t late_ns;

		clock_sleep_until(due_ns);
		ran_ns = clock_now_ns();
		late_ns = ran_ns - due_ns;
		if (sched_getcpu() != heartbeat->cpu) {
			heartbeat_return_to_cpu(heartbeat->cpu, &heartbeat->due_ns);
			continue;
		}
		if (late_ns > (settling ? timing->settling_threshold_ns : timing->threshold_ns))
			report(heartbeat, due_ns, ran_ns);
		if (late_ns > timing->threshold_ns)
			settles_ns = ran_ns + timing->settle_ns;
		if (!settling || late_ns > timing->settling_threshold_ns)
			histogram_add(heartbeat->lateness, late_ns);
		heartbeat->due_ns = ran_ns + (ran_ns < settles_ns ? timing->settling_period_ns :
								    timing->period_ns);
	}
	return NULL;
}

int heartbeat_start_thread(int cpu, int priority, void *(*run)(void *context), void *context,
			   struct error *error)
{
	cpu_set_t only = cpus_only(cpu);
	char name[16];
	const struct thread_plan plan = { name, &only, priority, run, context };
	pthread_t thread;

	snprintf(name, sizeof(name), HEARTBEAT_NAME "%d", cpu % CPUS_MAX);
	errno = thread_start(&thread, &plan);
	if (errno == EINVAL)
		return error_set(error,
				 "cannot watch cpu %d: it is outside this process's cpuset; %s",
				 cpu, "add it to the cpuset, or choose another --cpu");
	if (errno == EPERM && priority)
		return error_set(error,
				 "no permission for --priority %d; grant CAP_SYS_NICE, or raise "
				 "RLIMIT_RTPRIO",
				 priority);
	return errno ? error_errno(error, "cannot start a heartbeat on cpu %d", cpu) : 0;
}

int heartbeat_start(struct heartbeat *heartbeat, struct error *error)
{
	queue_init(&heartbeat->late_beats, LATE_BEATS_QUEUED, sizeof(struct beat));

	/* From here on lateness is measured, even if the CPU is starved already. */
	heartbeat->due_ns = clock_now_ns() + heartbeat->timing->period_ns;
	return heartbeat_start_thread(heartbeat->cpu, 0, keep_beating, heartbeat, error);
}
