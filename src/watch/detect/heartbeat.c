#include "watch/detect/heartbeat.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/cpus.h"
#include "sys/thread.h"

#define RETURN_POLL_NS (250 * MILLISECOND_NS)

static void sleep_until(int64_t time_ns)
{
	struct timespec until = clock_timespec(time_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

/* With the pipe full the supervisor is not listening, and will find the lateness by itself. */
static void tell(const struct heartbeat *heartbeat, int64_t due_ns, int64_t ran_ns)
{
	struct heartbeat_news news;

	memset(&news, 0, sizeof(news));
	news.cpu = heartbeat->cpu;
	news.beat = (struct beat){ due_ns, ran_ns, true };
	(void)!write(heartbeat->news_fd, &news, sizeof(news));
}

/* The kernel unpins a thread whose CPU goes offline or leaves the cpuset. */
static void return_to_cpu(struct heartbeat *heartbeat)
{
	cpu_set_t only = cpus_only(heartbeat->cpu);

	while (sched_setaffinity(0, sizeof(only), &only) < 0) {
		heartbeat->due_ns = NEVER_NS;
		sleep_until(clock_now_ns() + RETURN_POLL_NS);
	}
	heartbeat->due_ns = clock_now_ns();
}

static void *keep_beating(void *context)
{
	struct heartbeat *heartbeat = context;
	const struct rhythm *rhythm = heartbeat->rhythm;
	int64_t hurry_until_ns = 0;

	prctl(PR_SET_TIMERSLACK, 1);
	for (;;) {
		int64_t due_ns = heartbeat->due_ns;
		bool hurried = due_ns <= hurry_until_ns;
		int64_t ran_ns;
		int64_t late_ns;

		sleep_until(due_ns);
		ran_ns = clock_now_ns();
		late_ns = ran_ns - due_ns;
		if (sched_getcpu() != heartbeat->cpu) {
			return_to_cpu(heartbeat);
			continue;
		}
		if (late_ns > (hurried ? rhythm->relapse_ns : rhythm->threshold_ns))
			tell(heartbeat, due_ns, ran_ns);
		if (late_ns > rhythm->threshold_ns)
			hurry_until_ns = ran_ns + rhythm->settle_ns;
		if (!hurried || late_ns > rhythm->relapse_ns)
			histogram_add(heartbeat->lateness, late_ns);
		heartbeat->due_ns = ran_ns + (ran_ns < hurry_until_ns ? rhythm->hurried_period_ns :
									rhythm->period_ns);
	}
	return NULL;
}

int heartbeat_start(struct heartbeat *heartbeat, struct error *error)
{
	cpu_set_t only = cpus_only(heartbeat->cpu);
	char name[16];

	/* From here on lateness is measured, even if the CPU is starved already. */
	heartbeat->due_ns = clock_now_ns() + heartbeat->rhythm->period_ns;
	snprintf(name, sizeof(name), "heartbeat/%d", heartbeat->cpu % CPUS_MAX);
	errno = thread_start(&heartbeat->thread, name, &only, keep_beating, heartbeat);
	if (errno == EINVAL)
		return error_set(error,
				 "cannot watch cpu %d: it is outside this process's cpuset; %s",
				 heartbeat->cpu, "add it to the cpuset, or choose another --cpu");
	return errno ? error_errno(error, "cannot start a heartbeat on cpu %d", heartbeat->cpu) : 0;
}
