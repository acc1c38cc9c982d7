#include "supervisor/miss_intake.h"

#include <inttypes.h>
#include <stdio.h>

#include "supervisor/detect/inspector.h"
#include "ui/log.h"

#define QUIET_NS (10 * SECOND_NS)
#define LINES_LOGGED_AT_ONCE 10

/* A flood of made-up ids must not keep the loop in /proc. */
#define LOOKUPS_A_SESSION 32

int miss_intake_open(struct miss_intake *intake, struct error *error)
{
	const struct settings *settings = intake->settings;

	if (settings->priority &&
	    realtime_heartbeats_start(&intake->heartbeats, settings, intake->metrics, error) < 0)
		return -1;
	return settings->threads ? thread_watch_start(&intake->threads, settings, error) : 0;
}

static void count_unexplained(struct metrics *metrics, enum stall_source source, int cpu,
			      int64_t count)
{
	metrics->misses[source] += count;
	metrics->unprofiled_stalls += count;
	if (cpu >= 0)
		metrics_of_cpu(metrics, cpu)->stalls[CAUSE_UNKNOWN] += count;
}

/* Now, since the thread may be gone by the time that the session is written. */
static void look_up_subject(const struct session *session, struct incident *incident)
{
	struct suspect subject = { .pid = incident->stall.tid, .tid = incident->stall.tid };

	for (size_t i = 0; i < session->incident_count; i++) {
		if (session->incidents[i].subject.tid == subject.tid) {
			incident->subject = session->incidents[i].subject;
			return;
		}
	}
	if ((size_t)session->omitted_stalls + session->incident_count > LOOKUPS_A_SESSION)
		return;
	snapshot_look_up(&subject, 1);
	if (subject.tid)
		incident->subject = subject;
}

/* The job that is to have the miss; or NULL, with the reason in intake. */
static struct job *admit(struct miss_intake *intake, const struct stall *miss)
{
	struct stages *stages = intake->stages;
	int64_t now_ns = clock_now_ns();
	struct job *job = sessions_gathering_misses(&stages->sessions, now_ns);
	const struct backlog backlog = stages_backlog(stages);

	if (job)
		return job;
	intake->refusal = admission_refuse_session(&stages->admission, &backlog, now_ns);
	if (intake->refusal && !admission_allow_longest(&stages->admission, &backlog, miss, now_ns))
		return NULL;
	job = sessions_begin_misses(&stages->sessions, intake->present,
				    admission_linger_ns(&backlog), now_ns);
	if (intake->refusal)
		job_leave_unprofiled(job, intake->refusal);
	return job;
}

/* cgroup is the thread's, if the detector knows it; or empty. */
static void take_miss(struct miss_intake *intake, const struct trigger *trigger, const char *cgroup)
{
	const struct settings *settings = intake->settings;
	const struct stall miss = inspector_stall(trigger);
	bool certain = !trigger->doubtful && (!settings->expected || miss.source == SOURCE_LATE);
	struct stall omitted = { 0 };
	struct incident *incident;
	struct job *job;

	if (trigger->continued) {
		stages_follow_stall(intake->stages, &miss);
		return;
	}
	job = admit(intake, &miss);
	if (!job && certain) {
		count_unexplained(intake->metrics, miss.source, miss.cpu, 1);
		intake->unexplained.count++;
		intake->unexplained.longest_ns =
			MAX(intake->unexplained.longest_ns, stall_length_ns(&miss));
	}
	incident = job ? job_add_miss(job, &miss, &omitted) : NULL;
	if (omitted.source && certain)
		count_unexplained(intake->metrics, omitted.source, omitted.cpu, 1);
	if (!incident)
		return;
	incident->doubtful = !certain;
	job->window.from_ns =
		MIN(job->window.from_ns, MAX(miss.start_ns - settings->history_ns, 0));
	admission_note_miss(&intake->stages->admission, &miss, clock_now_ns());
	if (stall_has_subject(&miss) && job->session.incident_count == 1)
		held_files_add(&job->held, miss.tid);
	if (stall_has_subject(&miss))
		look_up_subject(&job->session, incident);
	else
		incident->subject = (struct suspect){ miss.tid, miss.tid, .policy = POLICY_FIFO,
						      .priority = settings->priority };
	if (*cgroup && !incident->subject.cgroup[0]) {
		incident->subject.tid = miss.tid;
		text_copy(text_of(cgroup), incident->subject.cgroup, CGROUP_BYTES);
	}
}

void miss_intake_refuse_line(struct miss_intake *intake, struct text line, const char *reason)
{
	intake->metrics->refused_lines++;
	if (!intake->lines_logged)
		intake->refused.quiet_until_ns = clock_now_ns() + QUIET_NS;
	if (intake->lines_logged < LINES_LOGGED_AT_ONCE) {
		intake->lines_logged++;
		log_warning("ignoring '%.*s': %s", TEXT_ARGS(line), reason);
	} else {
		intake->refused.count++;
	}
}

