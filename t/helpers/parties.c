/*
 * An application whose thread "loop" is made late by a party that need not have its CPU. As servo
 * does, it prints "TID FROM_NS TO_NS ROOT_TID" for each miss, and with -f it writes a late line.
 *
 *   parties -c CPU -s SCENE [-f FIFO] [-n MISSES] [-g GAP_MS] [-u MICROSECONDS] [-z FREEZER_FILE]
 *
 * SCENE is one of scenes[] below. The party runs on cpu 0, unless it needs the loop's.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "staging.h"

#define LONGEST_US 2000000
#define PAGE_BYTES 4096
#define BUFFER_BYTES (32 << 20)
#define BACKUP_MIB 150

enum { HOLDER = 10, MIDDLE = 50, LOOP = 80, INTRUDER = 90 };

static int cpu = -1, fifo = -1, ends[2];
static const char *freezer;
static int64_t trouble_ns = 20 * MILLISECOND_NS;
static volatile int root_tid;
static volatile bool is_over, has_begun;
static volatile int64_t began_ns;
static sem_t go, held;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void report_between(int64_t from_ns, int64_t to_ns)
{
	if (fifo >= 0)
		dprintf(fifo, "late tid=%d from=%lld to=%lld\n", gettid(), (long long)from_ns,
			(long long)to_ns);
	printf("%d %lld %lld %d\n", gettid(), (long long)from_ns, (long long)to_ns, root_tid);
	fflush(stdout);
}

static void become_root(const char *name, int on_cpu, int priority)
{
	become(name, on_cpu, priority);
	root_tid = gettid();
}

static void nap(int64_t ns)
{
	sleep_until(now_ns() + ns);
}

/* Repeats the work after each rest until the trouble is over, and reports the longest time. */
static void repeat(int64_t rest_ns, void (*work)(void))
{
	int64_t from_ns = 0, to_ns = 0;

	while (!is_over) {
		int64_t due_ns = now_ns() + rest_ns, done_ns;

		if (rest_ns)
			sleep_until(due_ns);
		if (work)
			work();
		done_ns = now_ns();
		if (done_ns - due_ns > to_ns - from_ns) {
			from_ns = due_ns;
			to_ns = done_ns;
		}
	}
	report_between(from_ns, to_ns);
}

static struct party {
	const char *name;
	bool shares_cpu;
	int priority;
	void (*act)(void);
} party;

static void *play_party(void *unused)
{
	become_root(party.name, party.shares_cpu ? cpu : 0, party.priority);
	nap(5 * MILLISECOND_NS);
	party.act();
	nap(5 * MILLISECOND_NS);
	is_over = true;
	return unused;
}

static pthread_t start_party(struct party next)
{
	party = next;
	return start(play_party, NULL);
}

static void tick_beside(struct party next, void (*work)(void))
{
	pthread_t thread = start_party(next);

	repeat(MILLISECOND_NS, work);
	pthread_join(thread, NULL);
}

/* The party posts held once the loop is to do its work, which it times. */
static void wait_for(struct party next, void (*work)(void))
{
	pthread_t thread = start_party(next);
	int64_t from_ns;

	sem_wait(&held);
	from_ns = now_ns();
	work();
	report_between(from_ns, now_ns());
	pthread_join(thread, NULL);
}

NAMED void hog_spin(void)
{
	began_ns = now_ns();
	has_begun = true;
	spin_until(began_ns + trouble_ns);
}

NAMED void *innocent_work(void *unused)
{
	become("innocent", cpu, 0);
	while (!is_over)
		spin_until(now_ns() + MILLISECOND_NS);
	return unused;
}

static void fair_server(void)
{
	pthread_t innocent = start(innocent_work, NULL);

	tick_beside((struct party){ "hog", true, MIDDLE, hog_spin }, NULL);
	pthread_join(innocent, NULL);
}

NAMED void mark_heap(void)
{
	spin_until(now_ns() + trouble_ns);
}

static void quota(void)
{
	tick_beside((struct party){ "collector", .act = mark_heap }, NULL);
}

static void rename_and_spin(void)
{
	prctl(PR_SET_NAME, "intruder");
	hog_spin();
	prctl(PR_SET_NAME, "done");
}

static void renamed(void)
{
	tick_beside((struct party){ "launcher", true, INTRUDER, rename_and_spin }, NULL);
}

