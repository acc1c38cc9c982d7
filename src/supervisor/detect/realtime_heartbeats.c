#include "supervisor/detect/realtime_heartbeats.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "supervisor/detect/heartbeat.h"
#include "trace/delays.h"
#include "ui/log.h"

#define PROCESS_NAME PACKAGE_NAME "-beat"
#define LATE_BEATS_QUEUED 4096
#define START_POLL_NS (5 * MILLISECOND_NS)

#define SECOND_STACK_AFTER_NS (60 * MICROSECOND_NS)

struct realtime_heartbeat {
	const struct beating *beating;
	struct cpu_metrics *metrics;
	struct queue late_beats; /* each is pushed before due_ns moves on */
	_Atomic int64_t dropped;
	_Atomic int64_t due_ns;
	_Atomic int tid;

	/* The session loop's: when the latest beats were due that it has heard of. */
	int64_t ran_due_ns;
	int64_t ongoing_due_ns;
};

struct beating {
	const struct settings *settings;
	size_t count;
	_Atomic bool started;
	_Atomic bool released;
	bool locked;
	struct error error;
	struct realtime_heartbeat heartbeats[];
};

/* Of the beats that the queue has no room for, the worst is held until it has. */
static void report(struct realtime_heartbeat *heartbeat, struct beat *held, struct beat late)
{
	if (held->ran)
		heartbeat->dropped++;
	if (!held->ran || late.seen_ns - late.due_ns > held->seen_ns - held->due_ns)
		*held = late;
}

/*
 * A beat's own interrupt takes a stack of the culprit, which may then only just have woken. This
 * timer takes another, and fires only if the beat is too late to put it off.
 */
static void ask_for_second_stack(int timer, int64_t due_ns, int64_t threshold_ns)
{
	const struct itimerspec when = {
		.it_value = clock_timespec(due_ns + MAX(threshold_ns, SECOND_STACK_AFTER_NS))
	};

	timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

static void *keep_beating(void *context)
{
	struct realtime_heartbeat *heartbeat = context;
	const struct settings *settings = heartbeat->beating->settings;
	int64_t period_ns = settings->period_ns;
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	struct beat held = { 0 };

	heartbeat->tid = (int)syscall(SYS_gettid);
	while (!heartbeat->beating->released)
		clock_sleep_until(clock_now_ns() + START_POLL_NS);
	heartbeat->due_ns = clock_now_ns() + period_ns;
	for (;;) {
		int64_t due_ns = heartbeat->due_ns, ran_ns;

		ask_for_second_stack(timer, due_ns, settings->miss_threshold_ns);
		clock_sleep_until(due_ns);
		ran_ns = clock_now_ns();
		if (sched_getcpu() != heartbeat->metrics->cpu) {
			heartbeat_return_to_cpu(heartbeat->metrics->cpu, &heartbeat->due_ns);
			continue;
		}
		histogram_add(&heartbeat->metrics->lateness, ran_ns - due_ns);
		if (ran_ns - due_ns > settings->miss_threshold_ns)
			report(heartbeat, &held, (struct beat){ due_ns, ran_ns, true });
		if (held.ran && queue_push(&heartbeat->late_beats, &held))
			held.ran = false;

		/* As cyclictest does, it keeps to its grid, and leaves out the beats that it
		 * missed. */
		heartbeat->due_ns = due_ns + ((ran_ns - due_ns) / period_ns + 1) * period_ns;
	}
	return NULL;
}

static int run_process(void *context)
{
	struct beating *beating = context;

	prctl(PR_SET_NAME, PROCESS_NAME);
	for (size_t i = 0; i < beating->count; i++)
		if (heartbeat_start_thread(beating->heartbeats[i].metrics->cpu,
					   beating->settings->priority, keep_beating,
					   &beating->heartbeats[i], &beating->error) < 0)
			return 1;
	beating->locked = mlockall(MCL_CURRENT) == 0;
	beating->started = true;
	for (;;)
		pause();
}

int realtime_heartbeats_start(struct realtime_heartbeats *heartbeats,
			      const struct settings *settings, struct metrics *metrics,
			      struct error *error)
{
	size_t count = metrics->heartbeat_count;
	struct beating *beating =
		memory_share(1, sizeof(*beating) + count * sizeof(*beating->heartbeats));
	const struct child_plan plan = { .close_others = true,
					 .in_child = run_process,
					 .context = beating };

	beating->settings = settings;
	beating->count = count;
	for (size_t i = 0; i < count; i++) {
		struct realtime_heartbeat *heartbeat = &beating->heartbeats[i];

		*heartbeat = (struct realtime_heartbeat){ beating, &metrics->cpus[i],
							  .due_ns = NEVER_NS };
		queue_init_shared(&heartbeat->late_beats, LATE_BEATS_QUEUED, sizeof(struct beat));
		histogram_add_microseconds(&metrics->cpus[i].lateness);
	}
	*heartbeats = (struct realtime_heartbeats){ .shared = beating, .count = count };
	if (child_start(&heartbeats->process, &plan, error) < 0)
		return -1;
	while (!beating->started)
		if (child_wait(&heartbeats->process, clock_now_ns() + START_POLL_NS))
			return error_set(error, "%s",
					 *beating->error.message ? beating->error.message :
								   "the heartbeats' process died");
	if (!beating->locked)
		log_warning("cannot lock the heartbeats' memory, so paging may delay them; grant "
			    "CAP_IPC_LOCK");
	return 0;
}

void realtime_heartbeats_release(const struct realtime_heartbeats *heartbeats)
{
	if (heartbeats->shared)
		heartbeats->shared->released = true;
}

bool realtime_heartbeats_next(const struct realtime_heartbeats *heartbeats, size_t index,
			      struct trigger *trigger)
{
	struct realtime_heartbeat *heartbeat = &heartbeats->shared->heartbeats[index];
	int64_t threshold_ns = heartbeats->shared->settings->miss_threshold_ns;
	int64_t now_ns = clock_now_ns();
	struct beat beat = { heartbeat->due_ns, now_ns, false };

	if (!queue_pop(&heartbeat->late_beats, &beat) &&
	    (now_ns - beat.due_ns <= MAX(ONGOING_NS, threshold_ns) ||
	     beat.due_ns <= MAX(heartbeat->ran_due_ns, heartbeat->ongoing_due_ns)))
		return false;
	*trigger = trigger_miss(SOURCE_REALTIME_HEARTBEAT, heartbeat->metrics->cpu, heartbeat->tid,
				beat.due_ns, beat.seen_ns);
	trigger->ongoing = !beat.ran;
	trigger->continued = beat.due_ns == heartbeat->ongoing_due_ns;
	*(beat.ran ? &heartbeat->ran_due_ns : &heartbeat->ongoing_due_ns) = beat.due_ns;
	return true;
}

int64_t realtime_heartbeats_take_dropped(const struct realtime_heartbeats *heartbeats, size_t index)
{
	return atomic_exchange(&heartbeats->shared->heartbeats[index].dropped, 0);
}
