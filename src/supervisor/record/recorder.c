#include "supervisor/record/recorder.h"

/* While a recorder opens, no SIGCHLD wakes it. */
#define OPENING_POLL_NS (5 * MILLISECOND_NS)

/* A ring holds so much, since a waiting perf yields to all other work until it has fallen behind.
 */
#define TASKS_RING_BYTES ((int64_t)2 << 20)
#define SAMPLER_RING_NS (2 * SECOND_NS)

#define EVENTS_A_BEAT 10
#define THREADS_EVENTS_FACTOR INT64_C(3)

struct launch {
	const struct placement *placement;
	enum role role;
};

int64_t recorder_reach_ns(const struct settings *settings)
{
	/* A stall begins a threshold, and part of a heartbeat's period, before its trigger. */
	return settings->history_ns + MAX(settings->threshold_ns, settings->rules.deadline_ns) +
	       MAX(settings->threshold_ns / 2, settings->period_ns);
}

/* A watched loop of 10 kHz must not cost its own CPU the detail. */
int64_t recorder_most_events_hz(const struct settings *settings)
{
	return TRACING_MOST_EVENTS_HZ * (settings->threads ? THREADS_EVENTS_FACTOR : 1) +
	       (settings->priority ? EVENTS_A_BEAT * SECOND_NS / settings->period_ns : 0);
}

enum job_perf recorder_perfs(const struct recorder *recorder)
{
	return recorder->tracing ? JOB_PERFS : JOB_TRACER;
}

static struct record_spec tracer_spec(const struct recorder *recorder, const cpu_set_t *cpus,
				      const struct trace_detail *detail)
{
	struct record_spec spec = tracing_spec(recorder->tracing, cpus, detail);
	int64_t seconds = recorder->settings->duration_ns / SECOND_NS + 1;

	if (recorder->kind->sees_the_past)
		spec.ring_bytes = tracing_ring_bytes(cpus);

	/* A perf that is started for a stall cannot shed detail, and stops itself instead. */
	if (!recorder->kind->sees_all_cpus)
		spec.limit_bytes = MIN(seconds, 60) * CPU_COUNT(cpus) * TRACING_MOST_EVENTS_HZ *
				   TRACING_EVENT_BYTES;
	return spec;
}

/* With nothing to sample, a recording still needs a file to hold the tasks. */
static struct record_spec sampler_spec(const struct settings *settings, const cpu_set_t *cpus)
{
	struct record_spec spec;
	cpu_set_t sampled;

	CPU_AND(&sampled, cpus, &settings->sampled);
	if (CPU_COUNT(&sampled) || !settings->threads)
		return sampling_spec(&settings->sampling, &sampled);
	spec = sampling_tracker_spec(&settings->sampling, false);
	spec.scope.cpus = cpus_only(cpus_next(cpus, -1));
	return spec;
}

static int64_t tasks_ring_bytes(void)
{
	return record_spec_fit_ring(TASKS_RING_BYTES, TASKS_RING_BYTES / 4, 16 * TASKS_RING_BYTES);
}

struct perf_plan recorder_plan(const struct recorder *recorder, enum job_perf perf,
			       const cpu_set_t *cpus, const char *path,
			       const struct trace_detail *detail)
{
	const struct sampling *sampling = &recorder->settings->sampling;
	struct perf_plan plan = { .tied = true };

	if (perf == JOB_SAMPLER)
		plan.record = sampler_spec(recorder->settings, cpus);
	else
		plan.record = perf == JOB_TRACKER ?
				      sampling_tracker_spec(
					      sampling,
					      recorder->tracing &&
						      settings_trace_stacks(recorder->settings)) :
				      tracer_spec(recorder, cpus, detail);
	plan.record.path = path;

	/* A oneshot must begin to sample at once, and has no time to ask perf for its options. */
	plan.record.without_build_ids =
		!recorder->settings->oneshot && record_spec_can_omit_build_ids(sampling->perf);

	/* A stream has no end at which to read /proc, and the tracker knows every process. */
	if (recorder->kind->sees_all_cpus) {
		plan.record.names_last = false;
		plan.record.without_names =
			perf != JOB_TRACKER && record_spec_can_omit_names(sampling->perf);
		plan.record.starts_disabled = perf != JOB_TRACKER;
		if (perf == JOB_TRACKER)
			plan.record.ring_bytes = tasks_ring_bytes();
	}
	if (perf == JOB_SAMPLER && recorder->kind->sees_the_past)
		plan.record.ring_bytes = sampling_ring_bytes(sampling, SAMPLER_RING_NS);

	/* It records the tasks too when armed, or where perf has other names for the events. */
	if (perf == JOB_SAMPLER && recorder->kind->sees_all_cpus)
		plan.record.ring_bytes = MAX(plan.record.ring_bytes, tasks_ring_bytes());
	return plan;
}

static void prepare_perf(const void *context)
{
	const struct launch *launch = context;

	placement_enter(launch->placement, launch->role);
	placement_pin_perf(launch->placement);
}

int recorder_start_perf(const struct recorder *recorder, struct perf_session *perf,
			struct perf_plan plan, enum role role, struct error *error)
{
	struct launch launch = { recorder->placement, role };
	int result;

	plan.before_exec = prepare_perf;
	plan.context = &launch;
	result = perf_session_start(perf, &plan, error);
	recorder_place_perf(recorder, perf, role);
	perf_plan_free(&plan);
	return result;
}

void recorder_place_perf(const struct recorder *recorder, const struct perf_session *perf,
			 enum role role)
{
	if (perf->child.running)
		placement_apply(recorder->placement, perf->child.pid, role);
}

int recorder_begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	if (recorder->kind->begin(recorder, recording, error) < 0)
		return -1;
	recording->recorder = recorder;
	recording->next = recorder->recordings;
	recorder->recordings = recording;
	return 0;
}

void recorder_forget(struct recording *recording)
{
	struct recording **link = recording->recorder ? &recording->recorder->recordings : NULL;

	while (link && *link != recording)
		link = &(*link)->next;
	if (link)
		*link = recording->next;
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		perf_session_release(&recording->perfs[perf]);
}

void recorder_poll_until(struct recorder *recorder, bool (*done)(const struct recorder *recorder))
{
	for (struct wakeups wakeups;; wakeups_wait(&wakeups)) {
		wakeups_clear(&wakeups);
		wakeups_at(&wakeups, clock_now_ns() + OPENING_POLL_NS);
		recorder->kind->poll(recorder, &wakeups);
		if (done(recorder))
			return;
	}
}
