#include "watch/session_loop.h"

#include <sys/eventfd.h>

#include "analysis/cause.h"
#include "sys/priority.h"
#include "sys/signals.h"
#include "ui/log.h"
#include "watch/service/async_io.h"
#include "watch/write/announce.h"

#define METRICS_INTERVAL_NS (15 * SECOND_NS)
#define NOTICES_PER_TURN 256

/* However many signals or children call for it, the loop leaves its CPU to others in between. */
#define TURNS_IN_A_BURST 100
#define BURST_NS (20 * MILLISECOND_NS)

static struct backlog count_backlog(const struct session_loop *loop)
{
	struct backlog backlog = { 0 };

	sessions_count(&loop->sessions, &backlog);
	job_queue_count(&loop->jobs, &backlog);
	return backlog;
}

/* Moves our children off the starved CPUs, and off those that have just had a trigger. */
static void place_children(struct session_loop *loop, const cpu_set_t *triggered)
{
	struct placement *placement = &loop->placement;
	cpu_set_t starved;

	CPU_OR(&starved, &loop->stalls.starved, triggered);
	if (CPU_EQUAL(&starved, &placement->starved) &&
	    CPU_EQUAL(&loop->stalls.taken, &placement->taken))
		return;
	placement->starved = starved;
	placement->taken = loop->stalls.taken;
	sessions_place(&loop->sessions, false);
	job_queue_place(&loop->jobs);
}

/* Takes the incident over. Returns whether it will be in the output. */
static bool file_incident(struct session_loop *loop, struct incident *incident)
{
	const struct backlog backlog = count_backlog(loop);
	const char *reason = NULL;

	/* One that is judged already was our own delay, and needs no profile. */
	if (!incident->judged) {
		if (sessions_join(&loop->sessions, incident))
			return true;
		reason = admission_refuse_session(&loop->admission, &backlog, clock_now_ns());
		if (!reason) {
			sessions_begin(&loop->sessions, incident, admission_linger_ns(&backlog));
			return true;
		}
		loop->metrics.unprofiled_stalls++;
	}
	if (admission_allow_note(&loop->admission, &backlog, clock_now_ns())) {
		sessions_note(&loop->sessions, incident, reason);
		return true;
	}
	if (!incident->judged)
		cause_decide(incident, &(struct sample_counts){ 0 });
	announce_verdict(incident, reason);
	metrics_of_cpu(&loop->metrics, incident->stall.cpu)->stalls[incident->verdict.cause]++;
	incident_free(incident);
	return false;
}

static void note_lateness(struct session_loop *loop, const struct stall *stall)
{
	if (!loop->unscreened_ns && stall->end_ns > loop->screened_ns)
		loop->unscreened_ns = MAX(stall->start_ns, loop->screened_ns);
}

/* Beside an expected load a late heartbeat is usual, and only the trace can tell if it is a stall.
 */
static void take_doubtful_trigger(struct session_loop *loop, const struct trigger *trigger)
{
	const struct stall stall = inspector_stall(trigger);
	struct incident incident;

	incident_init(&incident, &stall);
	stalls_begin(&loop->stalls, &incident, false);
	stalls_leave_out(&loop->stalls, trigger->cpu);
	note_lateness(loop, &stall);
}

static void screen(struct session_loop *loop)
{
	const struct backlog backlog = count_backlog(loop);

	if (!admission_allow_screening(&loop->admission, &backlog))
		return;
	loop->screened_ns =
		sessions_begin_screening(&loop->sessions, &loop->present, loop->unscreened_ns);
	loop->unscreened_ns = 0;
}

/* A job that screens is charged to the budgets only if it turns out to have a stall. */
static struct job *admit_screened(struct session_loop *loop, struct job *jobs)
{
	for (; loop->jobs.found_sessions; loop->jobs.found_sessions--) {
		admission_refuse_session(&loop->admission, &(struct backlog){ 0 }, clock_now_ns());
		loop->last_found_ns = clock_now_ns();
	}
	for (struct job *job = jobs; job; job = job->next) {
		struct admission trial = loop->admission;

		trial.stopping = false;
		if (job->screen_from_ns)
			job->refusal = admission_refuse_session(
				&trial, &(struct backlog){ .last_end_ns = loop->last_found_ns },
				clock_now_ns());
	}
	return jobs;
}

