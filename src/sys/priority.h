/*
 * A process's scheduling, and the privileges that it takes. Functions return 0, or -1 with errno;
 * pid 0 is the calling thread.
 */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Headers older than Linux 5.8 lack it. */
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

/* Takes the highest SCHED_FIFO priority that is allowed, and returns it; 0 if none is. */
int priority_raise(void);

/* The calling thread's real-time priority; 0 for a normal thread. */
int priority_own(void);

bool priority_is_realtime(pid_t pid);

int priority_set_realtime(pid_t pid, int priority);

/* A nice value below 0 that is not allowed is passed over. */
int priority_set_normal(pid_t pid, int nice);

/* SCHED_IDLE. Coming back from it needs CAP_SYS_NICE. */
int priority_set_idle(pid_t pid);

/*
 * Makes sched_setaffinity() succeed without effect, in this process and all that it runs, through a
 * seccomp filter. `perf record -C` would otherwise move itself to the starved CPU, and starve.
 */
int priority_forbid_moving(bool may_drop_privileges);

/* Makes setns() fail, in this thread and all that it runs. */
void priority_forbid_entering_namespaces(void);

bool priority_has_capability(int capability);

/* Whether pids here differ from those of the host. */
bool priority_in_pid_namespace(void);

/* PREEMPT_RT: there a hog also starves the threads that do RCU's work on its CPU. */
bool priority_kernel_is_realtime(void);

/* What the kernel keeps from real-time tasks, so that normal ones run at all. */
struct normal_share {
	bool fair_server;   /* which replaced RT throttling in Linux 6.12 */
	bool assumed;	    /* its settings cannot be read, so these are its defaults */
	int64_t runtime_ns; /* in each period; 0 if a real-time task can keep the CPU for good */
	int64_t period_ns;
};

struct normal_share priority_normal_share(int cpu);
