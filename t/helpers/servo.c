/*
 * An application whose thread "servo" misses a deadline in a chosen way. For each miss it prints
 * "TID FROM_NS TO_NS ROOT_TID BUSY_NS", the truth to compare a report with, and with -f it writes a
 * late line. BUSY_NS is for how long a burst ran.
 *
 *   servo -c CPU -s SCENE [-f FIFO] [-n MISSES] [-g GAP_MS] [-u MICROSECONDS] [-o OTHER_CPU] [-e]
 *
 * SCENE is one of scenes[] below. -u is the length of the trouble, and -o the CPU of a lock's
 * holder. With -e it ends with its last miss. Files are made in the working directory.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "staging.h"

#define LONGEST_US 2000000
#define FILE_BYTES (8 << 20)
#define MAPPED_BYTES (64 << 20)

enum { HOLDER = 10, MIDDLE = 50, SERVO = 80, INTRUDER = 90 };

static int cpu = -1, other_cpu = -1, fifo = -1, file = -1;
static int64_t trouble_ns = 5 * MILLISECOND_NS;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, wanted;
static volatile int root_tid;
static volatile int64_t due_ns, busy_ns;
static char *block;

static void report_between(int64_t from_ns, int64_t to_ns)
{
	if (fifo >= 0)
		dprintf(fifo, "late tid=%d from=%lld to=%lld\n", gettid(), (long long)from_ns,
			(long long)to_ns);
	printf("%d %lld %lld %d %lld\n", gettid(), (long long)from_ns, (long long)to_ns, root_tid,
	       (long long)busy_ns);
}

static void report(int64_t from_ns)
{
	report_between(from_ns, now_ns());
}

NAMED void burst_work(void)
{
	int64_t start_ns = now_ns();

	spin_until(start_ns + trouble_ns);
	busy_ns = now_ns() - start_ns;
}

/* It sets the servo's timer itself, to be sure that this falls within the burst. */
static void *intrude(void *timer)
{
	become("intruder", cpu, INTRUDER);
	root_tid = gettid();
	sleep_until(now_ns() + 2 * MILLISECOND_NS);
	due_ns = now_ns() + trouble_ns / 4;
	if (timer)
		timerfd_settime(*(int *)timer, TFD_TIMER_ABSTIME,
				&(struct itimerspec){
					.it_value = { due_ns / 1000000000, due_ns % 1000000000 } },
				NULL);
	burst_work();
	sleep_until(now_ns() + 2 * MILLISECOND_NS);
	become("intruder", cpu, 0);
	return NULL;
}

static void burst(void)
{
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	pthread_t intruder = start(intrude, &timer);
	uint64_t expiries;

	if (read(timer, &expiries, sizeof(expiries)) < 0)
		err(1, "timerfd");
	report(due_ns);
	pthread_join(intruder, NULL);
	close(timer);
}

/* For a heartbeat to see. */
static void burst_alone(void)
{
	pthread_join(start(intrude, NULL), NULL);
	report_between(due_ns - trouble_ns / 4, due_ns - trouble_ns / 4 + busy_ns);
}

/* The servo polls, and never leaves its CPU by choice. */
static void poller(void)
{
	pthread_t intruder;
	int64_t from_ns;

	busy_ns = 0;
	intruder = start(intrude, NULL);
	sleep_until(now_ns() + MILLISECOND_NS / 2);
	do
		from_ns = now_ns();
	while (!busy_ns);
	report(MIN(from_ns, due_ns - trouble_ns / 4));
	pthread_join(intruder, NULL);
}

NAMED void write_log(void)
{
	if (pwrite(file, block, FILE_BYTES, 0) < 0)
		err(1, "cannot write");
}

NAMED void flush_queue(char work)
{
	pthread_mutex_lock(&lock);
	sem_post(&held);
	if (work == 's')
		sleep_until(now_ns() + trouble_ns);
	else if (work == 'w')
		write_log();
	else
		spin_until(now_ns() + (work == 'l' ? trouble_ns : trouble_ns / 50));
	pthread_mutex_unlock(&lock);
}

static void *hold(void *work)
{
	become("logger", other_cpu, HOLDER);
	root_tid = root_tid ?: gettid();
	flush_queue(*(char *)work);
	return NULL;
}