static void take_trigger(struct session_loop *loop, const struct trigger *trigger, bool absent)
{
	bool may_be_ours = false;
	struct incident incident;

	if (trigger->kind == TRIGGER_REQUEST) {
		loop->requested = true;
		return;
	}
	if (loop->settings->expected && !absent) {
		take_doubtful_trigger(loop, trigger);
		return;
	}
	incident = absent ? inspector_own_delay(trigger) :
			    inspector_incident(&loop->inspector, trigger, &may_be_ours);
	stalls_begin(&loop->stalls, &incident, may_be_ours);
	if (!file_incident(loop, &incident))
		stalls_leave_out(&loop->stalls, trigger->cpu);
}

/* A stall that has been written while it went on gets its end as a job of its own. */
static void follow_stall(struct session_loop *loop, const struct notice *notice)
{
	const struct stall *stall = stalls_follow(&loop->stalls, notice);
	struct job *job;

	if (loop->settings->expected && notice->stall.ongoing)
		note_lateness(loop, &notice->stall);
	if (!stall || sessions_follow_stall(&loop->sessions, stall) ||
	    job_queue_follow_stall(&loop->jobs, stall) || stall->ongoing)
		return;
	job = job_new(&loop->sessions.workspace, SESSION_NONE);
	job->ended_stall = *stall;
	job_queue_add(&loop->jobs, job);
}

static void note_cpu_gone(struct session_loop *loop, int cpu)
{
	struct error ignored;
	cpu_set_t online;

	CPU_CLR((size_t)cpu, &loop->present);
	log_warning("cpu %d %s; it will be watched when it returns", cpu,
		    cpus_online(&online, &ignored) == 0 && cpus_has(&online, cpu) ?
			    "is no longer in our cpuset" :
			    "has gone offline");
}

/* The first time, what was recorded is written. The second time, it is only kept. */
static void stop(struct session_loop *loop)
{
	if (loop->admission.stopping)
		job_queue_abandon(&loop->jobs);
	else
		loop->sessions.stopped_ns = clock_now_ns();
	loop->admission.stopping = true;
	job_queue_limit_patience(&loop->jobs, PATIENCE_NONE);
	systemd_tell(&loop->systemd, "STOPPING=1");
}

static void take_notice(struct session_loop *loop, const struct notice *notice, bool absent)
{
	switch (notice->kind) {
	case NOTICE_TRIGGER:
		take_trigger(loop, &notice->trigger, absent);
		break;
	case NOTICE_STALL:
		follow_stall(loop, notice);
		break;
	case NOTICE_CPU_GONE:
		note_cpu_gone(loop, notice->cpu);
		break;
	case NOTICE_CPU_BACK:
		cpus_add(&loop->present, notice->cpu);
		log_info("cpu %d is back, and watched again", notice->cpu);
		sessions_place(&loop->sessions, true);
		break;
	}
}

/* The triggers among them share one pass over /proc. */
static void take_notices(struct session_loop *loop, const struct notice *notices, size_t count)
{
	const cpu_set_t stalled_before = loop->stalls.starved;
	bool absent[NOTICES_PER_TURN] = { false };
	cpu_set_t triggered = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (notices[i].kind != NOTICE_TRIGGER)
			continue;
		absent[i] = inspector_was_absent(&loop->inspector, &notices[i]);
		if (!absent[i])
			cpus_add(&triggered, notices[i].trigger.cpu);
	}
	if (CPU_COUNT(&triggered) && !loop->settings->expected) {
		place_children(loop, &triggered);
		sessions_alert(&loop->sessions);
		inspector_search(&loop->inspector, &triggered, loop->jobs.worker.pid);
	}
	for (size_t i = 0; i < count; i++)
		take_notice(loop, &notices[i], absent[i]);
	if (!CPU_EQUAL(&stalled_before, &loop->stalls.starved))
		async_io_write_metrics();
}

static void take_signals(struct session_loop *loop)
{
	for (int taken = 0, number; taken < NSIG && (number = signals_next(loop->signal_fd));
	     taken++) {
		if (number == SIGUSR1) {
			const struct trigger trigger = trigger_request(clock_now_ns());

			take_trigger(loop, &trigger, false);
		} else if (number == SIGUSR2) {
			async_io_print_lateness();
			async_io_write_metrics();
		} else if (number == SIGCONT) {
			loop->inspector.absence.continued_ns = clock_now_ns();
		} else if (number != SIGCHLD) {
			stop(loop);
		}
	}
}

