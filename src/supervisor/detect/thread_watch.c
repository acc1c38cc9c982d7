#include "supervisor/detect/thread_watch.h"

#include <sys/prctl.h>

#include "perf/data/trace_tail.h"
#include "perf/tracing.h"
#include "supervisor/detect/watched_threads.h"
#include "sys/clock.h"
#include "trace/delays.h"
#include "ui/log.h"

#define PROCESS_NAME PACKAGE_NAME "-scan"
#define MISSES_QUEUED 2048

/* Threads and timers that are gone stay in the tables, which begin again at this size. */
#define MOST_REMEMBERED 100000

struct scanner {
	struct thread_watch_shared *shared;
	struct watched_threads threads;
	struct trace_tail tail;
	struct thread_states states;
	struct delays delays;
};

static void take_event(void *context, const struct trace_event *event)
{
	thread_states_add(&((struct scanner *)context)->states, event);
}

/* A thread that is seen to run may be a new one to watch. One that sleeps on changes nothing. */
static void take_interval(void *context, const struct thread_interval *interval, const char *name)
{
	struct scanner *scanner = context;

	if (interval->open && interval->state == THREAD_ASLEEP && !interval->boosts_owner &&
	    interval->start_ns < scanner->shared->read_ns)
		return;
	if (interval->state == THREAD_RUNNING)
		watched_threads_notice(&scanner->threads, interval->tid, name, interval->end_ns);
	delays_add(&scanner->delays, interval, name);
}

/* The trace names a thread only at a switch or a wake-up, and /proc only while it lives. */
static void take_delay(void *context, const struct delay *delay, const char *name)
{
	struct scanner *scanner = context;
	struct thread_miss miss = { .trigger = trigger_miss(SOURCE_THREAD, delay->cpu, delay->tid,
							    delay->start_ns, delay->end_ns) };

	if ((delay->start_ns < scanner->shared->trace_from_ns && !delay->continued) ||
	    (!watched_threads_match(&scanner->threads, delay->tid, name) &&
	     !watched_threads_has(&scanner->threads, delay->tid, delay->end_ns)))
		return;
	miss.trigger.ongoing = delay->ongoing;
	miss.trigger.continued = delay->continued;
	miss.trigger.doubtful = delay->doubtful;
	text_copy(text_of(watched_threads_cgroup(&scanner->threads, delay->tid)), miss.cgroup,
		  sizeof(miss.cgroup));
	while (!queue_push(&scanner->shared->misses, &miss))
		clock_sleep_until(clock_now_ns() + THREAD_WATCH_POLL_NS / 10);
}

static void scan(struct scanner *scanner)
{
	struct thread_watch_shared *shared = scanner->shared;

	trace_tail_read(&scanner->tail, shared->path);
	thread_states_visit_open(&scanner->states, scanner->tail.visited_ns);
	shared->read_ns = scanner->tail.visited_ns;
	shared->cpus = watched_threads_cpus(&scanner->threads, &scanner->states.traced);
	if (scanner->states.threads.count + scanner->states.timers.count < MOST_REMEMBERED)
		return;
	thread_states_free(&scanner->states);
	delays_free(&scanner->delays);
	watched_threads_search(&scanner->threads);
}

static int run_process(void *context)
{
	struct scanner *scanner = context;
	struct buffer formats = { 0 };

	prctl(PR_SET_NAME, PROCESS_NAME);
	tracing_formats(&formats);
	tracepoints_learn(&scanner->tail.tracepoints, buffer_text(&formats));
	buffer_free(&formats);
	for (;; clock_sleep_until(clock_now_ns() + THREAD_WATCH_POLL_NS / 2))
		scan(scanner);
	return 0;
}

static int check_ids(const char *const *patterns, struct error *error)
{
	cpu_set_t allowed;
	int tid;

	for (; *patterns; patterns++)
		if (text_to_int(text_of(*patterns), &tid) &&
		    (tid <= 0 || sched_getaffinity(tid, sizeof(allowed), &allowed) < 0))
			return error_set(
				error,
				"--thread: there is no thread %d; ps -eL lists them, and a name "
				"would outlast a restart",
				tid);
	return 0;
}

int thread_watch_start(struct thread_watch *watch, const struct settings *settings,
		       struct error *error)
{
	/* Static, since it is the new process's for good. */
	static struct scanner scanner;

	watch->shared = memory_share(1, sizeof(*watch->shared));
	queue_init_shared(&watch->shared->misses, MISSES_QUEUED, sizeof(struct thread_miss));
	scanner = (struct scanner){
		watch->shared,
		.threads.patterns = settings->threads,
		.tail = { take_event, .context = &scanner },
		.states = { settings->traced, take_interval, .context = &scanner },
		.delays = { settings->miss_threshold_ns, take_delay, .context = &scanner },
	};
	if (check_ids(settings->threads, error) < 0)
		return -1;
	if (!watched_threads_search(&scanner.threads))
		log_info("no thread has such a name yet; any that takes it will be watched");
	watch->shared->cpus = watched_threads_cpus(&scanner.threads, &settings->traced);
	return child_start(&watch->process,
			   &(struct child_plan){ .close_others = true,
						 .in_child = run_process,
						 .context = &scanner },
			   error);
}
