/*
 * A loop that waits for its next cycle in a chosen way, and says nothing to a watchdog. At its end
 * it prints the truth by its own clock: "TID FROM_NS TO_NS STAGED" for each cycle that had trouble
 * or took over half its period, and then "cycles TID COUNT PERIOD_NS".
 *
 *   loops -c CPU -w WAIT [-n CYCLES] [-p PERIOD_US] [-k WORK_US] [-P PRIORITY] [-N NAME]
 *         [-t TROUBLE] [-e EVERY] [-u TROUBLE_US] [-o OTHER_CPU] [-a AFTERWARDS] [-T]
 *
 * WAIT is one of waits[] below, and TROUBLE one of troubles[]. -o is the CPU of whoever causes
 * that. AFTERWARDS is a trouble too, which comes once, when the loop has ended. With -T, the loop
 * is not in the main thread.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <search.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "now.h"

/* A function that a report is to name. If it were static, the compiler might rename it. */
#define NAMED __attribute__((noinline))

#define LONGEST_TROUBLE_US 4000000
#define MOST_NOTED 100000
#define SIGNALS_KEPT 4096

static int cpu = -1, other_cpu, priority = 50, timer, watcher, ends[2];
static long cycles = 1000, cycle;
static int64_t period_ns = MILLISECOND_NS, work_ns, trouble_ns = 8 * MILLISECOND_NS, due_ns;
static volatile int64_t signalled_ns[SIGNALS_KEPT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t work, wanted, held;

static struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ ns / 1000000000, ns % 1000000000 };
}

NAMED void sleep_until(int64_t ns)
{
	const struct timespec until = timespec_of(ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* Inlined, so that its time is its caller's. */
static inline __attribute__((always_inline)) void spin(int64_t length_ns)
{
	for (int64_t end_ns = now_ns() + length_ns; now_ns() < end_ns;)
		for (volatile int i = 0; i < 2000; i++)
			;
}

static void become(const char *name, int on_cpu, int at_priority)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(on_cpu, &set);
	prctl(PR_SET_NAME, name);
	if (sched_setaffinity(0, sizeof(set), &set) < 0 ||
	    sched_setscheduler(0, at_priority ? SCHED_FIFO : SCHED_OTHER,
			       &(struct sched_param){ at_priority }) < 0)
		err(1, "cannot run at priority %d on cpu %d", at_priority, on_cpu);
}

static void start(void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
}

/* Each of these waits, and returns when the cycle was due. */
static int64_t absolute(void)
{
	sleep_until(due_ns += period_ns);
	return due_ns;
}

static int64_t wall_clock(void)
{
	static int64_t ahead_ns;
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	ahead_ns = ahead_ns ?: until.tv_sec * 1000000000LL + until.tv_nsec - now_ns();
	until = timespec_of((due_ns += period_ns) + ahead_ns);
	clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
	return due_ns;
}

static int64_t relative(void)
{
	const struct timespec length = timespec_of(period_ns);

	due_ns = now_ns() + period_ns;
	nanosleep(&length, NULL);
	return due_ns;
}

static int64_t read_timer(void)
{
	uint64_t expiries;

	if (read(timer, &expiries, sizeof(expiries)) < 0)
		err(1, "timerfd");
	due_ns += (int64_t)expiries * period_ns;
	return due_ns - ((int64_t)expiries - 1) * period_ns;
}

static int64_t poll_timeout(void)
{
	const struct timespec length = timespec_of(period_ns);

	due_ns = now_ns() + period_ns;
	ppoll(&(struct pollfd){ ends[0], POLLIN }, 1, &length, NULL);
	return due_ns;
}

static int64_t epoll_timer(void)
{
	while (epoll_wait(watcher, &(struct epoll_event){ 0 }, 1, -1) < 1)
		;
	return read_timer();
}

static int64_t semaphore(void)
{
	while (sem_wait(&work) < 0)
		;
	return signalled_ns[cycle % SIGNALS_KEPT];
}

static int64_t read_pipe(void)
{
	char byte;

	if (read(ends[0], &byte, 1) < 0)
		err(1, "pipe");
	return signalled_ns[cycle % SIGNALS_KEPT];
}

/* The kernel's own periods begin a little before the thread runs. */
static int64_t yield(void)
{
	int64_t back_ns = now_ns();

	sched_yield();
	while (due_ns < back_ns)
		due_ns += period_ns;
	return due_ns = cycle ? MIN(due_ns, now_ns()) : now_ns();
}

/* It has a period of five times the length in its middle third, and three times as much work. */
static int64_t changing(void)
{
	bool is_slow = cycle * 3 / cycles == 1;

	work_ns = is_slow ? 3 * period_ns : 0;
	sleep_until(due_ns += cycle && (cycle - 1) * 3 / cycles == 1 ? 5 * period_ns : period_ns);
	return due_ns;
}

/* A server that always has a request waiting. */
static int64_t never_idle(void)
{
	epoll_wait(watcher, &(struct epoll_event){ 0 }, 1, -1);
	return now_ns();
}

static int64_t no_wait(void)
{
	return now_ns();
}

NAMED void await_device(void)
{
	usleep((useconds_t)(period_ns / 4000));
}

/* The same call, from the same depth, as the loop's own wait. */
NAMED void await_phase(void)
{
	sleep_until(due_ns + period_ns / 4);
}

static void *drive(void *unused)
{
	int64_t next_ns = now_ns();

	become("driver", cpu, priority + 1);
	for (long i = 0; i < cycles; i++) {
		sleep_until(next_ns += period_ns);
		signalled_ns[i % SIGNALS_KEPT] = now_ns();
		if (timer ? sem_post(&work) < 0 : write(ends[1], "", 1) < 0)
			err(1, "cannot signal");
	}
	return unused;
}

/* In the middle third, work comes as fast as it is done, so the queue is never empty. */
static void *feed_queue(void *unused)
{
	become("driver", other_cpu, 0);
	for (long i = 0; i < cycles; i++) {
		bool is_rush = i * 3 / cycles == 1;
		int queued = 0;

		usleep((useconds_t)((is_rush ? work_ns : work_ns + i * 7919 % period_ns * 2) /
				    1000));
		signalled_ns[i % SIGNALS_KEPT] = now_ns();
		sem_post(&work);
		for (; is_rush && i + 1 < cycles && !sem_getvalue(&work, &queued) && queued < 32;
		     i++)
			sem_post(&work);
	}
	return unused;
}

static void start_queue_driver(void)
{
	start(feed_queue);
}

static void start_pipe_driver(void)
{
	start(drive);
}

static void start_futex_driver(void)
{
	timer = -1;
	start(drive);
}

static void watch_fd(int fd)
{
	watcher = epoll_create1(0);
	epoll_ctl(watcher, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN });
}