/* It preempts a thread of the lowest rank, for as long as the trouble lasts. */
NAMED void *rebuild_grid(void *unused)
{
	become_root("mapper", cpu, MIDDLE);
	sem_post(&held);
	sem_wait(&go);
	sem_post(&held);
	spin_until(now_ns() + trouble_ns);
	return unused;
}

static void (*take_lock)(void), (*give_lock)(void);

static void *hold(void *unused)
{
	become("logger", cpu, HOLDER);
	take_lock();
	sem_post(&go);
	give_lock();
	return unused;
}

static void invert(void (*take)(void), void (*give)(void))
{
	pthread_t middle = start(rebuild_grid, NULL), holder;
	int64_t from_ns;

	take_lock = take;
	give_lock = give;
	sem_wait(&held);
	holder = start(hold, NULL);
	sem_wait(&held);
	from_ns = now_ns();
	take();
	report_between(from_ns, now_ns());
	give();
	pthread_join(holder, NULL);
	pthread_join(middle, NULL);
}

/* A lock of the program's own, as Rust's is: no name on the stack says what it is. */
static atomic_int word;

static void take_word(void)
{
	while (atomic_exchange(&word, 2))
		syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, NULL);
}

static void give_word(void)
{
	word = 0;
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

static void own_lock(void)
{
	invert(take_word, give_word);
}

static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

static void take_table(void)
{
	pthread_rwlock_wrlock(&table);
}

static void give_table(void)
{
	pthread_rwlock_unlock(&table);
}

static void rwlock(void)
{
	invert(take_table, give_table);
}

static void *intrude(void *unused)
{
	become_root("hog", cpu, INTRUDER);
	hog_spin();
	return unused;
}

/* It is preempted on its way, and signals just when a hog has taken the loop's CPU. */
static void *produce(void *unused)
{
	pthread_t hog;

	become("producer", cpu, HOLDER);
	sem_post(&go);
	become("producer", 0, 0);
	hog = start(intrude, NULL);
	while (!has_begun)
		;
	pthread_mutex_lock(&lock);
	is_over = true;
	pthread_mutex_unlock(&lock);
	began_ns = now_ns();
	pthread_cond_signal(&changed);
	pthread_join(hog, NULL);
	return unused;
}

static void wait_then_hog(void)
{
	pthread_t middle = start(rebuild_grid, NULL), producer;

	sem_wait(&held);
	producer = start(produce, NULL);
	sem_wait(&held);
	pthread_mutex_lock(&lock);
	while (!is_over)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
	report_between(began_ns, now_ns());
	pthread_join(producer, NULL);
	pthread_join(middle, NULL);
}

NAMED void answer_query(void)
{
	char byte;

	sem_post(&held);
	if (read(ends[1], &byte, 1) < 0)
		err(1, "socket");
	spin_until(now_ns() + trouble_ns);
	if (write(ends[1], &byte, 1) < 0)
		err(1, "socket");
}

NAMED void query(void)
{
	char byte = 0;

	if (write(ends[0], &byte, 1) < 0 || read(ends[0], &byte, 1) < 0)
		err(1, "socket");
}

static void loopback(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *name = (struct sockaddr *)&address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, name, sizeof(address)) < 0 || listen(listener, 1) < 0 ||
	    getsockname(listener, name, &(socklen_t){ sizeof(address) }) < 0 ||
	    connect(ends[0], name, sizeof(address)) < 0)
		err(1, "cannot connect to ourselves");
	ends[1] = accept(listener, NULL, NULL);
	wait_for((struct party){ "service", .act = answer_query }, query);
	close(listener);
	close(ends[0]);
	close(ends[1]);
}

static int open_scratch(void)
{
	int file = open(".", O_TMPFILE | O_WRONLY, 0600);

	if (file < 0)
		err(1, "cannot make a file here");
	return file;
}

NAMED void dump_backup(void)
{
	static char block[1 << 20] = { 1 };

	ends[1] = open_scratch();
	for (int i = 0; i < BACKUP_MIB; i++)
		if (write(ends[1], block, sizeof(block)) < 0)
			err(1, "cannot write");
	fsync(ends[1]);
}

