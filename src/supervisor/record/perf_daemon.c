#include "supervisor/record/perf_daemon.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/isolation.h"
#include "ui/log.h"

#define FIRST_BACKOFF_NS (250 * MILLISECOND_NS)
#define LONGEST_BACKOFF_NS MINUTE_NS

/* Each start that is killed as hung may only have been slow, so the next gets twice as long. */
#define FIRST_START_LIMIT_NS (3 * PERF_TIMEOUT_NS)
#define LONGEST_START_LIMIT_NS (8 * MINUTE_NS)

/* A file starts with what /proc held some time after the cut; the one before covers that time. */
#define TASK_MARGIN_NS SECOND_NS

static const struct {
	const char *file;
	enum role role;
	int64_t margin_ns;
} perfs[] = {
	[JOB_SAMPLER] = { "samples.data", ROLE_SAMPLER, 0 },
	[JOB_TRACKER] = { "tasks.data", ROLE_TRACKER, TASK_MARGIN_NS },
	[JOB_TRACER] = { "trace.data", ROLE_SAMPLER, WINDOW_MARGIN_NS },
};

static int start_perf(struct recorder *recorder, enum job_perf perf, const cpu_set_t *cpus,
		      struct error *error)
{
	const cpu_set_t spared = isolation_unwatched(recorder->settings);
	struct segments *segments = &recorder->daemon->segments[perf];
	struct perf_plan plan;

	perf_session_release(&segments->perf);
	snprintf(segments->path, sizeof(segments->path), "%s/%s",
		 workspace_directory(recorder->workspace), perfs[perf].file);
	plan = recorder_plan(recorder, perf, cpus, segments->path);
	segments->copies_proc = !plan.record.names_last;
	if (CPU_COUNT(&spared))
		segments_spare_other_cpus(segments, &plan.record);
	if (recorder_start_perf(recorder, &segments->perf, plan, perfs[perf].role, error) < 0)
		return -1;
	segments->perf.deadline_ns = clock_now_ns() + recorder->daemon->start_limit_ns;
	return 0;
}

static int start(struct recorder *recorder, struct error *error)
{
	cpu_set_t cpus;

	if (cpus_online(&cpus, error) < 0)
		return -1;
	CPU_AND(&cpus, &cpus, &recorder->settings->traced);
	for (enum job_perf perf = 0; perf < recorder->daemon->perf_count; perf++)
		if (start_perf(recorder, perf, &cpus, error) < 0)
			return -1;
	recorder->daemon->running = true;
	return 0;
}

static void halt(struct perf_daemon *daemon)
{
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		segments_halt(&daemon->segments[perf]);
	daemon->running = daemon->enabled = daemon->boosted = daemon->outdated = false;
	daemon->tracer = (struct tracer){ 0 };
}

/* A perf that was killed can take long to go, on a kernel whose RCU is starved. */
static bool is_gone(struct perf_daemon *daemon)
{
	bool gone = true;

	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		gone &= !child_poll(&daemon->segments[perf].perf.child);
	return gone;
}

bool perf_daemon_is_ready(const struct perf_daemon *daemon)
{
	bool ready = daemon->running;

	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++)
		ready &= daemon->segments[perf].perf.ready_ns != 0;
	return ready;
}

/* perf empties its rings whenever it wakes. */
const char *perf_daemon_flush_trace(struct perf_daemon *daemon, int64_t *from_ns)
{
	struct segments *tracer = &daemon->segments[JOB_TRACER];

	*from_ns = daemon->tracer.enabled ? daemon->tracer.enabled_ns : NEVER_NS;
	if (!perf_daemon_is_ready(daemon))
		return "";
	control_wake(&tracer->perf.control);
	return tracer->path;
}

static bool has_opened(const struct recorder *recorder)
{
	const struct perf_daemon *daemon = recorder->daemon;

	return !daemon->running || clock_now_ns() >= daemon->open_until_ns ||
	       (perf_daemon_is_ready(daemon) &&
		daemon->segments[JOB_TRACER].perf.control.unanswered <= 0);
}

int perf_daemon_open(struct recorder *recorder, struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon = memory_alloc(1, sizeof(*daemon));

	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		segments_init(&daemon->segments[perf]);
	daemon->perf_count = recorder_perfs(recorder);
	daemon->start_limit_ns = FIRST_START_LIMIT_NS;
	daemon->open_error = error;

	/* A drill must not stage its stall before the recorder that it tests is there. */
	daemon->open_until_ns =
		recorder->settings->ready_fd ? NEVER_NS : clock_now_ns() + PERF_TIMEOUT_NS;
	if (start(recorder, error) == 0)
		recorder_poll_until(recorder, has_opened);
	daemon->open_error = NULL;
	if (!daemon->running) {
		perf_daemon_close(recorder);
		return -1;
	}
	daemon->announce = !perf_daemon_is_ready(daemon);
	if (daemon->announce)
		log_warning("the waiting perf has not started in %s; until it has, %s",
			    clock_duration(PERF_TIMEOUT_NS).string,
			    recorder->settings->threads ? "no thread is watched" :
							  "the cold recorder stands in");
	return 0;
}

int perf_daemon_begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	const struct perf_daemon *daemon = recorder->daemon;

	if (!perf_daemon_is_ready(daemon) || daemon->outdated)
		return error_set(error, "the waiting perf is being restarted");
	recording->sampling_ns = clock_now_ns();
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		recording->job->perf_pids[perf] = daemon->segments[perf].perf.child.pid;
	return 0;
}

