#include "supervisor/miss_intake.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "supervisor/detect/inspector.h"
#include "supervisor/jobs/stall_counts.h"
#include "ui/log.h"

#define QUIET_NS (10 * SECOND_NS)
#define LINES_LOGGED_AT_ONCE 10
#define BEATS_POLL_NS (100 * MILLISECOND_NS)

/* At a stop, the misses that have already happened are waited for. */
#define LAST_MISSES_NS SECOND_NS

/* A late line that is older still may have any time in it. */
#define OLDEST_LINE_NS HOUR_NS

/* A flood of made-up ids must not keep the loop in /proc. */
#define LOOKUPS_A_SESSION 32

/* Before any perf starts, so that none starts on their CPUs. */
static int find_threads(struct miss_intake *intake, struct error *error)
{
	struct watched_threads threads = { .patterns = intake->settings->threads };

	if (watched_threads_check_ids(threads.patterns, error) < 0)
		return -1;
	intake->metrics->cycles_fd = memfd_create("cycles", MFD_CLOEXEC);
	if (intake->metrics->cycles_fd < 0)
		return error_errno(error, "cannot make a file in memory for the cycles");
	if (!watched_threads_search(&threads) && !intake->settings->rules.is_command)
		log_info("no thread has such a name yet; any that takes it will be watched");
	intake->places = watched_threads_places(&threads, &intake->settings->traced);
	watched_threads_free(&threads);
	return 0;
}

int miss_intake_open(struct miss_intake *intake, struct error *error)
{
	const struct settings *settings = intake->settings;

	if (settings->priority &&
	    realtime_heartbeats_start(&intake->heartbeats, settings, intake->metrics, error) < 0)
		return -1;
	return settings->threads ? find_threads(intake, error) : 0;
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
				    admission_gather_ns(&stages->admission, &backlog, now_ns),
				    now_ns);
	if (intake->refusal)
		job_leave_unprofiled(job, intake->refusal);
	return job;
}

/* The application's word counts most, and then a cycle; but not against a much longer miss. */
static bool tells_more(const struct stall *miss, const struct stall *other)
{
	return miss->source > other->source ? 2 * stall_length_ns(miss) >= stall_length_ns(other) :
					      stall_length_ns(miss) > 2 * stall_length_ns(other);
}

/*
 * One miss is one incident, whichever detectors saw it. False if this one is known. If it tells
 * more, what was known is taken back, while that has not been passed on.
 */
static bool is_news(struct miss_intake *intake, const struct stall *miss)
{
	struct job *job = sessions_gathering_misses(&intake->stages->sessions, clock_now_ns());

	for (struct stall *known = intake->latest; known < intake->latest + MISSES_REMEMBERED;
	     known++) {
		if (known->tid != miss->tid || known->source == miss->source ||
		    known->start_ns >= miss->end_ns || known->end_ns <= miss->start_ns)
			continue;
		if (known->ongoing || (!miss->ongoing && !tells_more(miss, known)) ||
		    (!(job && job_remove_miss(job, known)) &&
		     stall_length_ns(miss) <= 2 * stall_length_ns(known) && !miss->ongoing))
			return false;
		known->tid = 0;
	}
	intake->latest[intake->latest_count++ % MISSES_REMEMBERED] = *miss;
	return true;
}

/* found is what the scanner knows beside the trigger; or NULL. */
static void take_miss(struct miss_intake *intake, const struct trigger *trigger,
		      const struct thread_miss *found)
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
	if (stall_has_subject(&miss) && !is_news(intake, &miss))
		return;
	job = admit(intake, &miss);
	if (!job)
		stages_note_blind(intake->stages, BLIND_BUDGET, miss.start_ns, miss.end_ns);
	if (!job && certain) {
		count_unexplained(intake->metrics, miss.source, miss.cpu, 1);
		intake->unexplained.count++;
		intake->unexplained.longest_ns =
			MAX(intake->unexplained.longest_ns, stall_length_ns(&miss));
	}
	incident = job ? job_add_miss(job, &miss, &omitted) : NULL;
	stages_note_blind(intake->stages, BLIND_BUDGET, omitted.start_ns, omitted.end_ns);
	if (omitted.source && certain)
		count_unexplained(intake->metrics, omitted.source, omitted.cpu, 1);
	if (!incident)
		return;
	incident->doubtful = !certain;
	incident->load = cpustat_load_during(intake->cpustat, &miss);
	job->window.flood |= admission_is_flooded(&intake->stages->admission, clock_now_ns());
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
	if (found && miss.source == SOURCE_CYCLE)
		incident->cycle = found->cycle;

	/* It may have ended since, or have given up its real-time policy. */
	if (found && found->policy && !policy_is_realtime(incident->subject.policy))
		incident->subject.policy = found->policy;
	if (found && !incident->subject.cgroup[0]) {
		incident->subject.tid = miss.tid;
		text_copy(text_of(found->cgroup), incident->subject.cgroup, CGROUP_BYTES);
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
		take_miss(intake, trigger, NULL);
		return;
	}

	/* It waited in the FIFO while no poor-perf was running. */
	if (trigger->from_ns < intake->began_ns &&
	    trigger->from_ns > intake->began_ns - OLDEST_LINE_NS &&
	    sessions_have_history(&intake->stages->sessions))
		stages_note_blind(intake->stages, BLIND_START, trigger->from_ns,
				  MIN(trigger->to_ns, intake->began_ns));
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
		if (dropped)
			stages_note_blind(intake->stages, BLIND_BUDGET, intake->beats_ns,
					  clock_now_ns());
		for (int64_t now_ns = clock_now_ns();
		     realtime_heartbeats_next(&intake->heartbeats, i, &trigger);) {
			take_miss(intake, &trigger, NULL);
			if (trigger.to_ns > now_ns)
				break;
		}
	}
}

