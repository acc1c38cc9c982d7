#include "supervisor/session_loop.h"

#include <sys/eventfd.h>

#include "supervisor/jobs/estimate.h"
#include "supervisor/jobs/stall_counts.h"
#include "supervisor/readiness.h"
#include "supervisor/service/async_io.h"
#include "sys/priority.h"
#include "sys/signals.h"
#include "ui/log.h"

#define METRICS_INTERVAL_NS (15 * SECOND_NS)
#define CPUS_INTERVAL_NS SECOND_NS
#define NOTICES_PER_TURN 256

/* However many signals or children call for it, the loop leaves its CPU to others in between. */
#define TURNS_IN_A_BURST 100
#define BURST_NS (20 * MILLISECOND_NS)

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
	sessions_place(&loop->stages.sessions, false);
	job_queue_place(&loop->stages.jobs);
}

/* Takes the incident over. Returns whether it will be in the output. */
static bool file_incident(struct session_loop *loop, struct incident *incident)
{
	const struct backlog backlog = stages_backlog(&loop->stages);
	int64_t now_ns = clock_now_ns();
	const char *reason = NULL;

	/* One that is judged already was our own delay, and needs no profile. */
	if (!incident->judged) {
		if (sessions_join(&loop->stages.sessions, incident, now_ns))
			return true;
		reason = admission_refuse_session(&loop->stages.admission, &backlog, now_ns);
		if (!reason) {
			sessions_begin(&loop->stages.sessions, incident,
				       admission_linger_ns(&backlog), now_ns);
			return true;
		}
		loop->metrics.unprofiled_stalls++;
	}
	if (admission_allow_note(&loop->stages.admission, &backlog, now_ns)) {
		sessions_note(&loop->stages.sessions, incident, reason, now_ns);
		return true;
	}
	stall_counts_add(&loop->metrics, &incident->stall,
			 estimate_log(incident, "not profiled", reason));
	if (incident->verdict.cause != CAUSE_SELF)
		stages_note_blind(&loop->stages, BLIND_BUDGET, incident->stall.start_ns,
				  incident->stall.end_ns);
	incident_free(incident);
	return false;
}

static void note_lateness(struct session_loop *loop, const struct stall *stall)
{
	if (!loop->unscreened_ns && stall->end_ns > loop->screened_ns)
		loop->unscreened_ns = MAX(stall->start_ns, loop->screened_ns);
}

/*
 * Beside an expected load a late heartbeat is usual, and only the trace can tell if it is a stall.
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
	const struct backlog backlog = stages_backlog(&loop->stages);
	int64_t oldest_ns = clock_now_ns() - recorder_reach_ns(loop->settings) - WINDOW_MARGIN_NS;
	cpu_set_t cpus;

	stages_note_blind(&loop->stages, BLIND_BUDGET, loop->unscreened_ns, oldest_ns);
	loop->unscreened_ns = MAX(loop->unscreened_ns, oldest_ns);
	if (!admission_allow_screening(&loop->stages.admission, &backlog))
		return;
	CPU_AND(&cpus, &loop->present, &loop->settings->cpus);
	loop->screened_ns = sessions_begin_screening(&loop->stages.sessions, &cpus,
						     loop->unscreened_ns, clock_now_ns());
	loop->unscreened_ns = 0;
}

/* A job that screens is charged to the budgets only if it turns out to have a stall. */
static struct job *admit_screened(struct session_loop *loop, struct job *jobs)
{
	for (; loop->stages.jobs.found_sessions; loop->stages.jobs.found_sessions--) {
		admission_refuse_session(&loop->stages.admission, &(struct backlog){ 0 },
					 clock_now_ns());
		loop->last_found_ns = clock_now_ns();
	}
	for (struct job *job = jobs; job; job = job->next) {
		struct admission trial = loop->stages.admission;
		const char *refusal;

		if (job->window.kind != WINDOW_SCREENING)
			continue;
		trial.stopping = false;
		refusal = admission_refuse_session(
			&trial, &(struct backlog){ .last_end_ns = loop->last_found_ns },
			clock_now_ns());
		if (refusal)
			job_leave_unprofiled(job, refusal);
	}
	return jobs;
}