NAMED void append_wal(void)
{
	static char record[512];

	if (pwrite(ends[0], record, sizeof(record), 0) < 0 || fdatasync(ends[0]) < 0)
		err(1, "cannot write");
}

static void disk(void)
{
	ends[0] = open_scratch();
	append_wal();
	tick_beside((struct party){ "backup", .act = dump_backup }, append_wal);
	close(ends[0]);
	close(ends[1]);
}

static char *map_touched(size_t bytes)
{
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, bytes, MADV_NOHUGEPAGE);
	return memset(memory, 1, bytes);
}

NAMED void trim_heap(void)
{
	char *page = map_touched(PAGE_BYTES);

	began_ns = now_ns();
	while (now_ns() < began_ns + trouble_ns) {
		*(volatile char *)page = 1;
		madvise(page, PAGE_BYTES, MADV_DONTNEED);
	}
	munmap(page, PAGE_BYTES);
}

static void tlb(void)
{
	pthread_t trimmer = start_party((struct party){ "trimmer", .act = trim_heap });

	while (!is_over)
		;
	report_between(began_ns, began_ns + trouble_ns);
	pthread_join(trimmer, NULL);
}

static char *buffer;

NAMED void open_browser(void)
{
	pid_t child = fork();

	if (!child) {
		nap(100 * MILLISECOND_NS);
		_exit(0);
	}
	sem_post(&held);
	waitpid(child, NULL, 0);
}

NAMED void mix_block(void)
{
	for (size_t i = 0; i < BUFFER_BYTES; i += PAGE_BYTES)
		((volatile char *)buffer)[i]++;
}

static void copy_on_write(void)
{
	buffer = buffer ?: map_touched(BUFFER_BYTES);
	mlock(buffer, BUFFER_BYTES);
	wait_for((struct party){ "gui", .act = open_browser }, mix_block);
}

static void write_file(const char *path, const char *words)
{
	int file = open(path, O_WRONLY);

	if (file < 0 || write(file, words, strlen(words)) < 0)
		err(1, "%s", path);
	close(file);
}

NAMED void pause_container(pid_t pid)
{
	bool is_v2 = freezer && strstr(freezer, "cgroup.freeze");
	char *procs;

	if (!freezer) {
		kill(pid, SIGSTOP);
		nap(trouble_ns);
		kill(pid, SIGCONT);
		return;
	}
	if (asprintf(&procs, "%.*s/../cgroup.procs", (int)(strrchr(freezer, '/') - freezer),
		     freezer) < 0)
		err(1, "no memory");
	write_file(procs, "0");
	write_file(freezer, is_v2 ? "1" : "FROZEN");
	nap(trouble_ns);
	write_file(freezer, is_v2 ? "0" : "THAWED");
	free(procs);
}

static void start_runtime(void)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_NAME, "runtime");
		pause_container(getppid());
		_exit(0);
	}
	root_tid = child;
	waitpid(child, NULL, 0);
}

/* With -z, the program must have been started in that freezer's cgroup. */
static void stop(void)
{
	tick_beside((struct party){ "launcher", .act = start_runtime }, NULL);
}

NAMED void crunch(void)
{
	sem_post(&held);
	spin_until(now_ns() + trouble_ns);
	has_begun = true;
	pthread_cond_signal(&changed);
}

/* As Python waits for its global lock. */
NAMED void take_gil(void)
{
	pthread_mutex_lock(&lock);
	while (!has_begun) {
		int64_t until_ns = now_ns() + trouble_ns * 2 / 13;

		pthread_cond_clockwait(
			&changed, &lock, CLOCK_MONOTONIC,
			&(struct timespec){ until_ns / 1000000000, until_ns % 1000000000 });
	}
	pthread_mutex_unlock(&lock);
}

static void retries(void)
{
	wait_for((struct party){ "worker", .act = crunch }, take_gil);
}

static pthread_spinlock_t spin_lock;

static void hold_spin_lock(void)
{
	pthread_spin_lock(&spin_lock);
	crunch();
	pthread_spin_unlock(&spin_lock);
}

NAMED void read_counters(void)
{
	pthread_spin_lock(&spin_lock);
	pthread_spin_unlock(&spin_lock);
	root_tid = gettid();
}

static void spinning(void)
{
	pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
	wait_for((struct party){ "worker", .act = hold_spin_lock }, read_counters);
}

