#include "supervisor/record/upkeep.h"

#include "supervisor/isolation.h"
#include "ui/log.h"

/* A watched thread's miss is found only after a flush. Otherwise a flush only shows a lag. */
#define THREADS_FLUSH_NS (125 * MILLISECOND_NS)
#define FLUSH_NS (500 * MILLISECOND_NS)
#define CATCHING_UP_NS (10 * MILLISECOND_NS)

#define RETRY_RENEWAL_NS MINUTE_NS
#define DISCARD_INTERVAL_NS SECOND_NS

/* The history waits so long for a scanner that is behind. */
#define LONGEST_WAIT_FOR_SCAN_NS (30 * SECOND_NS)

/* Of the trace's history, and of any stream's records that have not been scanned. */
#define MOST_BYTES ((int64_t)256 << 20)

/* Some 4,000 short-lived processes' worth, which perf script reads in a fraction of a second. */
#define TASK_BYTES ((int64_t)4 << 20)

/* A new tracker interrupts every CPU, also an isolated one. */
#define ISOLATED_TASK_BYTES (8 * TASK_BYTES)

/* A perf that starts reads other processes' maps, and must not be preempted for long in that. */
static enum role role_of(const struct recorder *recorder, enum job_perf perf,
			 const struct stream_part *part, int64_t now_ns)
{
	const struct perf_daemon *daemon = recorder->daemon;

	if (perf == JOB_SAMPLER && daemon->boosted && part->perf.ready_ns)
		return ROLE_ENABLING;
	if (part == stream_current(&daemon->streams[perf]) && !daemon->enabled)
		return now_ns < daemon->hurried_until_ns[perf] ? ROLE_LAGGING : ROLE_WAITING;
	return perf == JOB_TRACKER ? ROLE_TRACKER : ROLE_SAMPLER;
}

void upkeep_place(const struct recorder *recorder, enum job_perf perf, int64_t now_ns)
{
	const struct stream *stream = &recorder->daemon->streams[perf];

	for (size_t i = 0; i < stream->count; i++)
		recorder_place_perf(recorder, &stream->parts[i]->perf,
				    role_of(recorder, perf, stream->parts[i], now_ns));
}

int upkeep_start_perf(struct recorder *recorder, enum job_perf perf, struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	const cpu_set_t spared = isolation_unwatched(recorder->settings);
	const struct trace_detail *detail = &daemon->scanning.shedding.wanted;
	struct stream *stream = &daemon->streams[perf];
	struct stream_part *part = stream_add_part(stream, detail);
	struct perf_plan plan;
	cpu_set_t cpus;

	if (cpus_online(&cpus, error) < 0)
		return -1;
	CPU_AND(&cpus, &cpus, &recorder->settings->traced);
	plan = recorder_plan(recorder, perf, &cpus, STREAM_PATH, detail);
	part->is_kept_whole = perf == JOB_TRACKER;
	plan.stream_fd = part->whole.records.fd;
	daemon->task_bytes = CPU_COUNT(&spared) ? ISOLATED_TASK_BYTES : TASK_BYTES;
	args_free(&stream->events);
	stream->is_continuous = plan.record.starts_disabled && recorder->kind->sees_the_past;
	if (stream->is_continuous || CPU_COUNT(&spared))
		record_spec_event_names(&plan.record, &stream->events);
	daemon->scanning.outdated[perf] = false;
	if (recorder_start_perf(recorder, &part->perf, plan, role_of(recorder, perf, part, 0),
				error) < 0)
		return -1;
	part->perf.deadline_ns = clock_now_ns() + daemon->start_limit_ns;
	return 0;
}

void upkeep_give_up_renewal(struct recorder *recorder, enum job_perf perf,
			    const struct error *error)
{
	stream_drop_newest(&recorder->daemon->streams[perf]);
	recorder->daemon->scanning.outdated[perf] = true;
	recorder->daemon->renewal_ns[perf] = clock_now_ns() + RETRY_RENEWAL_NS;
	recorder->metrics->failures++;
	log_warning("%s; the waiting perf that it was to replace goes on", error->message);
}

/* A new tracker costs as much as /proc is large, so the more that holds, the longer one lasts. */
static bool needs_renewal(const struct perf_daemon *daemon, enum job_perf perf)
{
	const struct excerpt *whole = &stream_current(&daemon->streams[perf])->whole;

	if (perf == JOB_TRACKER && whole->head.end &&
	    whole->records.end - whole->head.end >
		    MAX(daemon->task_bytes, whole->head.end - whole->head.start))
		return true;
	return daemon->scanning.outdated[perf] ||
	       (perf == JOB_TRACER && memcmp(&whole->detail, &daemon->scanning.shedding.wanted,
					     sizeof(whole->detail)) != 0);
}

