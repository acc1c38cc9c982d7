/*
 * Workloads whose wall-clock profile is known. "timed STEP[=AMOUNT]..." takes the steps in turn,
 * and prints what it measured itself as "NAME NANOSECONDS", for a profile to be compared with.
 */
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Each keeps a frame of its own; the build turns off tail calls. */
#define STEP __attribute__((noinline)) static void

#define MILLISECOND_NS INT64_C(1000000)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t result;

static int64_t read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MILLISECOND_NS + now.tv_nsec;
}

static void tell(const char *name, int64_t since_ns)
{
	dprintf(STDOUT_FILENO, "%s %lld\n", name, (long long)(read_ns(CLOCK_MONOTONIC) - since_ns));
}

static void must(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(EXIT_FAILURE);
	}
}

#define SLEEP_MS(ms) usleep((useconds_t)(ms)*1000)
#define READ_BYTE(fd) must(read(fd, &(char){ 0 }, 1) == 1, "read")

STEP call_create(void **job)
{
	must(!pthread_create(job[0], NULL, (void *(*)(void *))job[1], job[2]), "thread");
}

STEP call_fork(pid_t *pid)
{
	must((*pid = fork()) >= 0, "fork");
}

#define start_thread(thread, function, argument)                                                   \
	call_create((void *[]){ thread, (void *)(function), (void *)(argument) })

#define SPIN(rounds)                                                                               \
	for (long round = 0; round < (rounds); round++)                                            \
	(result = result * 6364136223846793005U + 1)

STEP compute(long ms)
{
	int64_t end_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) + ms * MILLISECOND_NS;

	while (read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		SPIN(100000);
}

/* A fixed amount of work, so that a slowdown shows. */
STEP work(long millions)
{
	SPIN(millions * 1000000);
}

STEP nap(long ms)
{
	SLEEP_MS(ms);
}

STEP wait_for_mutex(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

static void *locker(void *unused)
{
	int64_t begin_ns = read_ns(CLOCK_MONOTONIC);

	prctl(PR_SET_NAME, "locker");
	wait_for_mutex();
	tell("wait_for_mutex", begin_ns);
	return unused;
}

STEP contend(long ms)
{
	pthread_t thread;

	pthread_mutex_lock(&mutex);
	start_thread(&thread, locker, NULL);
	SLEEP_MS(ms);
	pthread_mutex_unlock(&mutex);
	pthread_join(thread, NULL);
}

STEP block_on_pipe(long ms)
{
	int ends[2];
	pid_t pid;

	must(pipe(ends) == 0, "pipe");
	call_fork(&pid);
	if (!pid) {
		SLEEP_MS(ms);
		_exit(write(ends[1], "", 1) != 1);
	}
	READ_BYTE(ends[0]);
	waitpid(pid, NULL, 0);
}

STEP spawn(long count)
{
	for (pid_t pid; count--; waitpid(pid, NULL, 0)) {
		call_fork(&pid);
		if (!pid)
			_exit(execlp("true", "true", NULL));
	}
}

static void *sleeper(void *unused)
{
	prctl(PR_SET_NAME, "sleeper");
	for (;;)
		nap(1000000);
	return unused;
}

/* Threads that are still asleep when the process ends. */
STEP leave_sleepers(long count)
{
	for (pthread_t thread; count--;)
		start_thread(&thread, sleeper, NULL);
}

static void *rival(void *ms)
{
	prctl(PR_SET_NAME, "rival");
	compute(*(long *)ms);
	return NULL;
}

/* Two threads that compute on one CPU, and so preempt each other. */
STEP compete(long ms)
{
	pthread_t thread;
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	must(sched_setaffinity(0, sizeof(here), &here) == 0, "sched_setaffinity");
	start_thread(&thread, rival, &ms);
	compute(ms);
	pthread_join(thread, NULL);
}

STEP ping_pong(long rounds)
{
	int there[2], back[2];
	pid_t pid;

	must(pipe(there) == 0 && pipe(back) == 0, "pipe");
	call_fork(&pid);
	while (rounds--) {
		must(write(pid ? there[1] : back[1], "", 1) == 1, "write");
		READ_BYTE(pid ? back[0] : there[0]);
	}
	if (!pid)
		_exit(0);
	waitpid(pid, NULL, 0);
}

STEP descend(long depth)
{
	if (depth)
		descend(depth - 1);
	else
		compute(50);
}

/* A direct call, since a stack cannot recover a function that was called through a pointer. */
#define TAKE_IF_NAMED(step, usual_amount)                                                          \
	if (!strcmp(name, #step) && ++taken)                                                       \
	step(argv[i] ? strtol(argv[i], NULL, 10) : (usual_amount))

int main(int argc, char **argv)
{
	int64_t start_ns = read_ns(CLOCK_MONOTONIC);

	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		int64_t begin_ns = read_ns(CLOCK_MONOTONIC);
		int taken = 0;

		TAKE_IF_NAMED(compute, 300);
		TAKE_IF_NAMED(work, 500);
		TAKE_IF_NAMED(nap, 500);
		TAKE_IF_NAMED(contend, 200);
		TAKE_IF_NAMED(block_on_pipe, 100);
		TAKE_IF_NAMED(spawn, 1);
		TAKE_IF_NAMED(leave_sleepers, 1);
		TAKE_IF_NAMED(compete, 100);
		TAKE_IF_NAMED(ping_pong, 1000);
		TAKE_IF_NAMED(descend, 200);
		must(taken, name);
		tell(name, begin_ns);
	}
	tell("main", start_ns);

	/* In a sanitized build, exit() would start the leak checker as one more process. */
	_exit(EXIT_SUCCESS);
}
