#include "sys/thread.h"

#include <signal.h>

/* The default of 8 MiB would all count against the limit on locked memory. */
#define STACK_BYTES ((size_t)256 * 1024)

int thread_start(pthread_t *thread, const char *name, const cpu_set_t *cpus, void *(*run)(void *),
		 void *context)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t ours;
	int failure;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
	pthread_attr_setschedparam(&attributes, &(struct sched_param){ 0 });
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &ours);
	failure = pthread_create(thread, &attributes, run, context);
	pthread_sigmask(SIG_SETMASK, &ours, NULL);
	pthread_attr_destroy(&attributes);
	if (failure)
		return failure;
	pthread_setname_np(*thread, name);
	return pthread_setaffinity_np(*thread, sizeof(*cpus), cpus);
}