NAMED void rebuild_grid(void)
{
	spin_until(now_ns() + trouble_ns);
}

/* With the holder on another CPU, the servo must wait until this is there too. */
static void *come_between(void *is_root)
{
	become("mapper", other_cpu, MIDDLE);
	root_tid = is_root ? gettid() : 0;
	sem_post(&wanted);
	sem_wait(&held);
	sem_post(&wanted);
	rebuild_grid();
	return NULL;
}

NAMED void publish(void)
{
	int64_t from_ns = now_ns();

	pthread_mutex_lock(&lock);
	report(from_ns);
	pthread_mutex_unlock(&lock);
}

static void contend(const char *work)
{
	pthread_t holder = start(hold, (void *)work);

	sem_wait(&held);
	publish();
	pthread_join(holder, NULL);
}

static void contend_past_middle(const char *work, bool middle_is_root)
{
	pthread_t middle = start(come_between, middle_is_root ? &middle : NULL), holder;

	sem_wait(&wanted);
	holder = start(hold, (void *)work);
	sem_wait(&wanted);
	publish();
	pthread_join(holder, NULL);
	pthread_join(middle, NULL);
}

static void inversion(void)
{
	contend_past_middle("briefly", true);
}

static void make_lock_inherit(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &attributes);
}

static void inheritance(void)
{
	make_lock_inherit();
	contend_past_middle("long", false);
}

static void inheritance_alone(void)
{
	make_lock_inherit();
	contend("long");
}

static void holder_sleeps(void)
{
	contend("sleep");
}

static void holder_writes(void)
{
	contend("write");
}

static void disk(void)
{
	int64_t from_ns = now_ns();

	root_tid = gettid();
	write_log();
	report(from_ns);
}

NAMED void read_table(const volatile char *table)
{
	for (int offset = 0; offset < FILE_BYTES; offset += FILE_BYTES / 32)
		(void)table[offset];
}

static void fault(void)
{
	char *table;
	int64_t from_ns;

	root_tid = gettid();
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	table = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, file, 0);
	madvise(table, FILE_BYTES, MADV_RANDOM);
	from_ns = now_ns();
	read_table(table);
	report(from_ns);
	munmap(table, FILE_BYTES);
}

