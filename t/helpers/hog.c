/*
 * Takes one CPU for a bounded time, in one of the ways that starve it, and prints
 * "PID START_NS END_NS RAN_NS": the truth to compare a report with. The clock is the monotonic one;
 * RAN_NS is the hog's CPU time, which leaves out what a hypervisor stole.
 *
 *   hog -c CPU -t MILLISECONDS [-p fifo|rr|deadline|other] [-P PRIORITY]
 *       [-w spin|syscall|softirq] [-n PROCESSES] [-N NAME]
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/udp.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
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
	int64_t start_ns, end_ns, ran_ns;

	while ((option = getopt(argc, argv, "c:t:p:P:w:n:N:")) != -1) {
		if (option == 'c')
			cpu = atoi(optarg);
		else if (option == 't')
			length_ms = atoi(optarg);
		else if (option == 'p')
			policy = optarg;
		else if (option == 'P')
			priority = atoi(optarg);
		else if (option == 'w' && strcmp(optarg, "spin") != 0)
			work = strcmp(optarg, "syscall") ? hog_softirq : hog_syscall;
		else if (option == 'n')
			processes = atoi(optarg);
		else if (option == 'N')
			prctl(PR_SET_NAME, optarg);
	}
	if (cpu < 0 || length_ms <= 0 || length_ms > LONGEST_MS)
		errx(2, "give -c CPU, and -t with at most %d milliseconds", LONGEST_MS);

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
	ran_ns = -time_ns(CLOCK_THREAD_CPUTIME_ID);
	start_ns = now_ns();
	work(processes > 1 ? end_ns : start_ns + length_ms * MILLISECOND_NS);
	end_ns = now_ns();
	ran_ns += time_ns(CLOCK_THREAD_CPUTIME_ID);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	while (wait(NULL) > 0)
		;
	printf("%d %lld %lld %lld\n", getpid(), (long long)start_ns, (long long)end_ns,
	       (long long)ran_ns);
	return 0;
}
