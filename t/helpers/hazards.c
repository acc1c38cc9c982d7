/*
 * hazards [-c CPU] [-n CYCLES] [-w] [-l]: real-time threads with one hazard of each kind, none of
 * which comes near a deadline. With -w it is the same program, written well. With -l it is only a
 * loop of 1 kHz, which prints the median time from when a cycle was due until its end.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "staging.h"

#define MS 1000000L
#define PERIOD_NS (20 * MS)
#define PAGE_BYTES 4096L
#define MOST_CYCLES 10000

static int cpu = 1, is_well_written, cold_file, log_file, full_pipe[2], idle_pipe[2], peer[2], udp;
static long cycles = 60, cycle;
static volatile int is_done, is_held, is_ready;
static volatile char *fresh_pages, *cold_pages;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, own_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t to_helper, to_follower, condition;
static void (*volatile errand)(void);

static void check(long result)
{
	if (result < 0)
		err(1, "a system call failed");
}

/* The helper is a normal thread on another CPU. */
static void *help(void *unused)
{
	become("helper", !cpu, 0);
	while (sem_wait(&to_helper) == 0 && !is_done)
		errand();
	return unused;
}

static void send_helper(void (*task)(void))
{
	errand = task;
	sem_post(&to_helper);
}

static void hold_lock(void)
{
	pthread_mutex_lock(&lock);
	is_held = 1;
	usleep(1000);
	is_held = 0;
	pthread_mutex_unlock(&lock);
}

static void fill_pipe(void)
{
	usleep(500);
	check(write(full_pipe[1], "", 1));
}

static void answer(void)
{
	usleep(500);
	check(write(peer[1], "", 1));
}

static void meet_condition(void)
{
	usleep(500);
	sem_post(&condition);
}

NAMED void touch_page(void)
{
	fresh_pages[cycle * PAGE_BYTES] = 1;
}

NAMED void read_cold_page(void)
{
	(void)cold_pages[cycle * PAGE_BYTES];
}

NAMED void map_buffer(void)
{
	munmap(mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE_BYTES);
}

NAMED void grow_heap(void)
{
	sbrk(PAGE_BYTES);
}