/* By hard links, so that each job owns its files, and the segments can be dropped as they age. */
static void take_segments(const struct perf_daemon *daemon, struct recording *recording)
{
	struct job *job = recording->job;

	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++) {
		int *count = &job->file_counts[perf];
		const char *path;

		while ((path = segments_next(&daemon->segments[perf],
					     &recording->segments_taken[perf])))
			*count += link(path, job_data_path(job, perf, *count).string) == 0;
	}
}

static void recover(struct recorder *recorder, const struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	int64_t now_ns = clock_now_ns();

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		if (each->state == RECORDING_OVER)
			continue;
		take_segments(daemon, each);
		job_fail(each->job, error);
		each->state = RECORDING_OVER;
	}
	halt(daemon);
	if (daemon->open_error) {
		*daemon->open_error = *error;
		daemon->restart_ns = NEVER_NS;
		return;
	}

	/* A perf that had run for a good while is started again at once. */
	if (now_ns - daemon->restart_ns > LONGEST_BACKOFF_NS)
		daemon->backoff_ns = 0;
	daemon->restart_ns = now_ns + daemon->backoff_ns;
	daemon->backoff_ns = MIN(MAX(2 * daemon->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	daemon->announce = true;
	recorder->has_failed = true;
	recorder->metrics->failures++;
	log_warning("%s; restarting the waiting perf", error->message);
}

/* What a failure says of the next start. */
static void learn_from(struct recorder *recorder, enum job_perf failed, const struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	const struct perf_session *perf = &daemon->segments[failed].perf;
	const struct settings *settings = recorder->settings;

	if (perf->ready_ns || daemon->open_error)
		return;
	if (perf->child.timed_out) {
		daemon->start_limit_ns = MIN(2 * daemon->start_limit_ns, LONGEST_START_LIMIT_NS);
	} else if (failed == JOB_TRACER && !daemon->has_started && WIFEXITED(perf->child.status) &&
		   !settings->streams_trace && !settings->expected) {
		/* A refusal that came too late for perf_daemon_open() to report it. */
		recorder->tracing = NULL;
		daemon->perf_count = recorder_perfs(recorder);
		log_warning("stalls will be judged from samples alone, without a trace: %s",
			    error->message);
	}
}

static void poll_perfs(struct recorder *recorder, struct wakeups *wakeups)
{
	for (enum job_perf perf = 0;
	     recorder->daemon->running && perf < recorder->daemon->perf_count; perf++) {
		struct segments *segments = &recorder->daemon->segments[perf];
		struct error error;

		if (segments_poll(segments, clock_now_ns(), wakeups))
			continue;
		if (perf_result(&segments->perf.child, "perf", &error) == 0)
			error_set(&error, "perf ended by itself");
		learn_from(recorder, perf, &error);
		recover(recorder, &error);
	}
}

/* Returns whether it still needs the perfs. */
static bool poll_recording(struct perf_daemon *daemon, struct recording *recording,
			   struct wakeups *wakeups)
{
	int64_t until_ns = recording->job->window.until_ns;
	bool covered = true;

	take_segments(daemon, recording);
	if (clock_now_ns() < until_ns)
		return true;
	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++)
		covered &=
			segments_cover(&daemon->segments[perf], until_ns, clock_now_ns(), wakeups);
	recording->state = covered ? RECORDING_OVER : RECORDING_CLOSING;
	return !covered;
}

void perf_daemon_poll(struct recorder *recorder, struct wakeups *wakeups)
{
	struct perf_daemon *daemon = recorder->daemon;
	int64_t oldest_ns = clock_now_ns() - recorder_reach_ns(recorder->settings);
	bool needed = false;
	struct error error;

	poll_perfs(recorder, wakeups);
	if (recorder->tracing && perf_daemon_is_ready(daemon))
		tracer_poll(&daemon->tracer, &daemon->segments[JOB_TRACER],
			    recorder->kind->sees_the_past || daemon->enabled,
			    recorder_most_events_hz(recorder->settings), recorder->metrics,
			    wakeups);
	for (struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state != RECORDING_OVER)
			needed |= poll_recording(daemon, each, wakeups);
	if (daemon->outdated && !needed)
		halt(daemon);
	if (!daemon->running && clock_now_ns() < daemon->restart_ns) {
		wakeups_at(wakeups, daemon->restart_ns);
	} else if (!daemon->running && is_gone(daemon)) {
		if (start(recorder, &error) < 0)
			recover(recorder, &error);
		wakeups_at(wakeups, 0);
	}
	if (daemon->announce && !daemon->outdated && perf_daemon_is_ready(daemon)) {
		daemon->announce = false;
		log_info("the waiting perf is ready%s", daemon->has_started ? " again" : "");
	}
	daemon->has_started |= perf_daemon_is_ready(daemon);
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		segments_prune(&daemon->segments[perf], oldest_ns - perfs[perf].margin_ns);
}

void perf_daemon_place(struct recorder *recorder, bool restart)
{
	struct perf_daemon *daemon = recorder->daemon;

	if (restart && daemon->running)
		daemon->outdated = daemon->announce = true;
	recorder_place_perf(recorder, &daemon->segments[JOB_SAMPLER].perf,
			    daemon->boosted ? ROLE_ENABLING : ROLE_SAMPLER);
	recorder_place_perf(recorder, &daemon->segments[JOB_TRACKER].perf, ROLE_TRACKER);
	recorder_place_perf(recorder, &daemon->segments[JOB_TRACER].perf, ROLE_SAMPLER);
}

void perf_daemon_close(struct recorder *recorder)
{
	halt(recorder->daemon);
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		segments_free(&recorder->daemon->segments[perf]);
	free(recorder->daemon);
	recorder->daemon = NULL;
}