/* Filling a mapping holds mmap_lock for reading, which keeps a writer waiting. */
NAMED void *load_map(void *unused)
{
	char *map;

	become("loader", other_cpu, HOLDER);
	root_tid = gettid();
	map = mmap(NULL, MAPPED_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(map, MAPPED_BYTES, MADV_NOHUGEPAGE);
	sem_post(&held);
	mlock(map, MAPPED_BYTES);
	sem_wait(&wanted);
	munmap(map, MAPPED_BYTES);
	return unused;
}

NAMED void grow_buffer(void)
{
	int64_t from_ns = now_ns();
	void *page = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	report(from_ns);
	munmap(page, 4096);
}

static void mmap_lock(void)
{
	pthread_t loader = start(load_map, NULL);

	sem_wait(&held);
	sleep_until(now_ns() + MILLISECOND_NS);
	grow_buffer();
	sem_post(&wanted);
	pthread_join(loader, NULL);
}

static long times_preempted(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

/*
 * In a cgroup with a limit, it runs until it has been stopped for longer than the trouble. A gap
 * without a switch is time that a hypervisor stole.
 */
static void throttled(void)
{
	int64_t end_ns = now_ns() + 1000 * MILLISECOND_NS, from_ns, next_ns = now_ns();
	long before, at_from = times_preempted();

	root_tid = gettid();
	do {
		from_ns = next_ns;
		before = at_from;
		at_from = times_preempted();
		next_ns = now_ns();
	} while ((next_ns - from_ns < trouble_ns || times_preempted() == before) &&
		 next_ns < end_ns);
	report(from_ns);
}

/* The one way to ask the kernel for a late timer. */
static void slack(void)
{
	root_tid = gettid();
	prctl(PR_SET_TIMERSLACK, (unsigned long)trouble_ns);
	due_ns = now_ns() + MILLISECOND_NS;
	sleep_until(due_ns);
	report(due_ns);
	prctl(PR_SET_TIMERSLACK, 0);
}

NAMED void solve_kinematics(void)
{
	spin_until(now_ns() + trouble_ns);
}

static void overrun(void)
{
	int64_t from_ns = now_ns();

	root_tid = gettid();
	solve_kinematics();
	report(from_ns);
}

/* It needs so much CPU time, however long it has to wait for that. */
NAMED void *plan_path(void *unused)
{
	struct timespec used = { 0 };

	become("planner", other_cpu, 0);
	root_tid = gettid();
	while (used.tv_sec * 1000000000LL + used.tv_nsec < trouble_ns)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return unused;
}

static void awaits(void)
{
	int64_t from_ns = now_ns();

	pthread_join(start(plan_path, NULL), NULL);
	report(from_ns);
}

static void sleeps(void)
{
	int64_t from_ns = now_ns();

	sleep_until(from_ns + trouble_ns);
	report(from_ns);
}

static const struct scene {
	const char *name;
	void (*run)(void);
	int priority;
	bool needs_file;
} scenes[] = {
	{ "burst", burst, SERVO },
	{ "burst-alone", burst_alone, SERVO },
	{ "poller", poller, SERVO },
	{ "inversion", inversion, SERVO },
	{ "inheritance", inheritance, SERVO },
	{ "inheritance-alone", inheritance_alone, SERVO },
	{ "holder-sleeps", holder_sleeps, SERVO },
	{ "holder-writes", holder_writes, SERVO, true },
	{ "disk", disk, SERVO, true },
	{ "fault", fault, SERVO, true },
	{ "mmap-lock", mmap_lock, SERVO },
	{ "quota", throttled, 0 },
	{ "budget", throttled, SERVO },
	{ "slack", slack, 0 },
	{ "overrun", overrun, SERVO },
	{ "sleeps", sleeps, SERVO },
	{ "awaits", awaits, SERVO },
};

static const struct scene *find_scene(const char *name)
{
	for (size_t i = 0; i < sizeof(scenes) / sizeof(scenes[0]); i++)
		if (!strcmp(name, scenes[i].name))
			return &scenes[i];
	errx(2, "there is no scene called %s", name);
}

static void make_file(void)
{
	block = memset(aligned_alloc(4096, FILE_BYTES), 1, FILE_BYTES);
	file = open("servo.data", O_RDWR | O_CREAT | O_DIRECT | O_DSYNC, 0600);
	if (file < 0)
		err(1, "cannot write straight to a disk here");
	unlink("servo.data");
	write_log();
}

int main(int argc, char **argv)
{
	const struct scene *scene = NULL;
	int misses = 1, gap_ms = 50, option;
	bool lingers = true;

	while ((option = getopt(argc, argv, "c:s:f:n:g:u:o:e")) != -1) {
		if (option == 'c')
			cpu = atoi(optarg);
		else if (option == 's')
			scene = find_scene(optarg);
		else if (option == 'f' && (fifo = open(optarg, O_WRONLY | O_NONBLOCK)) < 0)
			err(1, "%s", optarg);
		else if (option == 'n')
			misses = atoi(optarg);
		else if (option == 'g')
			gap_ms = atoi(optarg);
		else if (option == 'u')
			trouble_ns = atoll(optarg) * 1000;
		else if (option == 'o')
			other_cpu = atoi(optarg);
		else if (option == 'e')
			lingers = false;
	}
	if (cpu < 0 || !scene || trouble_ns > LONGEST_US * 1000LL)
		errx(2, "give -c CPU and -s SCENE, and at most %d microseconds", LONGEST_US);
	other_cpu = other_cpu < 0 ? cpu : other_cpu;
	if (scene->needs_file)
		make_file();
	sem_init(&held, 0, 0);
	sem_init(&wanted, 0, 0);
	become("servo", cpu, scene->priority);
	for (int miss = 0; miss < misses + lingers; miss++) {
		sleep_until(now_ns() + gap_ms * MILLISECOND_NS);
		root_tid = 0;
		if (miss < misses)
			scene->run();
	}
	become("servo", cpu, 0);
	return 0;
}