static void poll_detectors(struct session_loop *loop, struct wakeups *wakeups)
{
	bool signalled = wakeups_fired(wakeups, loop->signal_fd);
	bool written = wakeups_fired(wakeups, loop->fifo.fd);
	struct notice notices[NOTICES_PER_TURN];
	struct trigger trigger;
	int64_t reading_ns;
	size_t count = 0;

	if (wakeups_fired(wakeups, loop->link->wake_fd))
		eventfd_read(loop->link->wake_fd, &(eventfd_t){ 0 });
	while (count < NOTICES_PER_TURN && queue_pop(&loop->link->notices, &notices[count]))
		count++;

	/* A SIGCONT explains the triggers that follow it, so it must not be missed. */
	if (signalled || count)
		take_signals(loop);
	take_notices(loop, notices, count);

	wakeups_clear(wakeups);
	wakeups_on(wakeups, loop->signal_fd);
	wakeups_on(wakeups, loop->link->wake_fd);
	wakeups_at(wakeups, count == NOTICES_PER_TURN ? 0 : NEVER_NS);
	if (fifo_poll(&loop->fifo, written, &trigger, wakeups))
		take_trigger(loop, &trigger, false);
	if (loop->settings->oneshot)
		return;
	place_children(loop, &(cpu_set_t){ 0 });
	stalls_poll(&loop->stalls, wakeups);

	/* Together with the real-time loop, since most of an idle wake-up's cost is cold caches. */
	reading_ns = cpustat_poll(&loop->inspector.cpustat);
	wakeups_at(wakeups, MAX(reading_ns, loop->link->realtime_due_ns));
}

static void answer_request(struct session_loop *loop, struct wakeups *wakeups)
{
	const struct backlog backlog = count_backlog(loop);
	int64_t cooled_ns = admission_cooled_ns(&loop->admission, &backlog);
	int64_t now_ns = clock_now_ns();
	enum request_answer answer = admission_answer_request(&loop->admission, &backlog, now_ns);

	if (answer == REQUEST_MUST_WAIT) {
		wakeups_at(wakeups, now_ns < cooled_ns ? cooled_ns : NEVER_NS);
		return;
	}
	if (answer == REQUEST_ADMITTED) {
		sessions_begin_requested(&loop->sessions, &loop->present);
		wakeups_at(wakeups, 0);
	} else if (!loop->request_refused) {
		log_warning("ignoring requests for a session: beyond --max-sessions");
	}
	loop->request_refused = answer == REQUEST_REFUSED;
	loop->requested = false;
}

static void refresh_metrics(struct session_loop *loop, struct wakeups *wakeups)
{
	if (clock_now_ns() >= loop->metrics_ns) {
		async_io_write_metrics();
		loop->metrics_ns = clock_now_ns() + METRICS_INTERVAL_NS;
	}
	wakeups_at(wakeups, loop->metrics_ns);
}

/* Returns whether there is more to do. */
static bool take_turn(struct session_loop *loop, struct wakeups *wakeups)
{
	poll_detectors(loop, wakeups);
	if (loop->unscreened_ns)
		screen(loop);
	job_queue_add(&loop->jobs, admit_screened(loop, sessions_poll(&loop->sessions, wakeups)));
	if (admission_is_closed(&loop->admission))
		job_queue_limit_patience(&loop->jobs, PATIENCE_NO_RETRIES);
	if (!job_queue_poll(&loop->jobs, wakeups) && !loop->admission.stopping) {
		stop(loop);
		wakeups_at(wakeups, 0);
	}
	if (loop->jobs.found_sessions)
		wakeups_at(wakeups, 0);
	if (loop->requested && CPU_COUNT(&loop->present))
		answer_request(loop, wakeups);

	if (loop->settings->oneshot)
		sessions_show_progress(&loop->sessions, wakeups);
	systemd_poll(&loop->systemd, wakeups);
	refresh_metrics(loop, wakeups);
	return !admission_is_closed(&loop->admission) || count_backlog(loop).jobs;
}

/* If the real-time loop has raised us, that lasts as long as a stall does. */
static void sleep_until_woken(struct session_loop *loop, struct wakeups *wakeups)
{
	int priority = placement_loop_priority(&loop->placement);
	int own = priority_own();

	loop->link->due_ns = MAX(wakeups->deadline_ns, clock_now_ns());
	loop->link->asleep = true;
	if (own < priority || (own > priority && !CPU_COUNT(&loop->stalls.starved)))
		priority_set_realtime(0, priority);
	wakeups_wait(wakeups);
	loop->link->asleep = false;
	loop->link->due_ns = clock_now_ns();
}

void session_loop_run(struct session_loop *loop)
{
	int64_t burst_end_ns = 0;
	struct wakeups wakeups;

	wakeups_clear(&wakeups);
	for (unsigned turn = 1; take_turn(loop, &wakeups); turn++) {
		if (turn % TURNS_IN_A_BURST == 0) {
			clock_sleep_until(burst_end_ns);
			burst_end_ns = clock_now_ns() + BURST_NS;
		}
		sleep_until_woken(loop, &wakeups);
	}
}
