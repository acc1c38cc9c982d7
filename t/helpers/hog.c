/*
 * Takes one CPU for a bounded time, in one of the ways that starve it, and prints
 * "PID START_NS END_NS RAN_NS": the truth to compare a report with. The clock is the monotonic one;
 * RAN_NS is the hog's CPU time, which leaves out what a hypervisor stole.
 *
 *   hog -c CPU -t MILLISECONDS [-p fifo|rr|deadline|other] [-P PRIORITY]
 *       [-w WORK] [-n PROCESSES] [-N NAME] [-s START_NS] [-d BUSY_US,PERIOD_US]
 *
 * WORK is one of works[] below. With -s it sleeps on the CPU until then. -d is for "-w duty".
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "now.h"

#define LONGEST_MS 9000

__attribute__((noinline)) void hog_spin(int64_t end_ns)
{
	while (now_ns() < end_ns)
		for (volatile int i = 0; i < 20000; i++)
			;
}

__attribute__((noinline)) void hog_syscall(int64_t end_ns)
{
	static char block[1 << 20];
	int fd = open("/dev/urandom", O_RDONLY);

	while (now_ns() < end_ns)
		if (read(fd, block, sizeof(block)) < 0)
			err(1, "read");
}

/* Each send to our own loopback socket is cut into 64 datagrams, in softirq context. */
__attribute__((noinline)) void hog_softirq(int64_t end_ns)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(0x7f000001) };
	socklen_t size = sizeof(self);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	int segment_bytes = 1;
	char datagrams[64] = { 0 };

	if (bind(fd, (struct sockaddr *)&self, size) < 0 ||
	    getsockname(fd, (struct sockaddr *)&self, &size) < 0 ||
	    connect(fd, (struct sockaddr *)&self, size) < 0 ||
	    setsockopt(fd, SOL_UDP, UDP_SEGMENT, &segment_bytes, sizeof(segment_bytes)) < 0)
		err(1, "loopback socket");
	while (now_ns() < end_ns)
		send(fd, datagrams, sizeof(datagrams), 0);
}

__attribute__((noinline)) void hog_yield(int64_t end_ns)
{
	while (now_ns() < end_ns)
		sched_yield();
}

__attribute__((noinline)) void hog_poll(int64_t end_ns)
{
	struct pollfd fds[16];

	for (int i = 0; i < 16; i++)
		fds[i] = (struct pollfd){ .fd = STDOUT_FILENO };
	while (now_ns() < end_ns)
		poll(fds, 16, 0);
}

__attribute__((noinline)) void hog_faults(int64_t end_ns)
{
	enum { BYTES = 1 << 20 };
	volatile char *pages =
		mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (; now_ns() < end_ns; madvise((void *)pages, BYTES, MADV_DONTNEED))
		for (int offset = 0; offset < BYTES; offset += 4096)
			pages[offset] = 1;
}

/* As a shell script does: one short child after another. */
__attribute__((noinline)) void hog_children(int64_t end_ns)
{
	while (now_ns() < end_ns) {
		if (fork() == 0) {
			prctl(PR_SET_NAME, "child");
			hog_spin(now_ns() + 3 * MILLISECOND_NS);
			_exit(0);
		}
		wait(NULL);
	}
}

static struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ ns / 1000000000, ns % 1000000000 };
}

static void sleep_until(int64_t ns)
{
	const struct timespec until = timespec_of(ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static int64_t busy_us = 50, period_us = 1000;

__attribute__((noinline)) void hog_duty(int64_t end_ns)
{
	for (int64_t next_ns = now_ns(); next_ns < end_ns; sleep_until(next_ns)) {
		int64_t until_ns = now_ns() + busy_us * 1000;

		while (now_ns() < until_ns)
			;
		next_ns = until_ns + (period_us - busy_us) * 1000;
	}
}

enum { TIMERS = 4000, WATCHERS = 100 };
static int timers[TIMERS];

/* Each expiry must tell every watcher, in the timer's interrupt. */
static void make_timers(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * (rlim_t)TIMERS, 2 * (rlim_t)TIMERS });
	for (int i = 0; i < TIMERS; i++)
		timers[i] = timerfd_create(CLOCK_MONOTONIC, 0);
	for (int watcher = 0; watcher < WATCHERS; watcher++)
		for (int i = 0, fd = epoll_create1(0); i < TIMERS; i++)
			if (epoll_ctl(fd, EPOLL_CTL_ADD, timers[i],
				      &(struct epoll_event){ EPOLLIN }))
				err(1, "cannot watch a timer");
}

