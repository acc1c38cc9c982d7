#include "selftest/drill_hog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/cpus.h"
#include "sys/priority.h"
#include "sys/thread.h"
#include "ui/log.h"

/* Enough for the clock to take a small share of the samples, even where it is a system call. */
#define SPINS_BETWEEN_LOOKS 20000

/* So that the burst is apart from what the child does to start. */
#define PAUSE_NS (20 * MILLISECOND_NS)

#define OVERRUN_PERIOD_NS (10 * MILLISECOND_NS)
#define OVERRUN_CYCLES 80

__attribute__((noinline, used)) void poor_perf_drill_spin(int64_t end_ns)
{
	while (clock_now_ns() < end_ns)
		for (volatile int spins = 0; spins < SPINS_BETWEEN_LOOKS; spins++)
			;
}

static int spin(const struct drill_hog *hog)
{
	/* Through a pointer, or the compiler may call a renamed copy. */
	void (*volatile spin_until)(int64_t) = poor_perf_drill_spin;

	spin_until(clock_now_ns() + hog->length_ns);
	return 0;
}

static int burst(const struct drill_hog *hog)
{
	clock_sleep_until(clock_now_ns() + PAUSE_NS);
	spin(hog);
	clock_sleep_until(clock_now_ns() + PAUSE_NS);
	return 0;
}

/* A loop that says nothing of its deadline, and spins in one of its cycles. */
static int overrun(const struct drill_hog *hog)
{
	int64_t due_ns = clock_now_ns();

	for (int cycle = 0; cycle < OVERRUN_CYCLES; cycle++) {
		clock_sleep_until(due_ns += OVERRUN_PERIOD_NS);
		if (cycle == OVERRUN_CYCLES * 3 / 4)
			spin(hog);
	}
	return 0;
}

static struct {
	pthread_mutex_t lock;
	sem_t held, wanted;
} inversion = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* It is preempted as soon as it says that it has the lock. */
static void *hold_lock(void *unused)
{
	pthread_mutex_lock(&inversion.lock);
	sem_post(&inversion.held);
	pthread_mutex_unlock(&inversion.lock);
	return unused;
}

static void *come_between(void *hog)
{
	sem_wait(&inversion.wanted);
	spin(hog);
	return NULL;
}

static int invert(const struct drill_hog *hog)
{
	const struct thread_plan holder = { "drill-holder", NULL, MAX(hog->priority / 5, 1),
					    hold_lock, NULL };
	const struct thread_plan between = { DRILL_HOG_NAME, NULL, hog->priority - 1, come_between,
					     (void *)hog };
	int fifo = open(hog->control, O_WRONLY | O_NONBLOCK);
	pthread_t thread;
	int64_t from_ns;

	sem_init(&inversion.held, 0, 0);
	sem_init(&inversion.wanted, 0, 0);
	prctl(PR_SET_NAME, "drill-waiter");
	if (fifo < 0 || (errno = thread_start(&thread, &between) ?: thread_start(&thread, &holder)))
		return -1;
	sem_wait(&inversion.held);
	sem_post(&inversion.wanted);
	from_ns = clock_now_ns();
	pthread_mutex_lock(&inversion.lock);
	return dprintf(fifo, "late tid=%d from=%" PRId64 " to=%" PRId64 "\n", getpid(), from_ns,
		       clock_now_ns()) < 0 ?
		       -1 :
		       0;
}

static void adapt_to_hog(struct settings *settings)
{
	settings->trace = true;
}

static void adapt_to_burst(struct settings *settings)
{
	settings->priority = 40;
	settings->threshold_ns = 100 * MICROSECOND_NS;
}

static void adapt_to_inversion(struct settings *settings)
{
	settings->history_ns = SECOND_NS;
	settings->sampling.call_graph = CALL_GRAPH_FP;
}

static void adapt_to_overrun(struct settings *settings)
{
	static const char *const threads[] = { DRILL_HOG_NAME, NULL };

	settings->threads = threads;
}

const struct drill_stage *drill_stage_named(const char *name)
{
	static const struct drill_stage stages[] = {
		{ "hog", "loop",
		  .if_unseen =
			  "the kernel may let normal tasks in sooner than --threshold, so lower it",
		  .adapt = adapt_to_hog, .run = spin },
		{ "burst", "burst", 500 * MICROSECOND_NS, CAUSE_REALTIME,
		  .if_unseen =
			  "--priority must be lower than the burst's, and --period and --threshold "
			  "together shorter",
		  .adapt = adapt_to_burst, .run = burst },
		{ "inversion", "priority inversion", 20 * MILLISECOND_NS, CAUSE_INVERSION, true,
		  "it needs --history and its trace", adapt_to_inversion, invert },
		{ "overrun", "overrun of a cycle", 4 * OVERRUN_PERIOD_NS, CAUSE_OWN,
		  .if_unseen =
			  "--deadline and --threshold must be under 40ms, and --warm-up under 500ms",
		  .adapt = adapt_to_overrun, .run = overrun },
	};

	for (size_t i = 0; i < COUNT_OF(stages); i++)
		if (!strcmp(name, stages[i].name))
			return &stages[i];
	return NULL;
}

static int run(void *context)
{
	const struct drill_hog *hog = context;
	cpu_set_t only = cpus_only(hog->cpu);

	prctl(PR_SET_NAME, DRILL_HOG_NAME);
	if (sched_setaffinity(0, sizeof(only), &only) < 0 ||
	    priority_set_realtime(0, hog->priority) < 0 || hog->stage->run(hog) < 0) {
		log_error("cannot run a real-time %s on cpu %d: %s", hog->stage->what, hog->cpu,
			  strerror(errno));
		return 1;
	}
	if (hog->stage->length_ns)
		priority_set_normal(0, 0);
	return 0;
}

int drill_hog_start(struct drill_hog *hog, struct error *error)
{
	const struct child_plan plan = {
		.err.kind = CHILD_INHERIT, .close_others = true, .in_child = run, .context = hog
	};

	return child_start(&hog->child, &plan, error);
}
