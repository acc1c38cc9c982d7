#include "worker/collect.h"

#include <unistd.h>

#include "stat/counter_messages.h"
#include "trace/lanes.h"
#include "ui/log.h"
#include "worker/collect_machine.h"
#include "worker/collect_trace.h"

_Static_assert(CAPTURE_PERFS == JOB_PERFS, "a manifest lists each of a job's perfs");

/* A heartbeat's stall needs only its own CPU. A few others are kept for the timeline's lanes. */
static cpu_set_t traced_cpus(const struct settings *settings, const struct job *job)
{
	const struct session *session = &job->session;
	cpu_set_t cpus = { 0 };

	if (!job->file_counts[JOB_TRACER] ||
	    (!session->incident_count && !window_is_searched(&job->window)))
		return cpus;
	if (job->window.kind != WINDOW_STALLS)
		cpus = job->window.cpus;
	else if (text_is(text_of(session->recorder), "history") &&
		 CPU_COUNT(&settings->traced) <= LANES_MOST_CPUS)
		cpus = settings->traced;
	for (size_t i = 0; job->window.kind != WINDOW_MISSES && i < session->incident_count; i++)
		cpus_add(&cpus, session->incidents[i].stall.cpu);
	return cpus;
}

static void fill_manifest(const struct settings *settings, const struct job *job,
			  struct manifest *manifest)
{
	const cpu_set_t traced = traced_cpus(settings, job);
	struct error error;

	manifest->window = job->window;
	manifest->session = job->session;
	manifest->session.failure = job->failure ?: job->session.failure;
	manifest->settings = (struct capture_settings){
		.threshold_ns = settings->threshold_ns,
		.miss_threshold_ns = settings->miss_threshold_ns,
		.period_ns = settings->period_ns,
		.history_ns = settings->history_ns,
		.duration_ns = settings->duration_ns,
		.traced = traced,
		.all_sampled = CPU_EQUAL(&settings->sampled, &settings->traced),
		.inlined = settings->inlined,
		.supervisor = getppid(),
	};
	memcpy(manifest->settings.perf_pids, job->perf_pids, sizeof(job->perf_pids));
	if (settings->expected)
		args_add_all(&manifest->expected, settings->expected);
	if (settings_want_counters(settings) && job_is_profiled(job) &&
	    counter_messages_append(settings->stat_set, job_path(job, "counters").string,
				    job->session.date.string, &manifest->counters, &error) < 0)
		log_warning("this session has no counters: %s", error.message);
}

void collect_capture(const struct perf_files *files, struct capture *capture)
{
	const struct assignment *assignment = files->assignment;
	struct capture_settings *settings = &capture->manifest.settings;

	*capture = (struct capture){ 0 };
	fill_manifest(&assignment->settings, &assignment->job, &capture->manifest);
	if (CPU_COUNT(&settings->traced))
		collect_trace(files, capture);
	settings->has_other_cpus = CPU_COUNT(&settings->traced) < sysconf(_SC_NPROCESSORS_ONLN);
	collect_machine(capture);
	capture->machine.traces_idle = settings_trace_stacks(&assignment->settings) ||
				       !capture->machine.idle_states[1].name[0];
}