static void start_timer(void)
{
	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	timerfd_settime(
		timer, TFD_TIMER_ABSTIME,
		&(struct itimerspec){ timespec_of(period_ns), timespec_of(due_ns + period_ns) },
		NULL);
	watch_fd(timer);
}

static void make_request(void)
{
	watch_fd(eventfd(1, 0));
}

/* A deadline task cannot be pinned, and gets a third of a CPU at most. */
static void become_deadline_task(void)
{
	const struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes = { sizeof(attributes), SCHED_DEADLINE, .runtime_ns = (uint64_t)period_ns / 3,
			 (uint64_t)period_ns, (uint64_t)period_ns };
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	if (sched_setaffinity(0, sizeof(all), &all) < 0 ||
	    syscall(SYS_sched_setattr, 0, &attributes, 0) < 0)
		err(1, "cannot become a deadline task");
}

static const struct wait {
	const char *name;
	int64_t (*wait)(void);
	void (*set_up)(void);
	void (*inside)(void);
	bool is_busy;
} waits[] = {
	{ "absolute", absolute },
	{ "wall-clock", wall_clock },
	{ "relative", relative },
	{ "timerfd", read_timer, start_timer },
	{ "poll", poll_timeout },
	{ "epoll", epoll_timer, start_timer },
	{ "futex", semaphore, start_futex_driver },
	{ "pipe", read_pipe, start_pipe_driver },
	{ "yield", yield, become_deadline_task },
	{ "twice", absolute, .inside = await_device },
	{ "twice-alike", absolute, .inside = await_phase },
	{ "changing", changing },
	{ "server", never_idle, make_request, .is_busy = true },
	{ "queue", semaphore, start_queue_driver, .is_busy = true },
	{ "poller", no_wait, .is_busy = true },
};

NAMED void replan(void)
{
	spin(trouble_ns);
}

NAMED void settle(void)
{
	usleep((useconds_t)(trouble_ns / 1000));
}

NAMED void list_controllers(void)
{
	pthread_mutex_lock(&lock);
	sem_post(&held);
	spin(trouble_ns);
	pthread_mutex_unlock(&lock);
}

static void *serve(void *unused)
{
	become("service", other_cpu, 0);
	while (sem_wait(&wanted) == 0)
		list_controllers();
	return unused;
}

static void start_service(void)
{
	start(serve);
}

