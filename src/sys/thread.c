#include "sys/thread.h"

#include <signal.h>

#include "sys/clock.h"

/* The default of 8 MiB would all count against the limit on locked memory. */
#define STACK_BYTES ((size_t)256 * 1024)

int thread_start(pthread_t *thread, const struct thread_plan *plan)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t ours;
	int failure;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attributes, plan->priority ? SCHED_FIFO : SCHED_OTHER);
	pthread_attr_setschedparam(&attributes, &(struct sched_param){ plan->priority });
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &ours);
	failure = pthread_create(thread, &attributes, plan->run, plan->context);
	pthread_sigmask(SIG_SETMASK, &ours, NULL);
	pthread_attr_destroy(&attributes);
	if (!failure && plan->name)
		pthread_setname_np(*thread, plan->name);
	if (!failure && plan->cpus)
		return pthread_setaffinity_np(*thread, sizeof(*plan->cpus), plan->cpus);
	return failure;
}

bool thread_join(pthread_t thread, int64_t timeout_ns)
{
	struct timespec deadline = clock_timespec(clock_wall_ns() + timeout_ns);

	return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

int64_t thread_cpu_ns(pthread_t thread)
{
	struct timespec time;
	clockid_t clock;

	if (pthread_getcpuclockid(thread, &clock) || clock_gettime(clock, &time) < 0)
		return -1;
	return time.tv_sec * SECOND_NS + time.tv_nsec;
}

void thread_set_priority(pthread_t thread, int priority)
{
	if (priority)
		pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ priority });
}