NAMED void quiesce(void)
{
	int64_t from_ns = now_ns();

	root_tid = gettid();
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	report_between(from_ns, now_ns());
}

static void hog_at_once(void)
{
	sem_post(&held);
	hog_spin();
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* The new thread ranks below the hog, and has its first turn only after it. */
NAMED void spawn_helper(void)
{
	pthread_attr_t attributes;
	pthread_t helper;

	pthread_attr_init(&attributes);
	pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
	pthread_attr_setschedparam(&attributes, &(struct sched_param){ HOLDER });
	if (pthread_create(&helper, &attributes, do_nothing, NULL))
		errx(1, "cannot start a thread");
	pthread_join(helper, NULL);
}

static void new_thread(void)
{
	wait_for((struct party){ "hog", true, MIDDLE, hog_at_once }, spawn_helper);
}

/* Reading this needs work of each CPU's kworker. */
NAMED void refresh_stats(void)
{
	int file = open("/proc/sys/vm/stat_refresh", O_RDONLY);
	char byte;

	if (read(file, &byte, 1) < 0)
		err(1, "stat_refresh");
	close(file);
}

static void kworker(void)
{
	wait_for((struct party){ "hog", true, MIDDLE, hog_at_once }, refresh_stats);
}

static void *load(void *unused)
{
	for (unsigned state = (unsigned)gettid(); !is_over;
	     nap(rand_r(&state) % 25 * MILLISECOND_NS))
		spin_until(now_ns() + (5 + rand_r(&state) % 40) * MILLISECOND_NS);
	return unused;
}

static void *work_and_nap(void *unused)
{
	prctl(PR_SET_NAME, "napper");
	while (!is_over) {
		int64_t due_ns = now_ns() + 150 * MILLISECOND_NS;

		sleep_until(due_ns);
		spin_until(now_ns() + 3 * MILLISECOND_NS);
		report_between(due_ns, now_ns());
	}
	return unused;
}

/* Free threads beside a load that comes and goes, which the kernel may move in their sleep. */
static void nappers(void)
{
	pthread_t threads[20];
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
	for (int i = 0; i < 20; i++)
		threads[i] = start(i < 4 ? load : work_and_nap, NULL);
	nap(trouble_ns);
	is_over = true;
	for (int i = 0; i < 20; i++)
		pthread_join(threads[i], NULL);
}

static const struct scene {
	const char *name;
	void (*run)(void);
	int priority;
} scenes[] = {
	{ "fair-server", fair_server, LOOP },
	{ "quota", quota },
	{ "renamed", renamed, LOOP },
	{ "own-lock", own_lock, LOOP },
	{ "rwlock", rwlock, LOOP },
	{ "wait-then-hog", wait_then_hog, LOOP },
	{ "loopback", loopback, LOOP },
	{ "disk", disk },
	{ "tlb", tlb },
	{ "copy-on-write", copy_on_write, LOOP },
	{ "stop", stop },
	{ "retries", retries, LOOP },
	{ "spinning", spinning, LOOP },
	{ "rcu", quiesce, LOOP },
	{ "new-thread", new_thread, LOOP },
	{ "kworker", kworker, LOOP },
	{ "nappers", nappers },
};

static const struct scene *find_scene(const char *name)
{
	for (size_t i = 0; i < sizeof(scenes) / sizeof(scenes[0]); i++)
		if (!strcmp(name, scenes[i].name))
			return &scenes[i];
	errx(2, "there is no scene called %s", name);
}

int main(int argc, char **argv)
{
	const struct scene *scene = NULL;
	int misses = 1, gap_ms = 50, option;

	while ((option = getopt(argc, argv, "c:s:f:n:g:u:z:")) != -1) {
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
		else if (option == 'z')
			freezer = optarg;
	}
	if (cpu <= 0 || !scene || trouble_ns > LONGEST_US * 1000LL)
		errx(2, "give -c CPU, not 0, and -s SCENE, and at most %d microseconds",
		     LONGEST_US);
	sem_init(&go, 0, 0);
	sem_init(&held, 0, 0);
	become("loop", cpu, scene->priority);
	for (int miss = 0; miss <= misses; miss++) {
		nap(gap_ms * MILLISECOND_NS);
		is_over = has_begun = false;
		if (miss < misses)
			scene->run();
	}
	return 0;
}