static void take_trigger(struct session_loop *loop, const struct trigger *trigger, bool absent)
{
	bool may_be_ours = false;
	struct incident incident;

	if (trigger->kind == TRIGGER_REQUEST) {
		loop->request = loop->request ?: WINDOW_STALLS;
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

static void follow_stall(struct session_loop *loop, const struct notice *notice)
{
	const struct stall *stall = stalls_follow(&loop->stalls, notice);

	if (loop->settings->expected && notice->stall.ongoing)
		note_lateness(loop, &notice->stall);
	if (stall)
		stages_follow_stall(&loop->stages, stall);
}

/* A write that names no miss asks what the worst one was. */
static void take_line(void *context, const struct trigger *trigger)
{
	struct session_loop *loop = context;

	if (trigger->kind == TRIGGER_MISS)
		miss_intake_take_line(&loop->misses, trigger);
	if (trigger->kind == TRIGGER_MISS && sessions_have_history(&loop->stages.sessions))
		return;
	loop->request = WINDOW_LONGEST;
}

static void refuse_line(void *context, struct text line, const char *reason)
{
	miss_intake_refuse_line(&((struct session_loop *)context)->misses, line, reason);
}

static void note_cpu_back(struct session_loop *loop, int cpu)
{
	cpus_add(&loop->present, cpu);
	log_info("cpu %d is back, and watched again", cpu);
	sessions_place(&loop->stages.sessions, true);
	if (loop->settings->threads)
		stages_note_blind(&loop->stages, BLIND_PERF, clock_now_ns() - CPUS_INTERVAL_NS,
				  clock_now_ns());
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
	if (loop->stages.admission.stopping)
		job_queue_abandon(&loop->stages.jobs);
	else
		loop->stages.sessions.stopped_ns = clock_now_ns();
	loop->stages.admission.stopping = true;
	job_queue_limit_patience(&loop->stages.jobs, PATIENCE_NONE, clock_now_ns());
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
		if (cpus_has(&loop->present, notice->cpu))
			note_cpu_gone(loop, notice->cpu);
		break;
	case NOTICE_CPU_BACK:
		note_cpu_back(loop, notice->cpu);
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
		sessions_alert(&loop->stages.sessions);
		inspector_search(&loop->inspector, &triggered, loop->stages.jobs.worker.child.pid);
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
			stages_write_cycles(&loop->stages, true);
			stages_write_watched(&loop->stages, loop->stop_ns ?: clock_now_ns(), false);
			async_io_write_metrics();
		} else if (number == SIGCONT) {
			loop->inspector.absence.continued_ns = clock_now_ns();
		} else if (number != SIGCHLD &&
			   (loop->stop_ns || loop->stages.admission.stopping)) {
			stop(loop);
		} else if (number != SIGCHLD) {
			loop->stop_ns = clock_now_ns();
		}
	}
}

/* Where no normal heartbeat tells of a CPU that comes or goes. */
static void follow_cpus(struct session_loop *loop)
{
	const struct settings *settings = loop->settings;
	cpu_set_t online, unwatched = cpus_without(&settings->traced, &settings->cpus);
	struct error ignored;

	if (cpus_online(&online, &ignored) < 0)
		return;
	FOR_EACH_CPU (cpu, settings->priority ? &settings->traced : &unwatched)
		if (cpus_has(&online, cpu) != cpus_has(&loop->present, cpu))
			(cpus_has(&online, cpu) ? note_cpu_back : note_cpu_gone)(loop, cpu);
}

/* Keeps us and our children off the CPUs of the watched threads. */
static void follow_threads(struct session_loop *loop)
{
	if (!placement_follow(&loop->placement, &loop->settings->cpus, &loop->misses.places))
		return;
	placement_move_threads(&loop->placement);
	sessions_place(&loop->stages.sessions, false);
	job_queue_place(&loop->stages.jobs);
}

static void poll_misses(struct session_loop *loop, struct wakeups *wakeups)
{
	bool stopping = loop->stages.admission.stopping;
	int jobs = stages_backlog(&loop->stages).jobs;
	struct error error;

	if (!stopping && miss_intake_poll(&loop->misses, wakeups, &error) < 0) {
		log_error("%s; stopping", error.message);
		loop->failed = true;
		stop(loop);
	}
	if (loop->settings->threads)
		follow_threads(loop);
	if (loop->settings->detects_misses && clock_now_ns() >= loop->cpus_ns) {
		loop->cpus_ns = clock_now_ns() + CPUS_INTERVAL_NS;
		follow_cpus(loop);
	}
	if (!loop->is_ready && !loop->settings->oneshot && miss_intake_sees(&loop->misses)) {
		loop->is_ready = true;
		readiness_announce(&loop->stages.sessions, &loop->fifo, &loop->systemd);
	}
	if (loop->stop_ns && !loop->stages.admission.stopping) {
		fifo_read(&loop->fifo);
		if (miss_intake_finish(&loop->misses, loop->stop_ns, wakeups))
			stop(loop);
	}

	/* This comes after the sessions' turn, in which the scanner's reports arrive. */
	if (stopping != loop->stages.admission.stopping ||
	    jobs != stages_backlog(&loop->stages).jobs)
		wakeups_at(wakeups, 0);
}

