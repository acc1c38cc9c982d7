#include "supervisor/record/perf_daemon.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "supervisor/record/upkeep.h"
#include "ui/log.h"

#define FIRST_BACKOFF_NS (250 * MILLISECOND_NS)
#define LONGEST_BACKOFF_NS MINUTE_NS

/* Each start that is killed as hung may only have been slow, so the next gets twice as long. */
#define FIRST_START_LIMIT_NS (3 * PERF_TIMEOUT_NS)
#define LONGEST_START_LIMIT_NS (8 * MINUTE_NS)

/* No descriptor tells that a flush is done. */
#define CLOSING_POLL_NS (10 * MILLISECOND_NS)

static int start(struct recorder *recorder, struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;

	scanner_release(&daemon->scanning.scanner);
	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++) {
		if (!daemon->is_in_use)
			stream_empty(&daemon->streams[perf]);
		if (upkeep_start_perf(recorder, perf, error) < 0)
			return -1;
	}
	daemon->running = true;
	return 0;
}

static void halt(struct perf_daemon *daemon)
{
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		stream_halt(&daemon->streams[perf]);
	scanning_halt(&daemon->scanning);
	daemon->running = daemon->is_ready = daemon->enabled = daemon->boosted = false;
	daemon->whole_ns = NEVER_NS;
}

void perf_daemon_stop(struct perf_daemon *daemon)
{
	halt(daemon);
	daemon->restart_ns = NEVER_NS;
}

/* A perf that was killed can take long to go, on a kernel whose RCU is starved. */
static bool is_gone(struct perf_daemon *daemon)
{
	bool gone = !child_poll(&daemon->scanning.scanner.child);

	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		gone &= stream_is_gone(&daemon->streams[perf]);
	return gone;
}

static bool has_opened(const struct recorder *recorder)
{
	const struct perf_daemon *daemon = recorder->daemon;

	return !daemon->running || clock_now_ns() >= daemon->open_until_ns || daemon->is_ready;
}

int perf_daemon_open(struct recorder *recorder, struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon = memory_alloc(1, sizeof(*daemon));
	int result = 0;

	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		result |= stream_open(&daemon->streams[perf], error);
	daemon->whole_ns = NEVER_NS;
	daemon->perf_count = recorder_perfs(recorder);
	daemon->start_limit_ns = FIRST_START_LIMIT_NS;
	daemon->open_error = error;

	/* A drill must not stage its stall before the recorder that it tests is there. */
	daemon->open_until_ns =
		recorder->settings->ready_fd ? NEVER_NS : clock_now_ns() + PERF_TIMEOUT_NS;
	if (result == 0 && start(recorder, error) == 0)
		recorder_poll_until(recorder, has_opened);
	daemon->open_error = NULL;
	if (!daemon->running) {
		perf_daemon_close(recorder);
		return -1;
	}
	daemon->announce = !daemon->is_ready;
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

	if (daemon->whole_ns == NEVER_NS)
		return error_set(error, "the waiting perf is being restarted");
	recording->sampling_ns = clock_now_ns();
	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++)
		recording->job->perf_pids[perf] =
			stream_current(&daemon->streams[perf])->perf.child.pid;
	return 0;
}

static void take_excerpts(struct perf_daemon *daemon, struct recording *recording)
{
	struct job *job = recording->job;

	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++)
		job->file_counts[perf] =
			stream_since(&daemon->streams[perf], job->window.from_ns - WINDOW_MARGIN_NS,
				     job->excerpts[perf]);
	job->is_streamed = daemon->is_in_use = true;
	recording->state = RECORDING_OVER;
}

static void recover(struct recorder *recorder, const struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	int64_t now_ns = clock_now_ns();

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		if (each->state == RECORDING_OVER)
			continue;
		take_excerpts(daemon, each);
		job_fail(each->job, error);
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
	recorder->metrics->failures++;
	log_warning("%s; restarting the waiting perf", error->message);
}

/* What a failure says of the next start. */
static void learn_from(struct recorder *recorder, enum job_perf failed,
		       const struct perf_session *perf, const struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	const struct settings *settings = recorder->settings;

	if (perf->ready_ns || daemon->open_error)
		return;
	if (perf->child.timed_out) {
		daemon->start_limit_ns = MIN(2 * daemon->start_limit_ns, LONGEST_START_LIMIT_NS);
	} else if (failed == JOB_TRACER && !daemon->has_started && WIFEXITED(perf->child.status) &&
		   !settings->detects_misses && !settings->expected) {
		/* A refusal that came too late for perf_daemon_open() to report it. */
		recorder->tracing = NULL;
		daemon->perf_count = recorder_perfs(recorder);
		log_warning("stalls will be judged from samples alone, without a trace: %s",
			    error->message);
	}
}