static const char *fault_of_line(const struct miss_intake *intake, const struct trigger *late)
{
	int64_t now_ns = clock_now_ns();

	if (!sessions_have_history(&intake->stages->sessions))
		return "there is no trace of the past to explain it; start poor-perf with --history";
	if (late->to_ns <= late->from_ns)
		return "its window is reversed or empty; from must be before to";
	if (late->to_ns > now_ns)
		return "its window ends in the future; give nanoseconds of CLOCK_MONOTONIC";
	if (late->from_ns < now_ns - intake->settings->history_ns - WINDOW_MARGIN_NS)
		return "its window is older than the history; write it sooner, or raise --history";
	if (late->from_ns < intake->began_ns)
		return "its window is older than the history, which has only just begun";
	return NULL;
}

void miss_intake_take_line(struct miss_intake *intake, const struct trigger *trigger)
{
	const char *fault = fault_of_line(intake, trigger);
	char line[96];

	if (!fault) {
		take_miss(intake, trigger, "");
		return;
	}
	snprintf(line, sizeof(line), "late tid=%d from=%" PRId64 " to=%" PRId64, trigger->tid,
		 trigger->from_ns, trigger->to_ns);
	miss_intake_refuse_line(intake, text_of(line), fault);
}

static void log_tallies(struct miss_intake *intake, int64_t now_ns)
{
	if (intake->unexplained.count && now_ns >= intake->unexplained.quiet_until_ns) {
		log_warning("%" PRId64
			    " more stalls, the longest %s, were counted and not explained: %s",
			    intake->unexplained.count,
			    clock_duration(intake->unexplained.longest_ns).string,
			    intake->refusal ?: "there was no room");
		intake->unexplained = (struct tally){ .quiet_until_ns = clock_now_ns() + QUIET_NS };
	}
	if (now_ns < intake->refused.quiet_until_ns)
		return;
	if (intake->refused.count)
		log_warning("ignored %" PRId64 " more late lines", intake->refused.count);
	intake->refused.count = intake->lines_logged = 0;
}

static void collect_beats(struct miss_intake *intake)
{
	struct trigger trigger;

	for (size_t i = 0; i < intake->heartbeats.count; i++) {
		int64_t dropped = realtime_heartbeats_take_dropped(&intake->heartbeats, i);

		count_unexplained(intake->metrics, SOURCE_REALTIME_HEARTBEAT,
				  intake->metrics->cpus[i].cpu, dropped);
		intake->unexplained.count += dropped;
		for (int64_t now_ns = clock_now_ns();
		     realtime_heartbeats_next(&intake->heartbeats, i, &trigger);) {
			take_miss(intake, &trigger, "");
			if (trigger.to_ns > now_ns)
				break;
		}
	}
}

static void collect_delays(struct miss_intake *intake)
{
	struct thread_watch_shared *shared = intake->threads.shared;
	struct thread_miss miss;
	int64_t from_ns;

	if (!shared)
		return;
	text_copy(text_of(sessions_flush_trace(&intake->stages->sessions, &from_ns)), shared->path,
		  sizeof(shared->path));
	shared->trace_from_ns = from_ns;
	for (size_t left = queue_length(&shared->misses); left; left--)
		if (queue_pop(&shared->misses, &miss))
			take_miss(intake, &miss.trigger, miss.cgroup);
}

static int check_process(struct child *process, const char *name, struct error *error)
{
	if (!process->pid || child_poll(process))
		return 0;
	return child_result(process, name, error) ?: error_set(error, "%s has ended", name);
}

/*
 * The reader of the trace must see perf's first file, which alone has a header as yet.
 * A perf that is slow to start has none so far, and the loop passes it on later.
 */
int miss_intake_begin(struct miss_intake *intake, struct error *error)
{
	intake->began_ns = clock_now_ns();
	realtime_heartbeats_release(&intake->heartbeats);
	while (intake->threads.shared && !intake->threads.shared->read_ns) {
		if (clock_now_ns() > intake->began_ns + PERF_TIMEOUT_NS)
			return error_set(error,
					 "--thread: cannot read the trace while perf writes it");
		collect_delays(intake);
		if (!intake->threads.shared->path[0])
			break;
		clock_sleep_until(clock_now_ns() + THREAD_WATCH_POLL_NS / 10);
	}
	return 0;
}

int miss_intake_poll(struct miss_intake *intake, struct wakeups *wakeups, struct error *error)
{
	int64_t now_ns = clock_now_ns();

	log_tallies(intake, now_ns);
	if (!intake->settings->streams_trace)
		return 0;
	if (now_ns >= intake->poll_ns) {
		intake->poll_ns = now_ns + THREAD_WATCH_POLL_NS;
		collect_beats(intake);
		collect_delays(intake);
	}
	wakeups_at(wakeups, intake->poll_ns);
	return check_process(&intake->heartbeats.process, "the heartbeats' process", error) ?:
		       check_process(&intake->threads.process, "the reader of the trace", error);
}

bool miss_intake_finish(struct miss_intake *intake, int64_t time_ns)
{
	bool caught_up = !intake->threads.shared || intake->threads.shared->read_ns >= time_ns;

	child_release(&intake->heartbeats.process);
	intake->heartbeats.process.pid = 0;
	collect_beats(intake);
	intake->heartbeats.count = 0;
	if (caught_up)
		collect_delays(intake);
	return caught_up;
}

void miss_intake_close(struct miss_intake *intake)
{
	child_release(&intake->heartbeats.process);
	child_release(&intake->threads.process);
	log_tallies(intake, NEVER_NS);
}
