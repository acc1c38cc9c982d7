/*
 * Preloaded, it shows a program the CPUs from 0 to $LAST_CPU, as listed in the file $ONLINE_CPUS.
 * A thread that pins itself is told that it is there, and stays where it was.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local int own_cpu;

int sched_getcpu(void)
{
	return own_cpu;
}

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
	(void)pid;
	CPU_ZERO_S(size, set);
	for (int cpu = atoi(getenv("LAST_CPU") ?: "0"); cpu >= 0; cpu--)
		CPU_SET_S(cpu, size, set);
	return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set)
{
	for (int cpu = 0; !pid && CPU_COUNT_S(size, set) == 1 && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET_S(cpu, size, set))
			own_cpu = cpu;
	return 0;
}

int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *set)
{
	(void)thread, (void)size, (void)set;
	return 0;
}

int open64(const char *path, int flags, ...)
{
	va_list rest;
	int mode;

	va_start(rest, flags);
	mode = va_arg(rest, int);
	va_end(rest);
	if (!strcmp(path, "/sys/devices/system/cpu/online"))
		path = getenv("ONLINE_CPUS") ?: path;
	return openat(AT_FDCWD, path, flags, mode);
}

int open(const char *path, int flags, ...) __attribute__((alias("open64")));