static bool is_being_replaced(const struct perf_daemon *daemon)
{
	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++)
		if (daemon->scanning.outdated[perf] ||
		    stream_current(&daemon->streams[perf])->serial != daemon->streams[perf].serials)
			return true;
	return false;
}

static void poll_perfs(struct recorder *recorder, int64_t now_ns, struct wakeups *wakeups)
{
	struct perf_daemon *daemon = recorder->daemon;
	bool ready = daemon->running;

	for (enum job_perf perf = 0; daemon->running && perf < daemon->perf_count; perf++) {
		struct stream *stream = &daemon->streams[perf];
		struct stream_part *ended = stream_poll(stream, now_ns, wakeups);
		const struct stream_part *current = stream_current(stream);
		struct error error;

		ready &= current && current != ended;
		if (!ended)
			continue;
		if (perf_result(&ended->perf.child, "perf", &error) == 0)
			error_set(&error, "perf ended by itself");
		if (current && current != ended) {
			upkeep_give_up_renewal(recorder, perf, &error);
			continue;
		}
		learn_from(recorder, perf, &ended->perf, &error);
		recover(recorder, &error);
	}
	if (!ready || daemon->whole_ns != NEVER_NS)
		return;
	if (!daemon->is_ready) {
		daemon->is_ready = true;
		perf_daemon_place(recorder, false);
	}
	if (is_being_replaced(daemon))
		return;
	daemon->whole_ns = now_ns;
	if (daemon->announce)
		log_info("the waiting perf is ready%s", daemon->has_started ? " again" : "");
	daemon->has_started = true;
}

/* Asks for what is missing. */
static bool is_covered(struct perf_daemon *daemon, int64_t time_ns, int64_t now_ns)
{
	bool covered = true;

	for (enum job_perf perf = 0; perf < daemon->perf_count; perf++) {
		if (stream_covers(&daemon->streams[perf], time_ns))
			continue;
		covered = false;
		if (now_ns >= time_ns)
			stream_flush(&daemon->streams[perf], now_ns);
	}
	return covered;
}

/* The kernel tells of a full ring only with the first record that fits again. */
static void poll_recording(struct perf_daemon *daemon, struct recording *recording, int64_t now_ns,
			   struct wakeups *wakeups)
{
	int64_t until_ns = recording->job->window.until_ns;

	if (now_ns < until_ns)
		return;
	recording->state = RECORDING_CLOSING;
	if (!recording->drained_ns && is_covered(daemon, until_ns, now_ns))
		recording->drained_ns = now_ns;
	if (recording->drained_ns &&
	    is_covered(daemon, recording->drained_ns + CLOSING_POLL_NS, now_ns))
		take_excerpts(daemon, recording);
	else
		wakeups_at(wakeups, now_ns + CLOSING_POLL_NS);
}

void perf_daemon_poll(struct recorder *recorder, struct wakeups *wakeups)
{
	struct perf_daemon *daemon = recorder->daemon;
	int64_t now_ns = clock_now_ns();
	struct error error;

	poll_perfs(recorder, now_ns, wakeups);
	for (struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state != RECORDING_OVER)
			poll_recording(daemon, each, now_ns, wakeups);
	if (daemon->is_ready && upkeep_poll(recorder, now_ns, wakeups, &error) < 0)
		recover(recorder, &error);
	if (daemon->running)
		return;
	if (!is_gone(daemon) || now_ns < daemon->restart_ns) {
		wakeups_at(wakeups, now_ns < daemon->restart_ns ? daemon->restart_ns : NEVER_NS);
		return;
	}
	if (start(recorder, &error) < 0)
		recover(recorder, &error);
	wakeups_at(wakeups, 0);
}

void perf_daemon_place(struct recorder *recorder, bool restart)
{
	if (restart) {
		recorder->daemon->whole_ns = NEVER_NS;
		recorder->daemon->announce = true;
	}
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++) {
		recorder->daemon->scanning.outdated[perf] |= restart;
		upkeep_place(recorder, perf, clock_now_ns());
	}
	scanning_place(&recorder->daemon->scanning, recorder->placement, clock_now_ns());
}

void perf_daemon_close(struct recorder *recorder)
{
	halt(recorder->daemon);
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		stream_close(&recorder->daemon->streams[perf]);
	scanning_free(&recorder->daemon->scanning);
	free(recorder->daemon);
	recorder->daemon = NULL;
}