/* Each note costs a worker, which may delay the thread again. So they are few. */
static void note_own_delay(struct miss_intake *intake, int64_t now_ns)
{
	const struct backlog backlog = stages_backlog(intake->stages);
	struct incident incident;

	incident_init(&incident, &intake->own_delay);
	look_up_subject(&(struct session){ 0 }, &incident);
	incident.verdict.cause = CAUSE_SELF;
	incident.judged = true;
	if (admission_allow_note(&intake->stages->admission, &backlog, now_ns))
		sessions_note(&intake->stages->sessions, &incident, NULL, now_ns);
	else
		stall_counts_add(intake->metrics, &incident.stall, CAUSE_SELF);
	intake->own_delay = (struct stall){ 0 };
	intake->own_delay_due_ns = now_ns + QUIET_NS;
}

static void take_own_delay(struct miss_intake *intake, const struct trigger *trigger)
{
	struct stall delay = inspector_stall(trigger);
	const struct stall held = intake->own_delay;

	if (stall_length_ns(&delay) > stall_length_ns(&held)) {
		intake->own_delay = delay;
		delay = held;
	}
	if (delay.source)
		stall_counts_add(intake->metrics, &delay, CAUSE_SELF);
}

static void collect_delays(struct miss_intake *intake, struct findings *findings, int64_t now_ns)
{
	for (const struct thread_miss *miss = findings->misses;
	     miss < findings->misses + findings->miss_count; miss++) {
		if (miss->is_ours)
			take_own_delay(intake, &miss->trigger);
		else
			take_miss(intake, &miss->trigger, miss);
	}
	findings->miss_count = 0;
	if (findings->read_ns && findings->places.has_loads) {
		intake->places = findings->places;
		intake->has_seen = true;
	}
	if (intake->own_delay.source && now_ns >= intake->own_delay_due_ns)
		note_own_delay(intake, now_ns);
}

/* Only the trace can show a watched thread's miss, or a stall beside an expected load. */
static void follow_trace(struct miss_intake *intake, int64_t now_ns)
{
	const struct settings *settings = intake->settings;
	struct stages *stages = intake->stages;
	struct findings *findings = sessions_findings(&stages->sessions);
	int64_t traced_ns = MIN(sessions_traced_since_ns(&stages->sessions), now_ns);
	cpu_set_t shed;

	stages_note_blind(stages, intake->has_seen ? BLIND_PERF : BLIND_START, intake->seen_ns,
			  traced_ns);
	for (enum blind_reason reason = 0; reason < BLIND_REASON_COUNT; reason++) {
		struct time_range *unseen = &findings->unseen[reason];

		stages_note_blind(stages, reason, unseen->from_ns, unseen->until_ns);
		*unseen = (struct time_range){ 0 };
	}
	intake->seen_ns = MAX(intake->seen_ns, traced_ns);
	CPU_AND(&shed, &findings->shed, &settings->cpus);
	if (settings->expected && CPU_COUNT(&shed))
		stages_note_blind(stages, BLIND_SHED, intake->polled_ns, now_ns);
	if (settings->threads) {
		stages_note_blind(stages, BLIND_READER, intake->seen_ns, findings->stuck_until_ns);
		collect_delays(intake, findings, now_ns);
	} else if (traced_ns < now_ns) {
		intake->has_seen = true;
	}
	intake->seen_ns = MAX(intake->seen_ns, MAX(findings->read_ns, findings->stuck_until_ns));
	intake->polled_ns = now_ns;
}

void miss_intake_begin(struct miss_intake *intake)
{
	intake->began_ns = clock_now_ns();
	intake->beats_ns = intake->polled_ns = intake->seen_ns = intake->began_ns;
	realtime_heartbeats_release(&intake->heartbeats);
}

int miss_intake_poll(struct miss_intake *intake, struct wakeups *wakeups, struct error *error)
{
	const struct settings *settings = intake->settings;
	struct child *process = &intake->heartbeats.process;
	int64_t now_ns = clock_now_ns();

	log_tallies(intake, now_ns);
	if (settings->threads || settings->expected) {
		follow_trace(intake, now_ns);
		wakeups_at(wakeups, now_ns + SECOND_NS);
	}
	if (!process->pid)
		return 0;
	if (now_ns >= intake->beats_ns + BEATS_POLL_NS) {
		collect_beats(intake);
		intake->beats_ns = now_ns;
	}
	wakeups_at(wakeups, intake->beats_ns + BEATS_POLL_NS);
	if (child_poll(process))
		return 0;
	return child_result(process, "the heartbeats' process", error) ?:
		       error_set(error, "the heartbeats' process has ended");
}

bool miss_intake_finish(struct miss_intake *intake, int64_t time_ns, struct wakeups *wakeups)
{
	int64_t now_ns = clock_now_ns();

	child_release(&intake->heartbeats.process);
	intake->heartbeats.process.pid = 0;
	collect_beats(intake);
	intake->heartbeats.count = 0;
	if (!intake->settings->threads)
		return true;
	sessions_finish_scanning(&intake->stages->sessions, time_ns);
	if (intake->seen_ns < time_ns && now_ns < time_ns + LAST_MISSES_NS) {
		wakeups_at(wakeups, now_ns + BEATS_POLL_NS / 4);
		return false;
	}
	stages_note_blind(intake->stages, BLIND_READER, intake->seen_ns, time_ns);
	if (intake->own_delay.source)
		note_own_delay(intake, now_ns);
	return true;
}

void miss_intake_close(struct miss_intake *intake)
{
	child_release(&intake->heartbeats.process);
	log_tallies(intake, NEVER_NS);
}