NAMED void take_lock(void)
{
	send_helper(hold_lock);
	for (int64_t end_ns = now_ns() + 5 * MS; !is_held && now_ns() < end_ns;)
		;
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

NAMED void await_condition(void)
{
	send_helper(meet_condition);
	sem_wait(&condition);
}

NAMED void drain_pipe(void)
{
	send_helper(fill_pipe);
	check(read(full_pipe[0], &(char){ 0 }, 1));
}

NAMED void ask_peer(void)
{
	send_helper(answer);
	check(recv(peer[0], &(char){ 0 }, 1, 0));
}

NAMED void nap(void)
{
	usleep(200);
}

NAMED void run_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

NAMED void write_log(void)
{
	dprintf(log_file, "cycle %ld\n", cycle);
}

NAMED void report_status(void)
{
	check(write(idle_pipe[1], "", 1));
}

static void on_signal(int number)
{
	(void)number;
}

NAMED void raise_signal(void)
{
	raise(SIGUSR1);
}

static void *do_nothing(void *unused)
{
	return unused;
}

NAMED void start_worker(void)
{
	pthread_t worker;

	if (pthread_create(&worker, NULL, do_nothing, NULL) == 0)
		pthread_detach(worker);
}

NAMED void change_cpu(void)
{
	become("control", !cpu, 80);
	become("control", cpu, 80);
}

NAMED void allocate(void)
{
	void *volatile memory = malloc(32);

	free(memory);
}

NAMED void lock_alone(void)
{
	pthread_mutex_lock(&own_lock);
	pthread_mutex_unlock(&own_lock);
}

static void control(void)
{
	static void (*const hazards[])(void) = {
		touch_page,   read_cold_page, map_buffer, grow_heap, take_lock,	 await_condition,
		drain_pipe,   ask_peer,	      nap,	  run_child, write_log,	 report_status,
		raise_signal, start_worker,   change_cpu, allocate,  lock_alone,
	};
	int64_t due_ns = now_ns();

	become("control", cpu, 80);
	for (cycle = 0; cycle < cycles; cycle++) {
		sleep_until(due_ns += PERIOD_NS);
		if (is_well_written)
			report_status();
		else
			hazards[cycle % (long)(sizeof(hazards) / sizeof(*hazards))]();
	}
}

NAMED void *drift(void *unused)
{
	become("drifter", cpu, 70);
	for (int64_t due_ns = now_ns(); !is_done;)
		if (is_well_written)
			sleep_until(due_ns += PERIOD_NS);
		else
			usleep(PERIOD_NS / 1000);
	return unused;
}

NAMED void *rearm_timer(void *unused)
{
	const int timer = timerfd_create(CLOCK_MONOTONIC, 0);

	become("rearmer", cpu, 70);
	for (int64_t due_ns = now_ns(); !is_done;) {
		const int64_t ns = is_well_written ? due_ns += PERIOD_NS : PERIOD_NS;
		const struct itimerspec once = { .it_value = { ns / (1000 * MS),
							       ns % (1000 * MS) } };

		check(timerfd_settime(timer, is_well_written ? TFD_TIMER_ABSTIME : 0, &once, NULL));
		check(read(timer, &(uint64_t){ 0 }, sizeof(uint64_t)));
	}
	return unused;
}

NAMED void *keep_wall_time(void *unused)
{
	const clockid_t clock = is_well_written ? CLOCK_MONOTONIC : CLOCK_REALTIME;
	struct timespec due;

	become("calendar", cpu, 70);
	for (clock_gettime(clock, &due); !is_done;
	     clock_nanosleep(clock, TIMER_ABSTIME, &due, NULL)) {
		due.tv_sec += (due.tv_nsec + PERIOD_NS) / (1000 * MS);
		due.tv_nsec = (due.tv_nsec + PERIOD_NS) % (1000 * MS);
	}
	return unused;
}

NAMED void *follow(void *unused)
{
	become("follower", cpu, 60);
	while (!is_done)
		sem_wait(&to_follower);
	return unused;
}

NAMED void *listen_to_packets(void *unused)
{
	become("listener", cpu, 60);
	while (!is_done)
		check(recv(udp, &(char){ 0 }, 1, 0));
	return unused;
}

static void *lead(void *unused)
{
	become("leader", !cpu, is_well_written ? 65 : 0);
	for (int64_t due_ns = now_ns(); !is_done;) {
		sleep_until(due_ns += PERIOD_NS);
		sem_post(&to_follower);
		if (!is_well_written)
			check(send(udp, "", 1, MSG_DONTWAIT));
	}
	return unused;
}

/* Two threads that are due together, of which the higher is a little later. */
static void *spin_each_period(void *start_ns)
{
	const int is_rival = __atomic_fetch_add(&is_ready, 1, __ATOMIC_SEQ_CST);

	become(is_rival ? "rival" : "planner", cpu, is_rival ? 20 : 10);
	for (int64_t due_ns = *(int64_t *)start_ns + is_rival * MS; !is_done;) {
		sleep_until(due_ns += PERIOD_NS);
		spin_until(now_ns() + (is_well_written ? MS / 10 : (is_rival ? 3 : 2) * MS));
	}
	return NULL;
}

static void *use_budget(void *unused)
{
	struct {
		uint32_t size, policy;
		uint64_t flags, priority, runtime_ns, deadline_ns, period_ns;
	} attributes = { sizeof(attributes), 6, 0, 0, MS, PERIOD_NS, PERIOD_NS };

	prctl(PR_SET_NAME, "budget");
	check(syscall(SYS_sched_setattr, 0, &attributes, 0));
	for (; !is_done; sched_yield())
		spin_until(now_ns() + 850000);
	return unused;
}

static void open_files(void)
{
	static char page[PAGE_BYTES];
	struct sockaddr_in self = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const size_t bytes = (size_t)cycles * PAGE_BYTES;
	socklen_t length = sizeof(self);

	check(log_file = open("hazards.log", O_WRONLY | O_CREAT | O_TRUNC, 0600));
	check(cold_file = open("hazards.cold", O_RDWR | O_CREAT | O_TRUNC, 0600));
	for (long i = 0; i < cycles; i++)
		check(write(cold_file, page, sizeof(page)));
	fsync(cold_file);
	posix_fadvise(cold_file, 0, 0, POSIX_FADV_DONTNEED);
	cold_pages = mmap(NULL, bytes, PROT_READ, MAP_SHARED, cold_file, 0);
	madvise((void *)cold_pages, bytes, MADV_RANDOM);
	fresh_pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(pipe(full_pipe));
	check(pipe2(idle_pipe, is_well_written ? O_NONBLOCK : 0));
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, peer));
	check(udp = socket(AF_INET, SOCK_DGRAM, 0));
	check(bind(udp, (struct sockaddr *)&self, length));
	check(getsockname(udp, (struct sockaddr *)&self, &length));
	check(connect(udp, (struct sockaddr *)&self, length));
}

static int by_value(const void *left, const void *right)
{
	return (int)(*(const int64_t *)left - *(const int64_t *)right);
}

static int time_loop(void)
{
	static int64_t lengths_ns[MOST_CYCLES];
	int64_t due_ns = now_ns();

	mlockall(MCL_CURRENT);
	become("control", cpu, 80);
	for (cycle = 0; cycle < cycles; cycle++) {
		sleep_until(due_ns += MS);
		lengths_ns[cycle] = now_ns() - due_ns;
	}
	qsort(lengths_ns, (size_t)cycles, sizeof(*lengths_ns), by_value);
	return printf("%lld\n", (long long)lengths_ns[cycles / 2]) < 0;
}

int main(int argc, char **argv)
{
	static int64_t start_ns;
	int only_loops = 0;

	for (int option; (option = getopt(argc, argv, "c:n:wl")) != -1;) {
		cpu = option == 'c' ? atoi(optarg) : cpu;
		cycles = option == 'n' ? atol(optarg) : cycles;
		is_well_written |= option == 'w';
		only_loops |= option == 'l';
	}
	if (cycles < 1 || cycles > MOST_CYCLES)
		errx(2, "-n is from 1 to %d", MOST_CYCLES);
	if (only_loops)
		return time_loop();
	signal(SIGUSR1, on_signal);
	open_files();
	if (is_well_written)
		check(mlockall(MCL_CURRENT | MCL_FUTURE));
	start_ns = now_ns() + PERIOD_NS / 2;
	start(help, NULL);
	start(drift, NULL);
	start(rearm_timer, NULL);
	start(keep_wall_time, NULL);
	start(follow, NULL);
	start(lead, NULL);
	start(spin_each_period, &start_ns);
	start(spin_each_period, &start_ns);
	if (!is_well_written) {
		start(listen_to_packets, NULL);
		start(use_budget, NULL);
	}
	control();
	is_done = 1;
	return 0;
}