/* The scanner must soon learn which new processes are our workers, or are to be watched. */
static bool needs_flush(const struct recorder *recorder, enum job_perf perf, int64_t now_ns)
{
	const struct perf_daemon *daemon = recorder->daemon;

	if (perf == JOB_TRACKER)
		return daemon->is_in_use || recorder->settings->rules.pids[0] ||
		       now_ns >= stream_current(&daemon->streams[perf])->flushed_ns + FLUSH_NS;
	return daemon->enabled || (recorder->kind->sees_the_past &&
				   (perf == JOB_TRACER || CPU_COUNT(&recorder->settings->sampled)));
}

static int keep_up(struct recorder *recorder, enum job_perf perf, int64_t now_ns,
		   struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	struct stream *stream = &daemon->streams[perf];
	const struct stream_part *current = stream_current(stream);

	if (current->whole.records.end - current->read_offset > MOST_BYTES)
		return error_set(error, "perf has written over %d MiB that were not read",
				 (int)(MOST_BYTES >> 20));
	if (placement_follow_lag(&daemon->hurried_until_ns[perf], stream_lag_ns(stream, now_ns),
				 now_ns) ||
	    daemon->placed[perf] != current->serial)
		upkeep_place(recorder, perf, now_ns);
	daemon->placed[perf] = current->serial;
	if (needs_flush(recorder, perf, now_ns))
		stream_flush(stream, now_ns);
	if (now_ns >= daemon->renewal_ns[perf] && stream_can_grow(stream) &&
	    needs_renewal(daemon, perf) && upkeep_start_perf(recorder, perf, error) < 0)
		upkeep_give_up_renewal(recorder, perf, error);
	return 0;
}

int upkeep_poll(struct recorder *recorder, int64_t now_ns, struct wakeups *wakeups,
		struct error *error)
{
	struct perf_daemon *daemon = recorder->daemon;
	struct scanning *scanning = &daemon->scanning;
	int64_t interval_ns = recorder->settings->threads ? THREADS_FLUSH_NS : FLUSH_NS;

	for (const struct recording *each = recorder->recordings; each; each = each->next)
		if (each->state == RECORDING_CLOSING)
			interval_ns = THREADS_FLUSH_NS;
	if (now_ns >= daemon->flushed_ns + (daemon->is_behind ? CATCHING_UP_NS : interval_ns)) {
		daemon->flushed_ns = now_ns;
		daemon->is_behind = scanning_collect(scanning, daemon->streams, now_ns);
		scanning_advance(scanning, daemon->streams, recorder, now_ns);
		shedding_poll(&scanning->shedding, shedding_count_events, now_ns);
		if (recorder->metrics->trace_shed && !scanning->shedding.shed_ns)
			log_info("tracing in full again");
		recorder->metrics->trace_shed = scanning->shedding.shed_ns;
		for (enum job_perf perf = 0; perf < daemon->perf_count; perf++)
			if (keep_up(recorder, perf, now_ns, error) < 0)
				return -1;
	}
	wakeups_at(wakeups,
		   daemon->flushed_ns + (daemon->is_behind ? CATCHING_UP_NS : interval_ns));
	return 0;
}

void upkeep_discard(struct recorder *recorder, const struct job *jobs, int64_t now_ns)
{
	struct perf_daemon *daemon = recorder->daemon;
	int64_t scanned_ns =
		recorder->settings->threads ? daemon->scanning.findings.read_ns : now_ns;
	int64_t oldest_ns = MAX(scanned_ns, now_ns - LONGEST_WAIT_FOR_SCAN_NS) -
			    recorder_reach_ns(recorder->settings);

	daemon->is_in_use = jobs || recorder->recordings;
	if (now_ns < daemon->discarded_ns + DISCARD_INTERVAL_NS)
		return;
	daemon->discarded_ns = now_ns;
	for (const struct recording *each = recorder->recordings; each; each = each->next)
		oldest_ns = MIN(oldest_ns, each->job->window.from_ns);
	for (enum job_perf perf = 0; daemon->running && perf < daemon->perf_count; perf++)
		stream_forget(&daemon->streams[perf], oldest_ns - WINDOW_MARGIN_NS,
			      perf == JOB_TRACER ? MOST_BYTES : INT64_MAX);

	/* A recording that is over has excerpts, and is not yet among the jobs. */
	for (const struct recording *each = recorder->recordings; each; each = each->next)
		if (each->job->is_streamed)
			return;
	scanning_discard(&daemon->scanning, daemon->streams, jobs);
}