/* They all expire half way to the end. */
static void hog_timers(int64_t end_ns)
{
	const struct itimerspec once = { .it_value = timespec_of(now_ns() / 2 + end_ns / 2) };

	for (int i = 0; i < TIMERS; i++)
		timerfd_settime(timers[i], TFD_TIMER_ABSTIME, &once, NULL);
	sleep_until(end_ns);
}

static const struct {
	const char *name;
	void (*run)(int64_t end_ns);
} works[] = {
	{ "spin", hog_spin },	{ "syscall", hog_syscall },   { "softirq", hog_softirq },
	{ "yield", hog_yield }, { "poll", hog_poll },	      { "faults", hog_faults },
	{ "duty", hog_duty },	{ "children", hog_children }, { "timers", hog_timers },
};

static void (*find_work(const char *name))(int64_t)
{
	for (size_t i = 0; i < sizeof(works) / sizeof(works[0]); i++)
		if (!strcmp(name, works[i].name))
			return works[i].run;
	errx(2, "there is no work called %s", name);
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) < 0)
		err(1, "cannot move to cpu %d", cpu);
}

/* Admission control takes a deadline task only if it may run anywhere; it stays where it is. */
static void become_deadline(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes = { sizeof(attributes), SCHED_DEADLINE, .runtime_ns = 900 * MILLISECOND_NS,
			 .deadline_ns = 900 * MILLISECOND_NS, .period_ns = 1000 * MILLISECOND_NS };
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	if (sched_setaffinity(0, sizeof(all), &all) < 0 ||
	    syscall(SYS_sched_setattr, 0, &attributes, 0) < 0)
		err(1, "cannot become a deadline task");
}

static void set_policy(const char *policy, int priority)
{
	struct sched_param parameters = { priority };

	if (!strcmp(policy, "deadline"))
		become_deadline();
	else if (strcmp(policy, "other") != 0 &&
		 sched_setscheduler(0, strcmp(policy, "rr") ? SCHED_FIFO : SCHED_RR, &parameters))
		err(1, "cannot become a real-time task");
}

int main(int argc, char **argv)
{
	void (*work)(int64_t) = hog_spin;
	const char *policy = "fifo";
	int cpu = -1, priority = 50, processes = 1, length_ms = 0, option;
	int64_t start_ns, end_ns, ran_ns, wake_ns = 0;
	cpu_set_t first_cpus;

	while ((option = getopt(argc, argv, "c:t:p:P:w:n:N:s:d:")) != -1) {
		if (option == 'c')
			cpu = atoi(optarg);
		else if (option == 't')
			length_ms = atoi(optarg);
		else if (option == 'p')
			policy = optarg;
		else if (option == 'P')
			priority = atoi(optarg);
		else if (option == 'w')
			work = find_work(optarg);
		else if (option == 's')
			wake_ns = strtoll(optarg, NULL, 10);
		else if (option == 'd' && (busy_us = strtoll(optarg, &optarg, 10)) && *optarg)
			period_us = strtoll(optarg + 1, NULL, 10);
		else if (option == 'n')
			processes = atoi(optarg);
		else if (option == 'N')
			prctl(PR_SET_NAME, optarg);
	}
	if (cpu < 0 || length_ms <= 0 || length_ms > LONGEST_MS)
		errx(2, "give -c CPU, and -t with at most %d milliseconds", LONGEST_MS);

	sched_getaffinity(0, sizeof(first_cpus), &first_cpus);
	if (work == hog_timers)
		make_timers();
	end_ns = now_ns() + length_ms * MILLISECOND_NS;
	for (int i = 1; i < processes; i++) {
		if (fork() == 0) {
			pin(cpu);
			work(end_ns);
			return 0;
		}
	}
	pin(cpu);
	set_policy(policy, priority);
	if (wake_ns)
		sleep_until(wake_ns);
	ran_ns = -time_ns(CLOCK_THREAD_CPUTIME_ID);
	start_ns = now_ns();
	work(processes > 1 ? end_ns : start_ns + length_ms * MILLISECOND_NS);
	end_ns = now_ns();
	ran_ns += time_ns(CLOCK_THREAD_CPUTIME_ID);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	if (work == hog_timers)
		sched_setaffinity(0, sizeof(first_cpus), &first_cpus);
	while (wait(NULL) > 0)
		;
	printf("%d %lld %lld %lld\n", getpid(), (long long)start_ns, (long long)end_ns,
	       (long long)ran_ns);
	return 0;
}