NAMED void update(void)
{
	sem_post(&wanted);
	while (sem_trywait(&held) < 0)
		;
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

NAMED void rotate_file(void)
{
	spin(trouble_ns);
}

static int log_ends[2];

static void *ship(void *unused)
{
	static char lines[4096];

	become("shipper", other_cpu, 0);
	while (sem_wait(&wanted) == 0) {
		rotate_file();
		for (int page = 0; page < 2; page++)
			if (read(log_ends[0], lines, sizeof(lines)) < 0)
				err(1, "pipe");
	}
	return unused;
}

static void start_shipper(void)
{
	if (pipe(log_ends) < 0 || fcntl(log_ends[1], F_SETPIPE_SZ, 4096) < 0)
		err(1, "pipe");
	start(ship);
}

NAMED void log_line(void)
{
	static const char lines[8192];

	sem_post(&wanted);
	if (write(log_ends[1], lines, sizeof(lines)) < 0)
		err(1, "pipe");
}

NAMED void await_signal(void)
{
	alarm((unsigned)(trouble_ns / 1000000000));
	pause();
}

static void give_up_real_time(void)
{
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
}

NAMED void step_down(void)
{
	settle();
	give_up_real_time();
	poll(NULL, 0, 20);
}

NAMED void deadlock(void)
{
	alarm((unsigned)(trouble_ns / 1000000000));
	pthread_mutex_lock(&lock);
	pthread_mutex_lock(&lock);
}

static const struct trouble {
	const char *name;
	void (*run)(void);
	void (*set_up)(void);
} troubles[] = {
	{ "work", replan },
	{ "sleep", settle },
	{ "mutex", update, start_service },
	{ "pipe", log_line, start_shipper },
	{ "pause", await_signal },
	{ "step-down", step_down },
	{ "deadlock", deadlock },
};

/* A row of either table begins with its name. */
static int compare_name(const void *name, const void *row)
{
	return strcmp(name, *(const char *const *)row);
}

static const void *find(const char *name, const void *table, size_t count, size_t size)
{
	const void *row = lfind(name, table, &count, size, compare_name);

	if (!row)
		errx(2, "there is no %s", name);
	return row;
}

#define FIND(name, table) find(name, table, sizeof(table) / sizeof((table)[0]), sizeof((table)[0]))

static const struct trouble *trouble, *afterwards;
static const struct wait *wait;
static const char *loop_name = "loop";
static long every = 200;

static void run(void)
{
	static struct {
		int64_t from_ns, to_ns;
		bool staged;
	} noted[MOST_NOTED];
	int64_t first_ns = 0, from_ns = 0, to_ns = 0;
	int count = 0;

	for (; cycle < cycles; cycle++) {
		bool staged = trouble && cycle % every == every - 1 && cycle < cycles - every / 2;

		from_ns = wait->wait();
		first_ns = first_ns ?: from_ns;
		from_ns = MAX(from_ns, to_ns);
		spin(work_ns);
		if (wait->inside)
			wait->inside();
		if (staged)
			trouble->run();
		to_ns = now_ns();
		if (count < MOST_NOTED && (staged || to_ns - from_ns > work_ns + period_ns / 2))
			noted[count++] = (__typeof__(*noted)){ from_ns, to_ns, staged };
	}
	if (afterwards)
		afterwards->run();
	give_up_real_time();
	for (int i = 0; i < count; i++)
		printf("%d %lld %lld %d\n", gettid(), (long long)noted[i].from_ns,
		       (long long)noted[i].to_ns, noted[i].staged);
	printf("cycles %d %ld %lld\n", gettid(), cycles,
	       (long long)((from_ns - first_ns) / (cycles - 1)));
}

static void *be_loop(void *unused)
{
	become(loop_name, cpu, wait->is_busy ? 0 : priority);
	due_ns = now_ns();
	if (wait->set_up)
		wait->set_up();
	run();
	return unused;
}

int main(int argc, char **argv)
{
	bool in_main = true;
	pthread_t thread;

	for (int option; (option = getopt(argc, argv, "c:w:n:p:k:P:N:t:e:u:o:a:T")) != -1;) {
		if (option == 'c')
			cpu = atoi(optarg);
		else if (option == 'w')
			wait = FIND(optarg, waits);
		else if (option == 'n')
			cycles = atol(optarg);
		else if (option == 'p')
			period_ns = atoll(optarg) * 1000;
		else if (option == 'k')
			work_ns = atoll(optarg) * 1000;
		else if (option == 'P')
			priority = atoi(optarg);
		else if (option == 'N')
			loop_name = optarg;
		else if (option == 't')
			trouble = FIND(optarg, troubles);
		else if (option == 'e')
			every = atol(optarg);
		else if (option == 'u')
			trouble_ns = atoll(optarg) * 1000;
		else if (option == 'o')
			other_cpu = atoi(optarg);
		else if (option == 'a')
			afterwards = FIND(optarg, troubles);
		else if (option == 'T')
			in_main = false;
	}
	if (cpu < 0 || !wait || cycles < 2 || every < 1 ||
	    trouble_ns > LONGEST_TROUBLE_US * 1000LL ||
	    (!wait->is_busy && work_ns > period_ns * 3 / 4) || pipe(ends) < 0)
		errx(2, "give -c CPU and -w WAIT, and no more work than leaves the CPU some rest");
	sem_init(&work, 0, 0);
	sem_init(&wanted, 0, 0);
	sem_init(&held, 0, 0);
	if (trouble && trouble->set_up)
		trouble->set_up();
	if (in_main)
		be_loop(NULL);
	else if (pthread_create(&thread, NULL, be_loop, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run the loop's thread");
	return 0;
}