static void poll_detectors(struct session_loop *loop, struct wakeups *wakeups)
{
	bool signalled = wakeups_fired(wakeups, loop->signal_fd);
	bool written = wakeups_fired(wakeups, loop->fifo.fd);
	struct notice notices[NOTICES_PER_TURN];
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
	fifo_poll(&loop->fifo, written, wakeups);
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
	const struct backlog backlog = stages_backlog(&loop->stages);
	int64_t cooled_ns = admission_cooled_ns(&loop->stages.admission, &backlog);
	int64_t now_ns = clock_now_ns();
	enum request_answer answer =
		admission_answer_request(&loop->stages.admission, &backlog, now_ns);

	if (answer == REQUEST_MUST_WAIT) {
		wakeups_at(wakeups, now_ns < cooled_ns ? cooled_ns : NEVER_NS);
		return;
	}
	if (answer == REQUEST_ADMITTED) {
		sessions_begin_requested(&loop->stages.sessions, &loop->present, loop->request,
					 now_ns);
		wakeups_at(wakeups, 0);
	} else if (!loop->request_refused) {
		log_warning("ignoring requests for a session: beyond --max-sessions");
	}
	loop->request_refused = answer == REQUEST_REFUSED;
	loop->request = WINDOW_NONE;
}

static void refresh_metrics(struct session_loop *loop, struct wakeups *wakeups)
{
	if (clock_now_ns() >= loop->metrics_ns) {
		async_io_write_metrics();
		loop->metrics_ns = clock_now_ns() + METRICS_INTERVAL_NS;
	}
	wakeups_at(wakeups, loop->metrics_ns);
}

static bool has_more_to_do(const struct session_loop *loop)
{
	return !admission_is_closed(&loop->stages.admission) || loop->stages.sessions.open ||
	       !job_queue_is_idle(&loop->stages.jobs);
}

/* Each hour, and as the last job. A summary that is made from a copy has them in its own words. */
static void write_figures(struct session_loop *loop, struct wakeups *wakeups)
{
	bool is_last = !has_more_to_do(loop);
	int64_t now_ns = clock_now_ns();

	if (!loop->cycles_ns && !loop->settings->oneshot)
		loop->stages.watched_ns = now_ns;
	loop->cycles_ns = loop->cycles_ns ?: now_ns;
	if (loop->cycles_ns == NEVER_NS || (!is_last && now_ns < loop->cycles_ns + HOUR_NS))
		return;
	stages_write_cycles(&loop->stages, is_last && !loop->settings->copy);
	stages_write_watched(&loop->stages, loop->stop_ns ?: now_ns, is_last);
	loop->cycles_ns = is_last ? NEVER_NS : now_ns;
	wakeups_at(wakeups, 0);
}

/* Returns whether there is more to do. */
static bool take_turn(struct session_loop *loop, struct wakeups *wakeups)
{
	struct job *recorded;

	poll_detectors(loop, wakeups);
	if (loop->unscreened_ns)
		screen(loop);
	recorded = sessions_poll(&loop->stages.sessions, clock_now_ns(), wakeups);
	job_queue_add(&loop->stages.jobs, admit_screened(loop, recorded), clock_now_ns());
	poll_misses(loop, wakeups);
	sessions_discard(&loop->stages.sessions, loop->stages.jobs.jobs, clock_now_ns());
	stages_write_blind(&loop->stages, wakeups);
	if (admission_is_closed(&loop->stages.admission))
		job_queue_limit_patience(&loop->stages.jobs, PATIENCE_NO_RETRIES, clock_now_ns());
	if (!job_queue_poll(&loop->stages.jobs, clock_now_ns(), wakeups) &&
	    !loop->stages.admission.stopping) {
		stop(loop);
		wakeups_at(wakeups, 0);
	}
	if (loop->stages.jobs.found_sessions)
		wakeups_at(wakeups, 0);
	for (; loop->stages.jobs.empty_sessions; loop->stages.jobs.empty_sessions--)
		admission_refund_session(&loop->stages.admission, clock_now_ns());
	if (loop->request && CPU_COUNT(&loop->present))
		answer_request(loop, wakeups);

	if (loop->settings->oneshot)
		sessions_show_progress(&loop->stages.sessions, clock_now_ns(), wakeups);
	systemd_poll(&loop->systemd, wakeups);
	refresh_metrics(loop, wakeups);
	write_figures(loop, wakeups);
	return has_more_to_do(loop);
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

	loop->fifo.lines = (struct control_lines){ take_line, refuse_line, .context = loop };
	wakeups_clear(&wakeups);
	for (unsigned turn = 1; take_turn(loop, &wakeups); turn++) {
		if (turn % TURNS_IN_A_BURST == 0) {
			clock_sleep_until(burst_end_ns);
			burst_end_ns = clock_now_ns() + BURST_NS;
		}
		sleep_until_woken(loop, &wakeups);
	}
}
