#include "watch/detect/heartbeat.h"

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

/* The kernel unpins a thread whose CPU goes offline or leaves the cpuset. */
static void return_to_cpu(struct heartbeat *heartbeat)
{
	cpu_set_t only = cpus_only(heartbeat->cpu);

	while (sched_setaffinity(0, sizeof(only), &only) < 0) {
		heartbeat->due_ns = NEVER_NS;
		clock_sleep_until(clock_now_ns() + RETURN_POLL_NS);
	}
	heartbeat->due_ns = clock_now_ns();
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
			return_to_cpu(heartbeat);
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

int heartbeat_start(struct heartbeat *heartbeat, struct error *error)
{
	cpu_set_t only = cpus_only(heartbeat->cpu);
	char name[16];
	const struct thread_plan plan = { name, &only, 0, keep_beating, heartbeat };
	pthread_t thread;

	queue_init(&heartbeat->late_beats, LATE_BEATS_QUEUED, sizeof(struct beat));

	/* From here on lateness is measured, even if the CPU is starved already. */
	heartbeat->due_ns = clock_now_ns() + heartbeat->timing->period_ns;
	snprintf(name, sizeof(name), HEARTBEAT_NAME "%d", heartbeat->cpu % CPUS_MAX);
	errno = thread_start(&thread, &plan);
	if (errno == EINVAL)
		return error_set(error,
				 "cannot watch cpu %d: it is outside this process's cpuset; %s",
				 heartbeat->cpu, "add it to the cpuset, or choose another --cpu");
	return errno ? error_errno(error, "cannot start a heartbeat on cpu %d", heartbeat->cpu) : 0;
}
