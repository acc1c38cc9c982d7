#include "worker/judge.h"

#include <unistd.h>

#include "explain/naming.h"
#include "worker/collect.h"
#include "worker/collect_machine.h"

/* Someone asked for that profile, and so for the names of all that is in it. */
static bool was_requested(const struct session *session)
{
	return session->kind == SESSION_CONTROL || session->kind == SESSION_ONESHOT;
}

static int name_part(struct judged_job *judged, enum capture_part part, const struct splice *splice,
		     const char *data_path, struct hashmap *tids, struct error *error)
{
	const struct assignment *assignment = judged->files.assignment;
	const struct sampling *sampling = &assignment->settings.sampling;
	const struct session *session = &judged->explanation.session;
	struct wanted_code wanted = { 0 };
	const struct naming naming = { sampling->perf,
				       data_path,
				       { &judged->symbols, splice, .own = true,
					 .asks_runtimes = !sampling->options.no_perf_maps,
					 .wanted = was_requested(session) ? NULL : &wanted,
					 .holder = getppid() },
				       tids };
	int result;

	if (assignment->task == TASK_SALVAGE) {
		judged->capture.parts[part].incomplete = true;
		return error_set(error, "the session could not be finished");
	}
	naming_find_wanted(session, &judged->capture.manifest, part, &wanted);
	result = naming_run(&naming, &judged->capture, part, error);
	wanted_code_free(&wanted);
	return result;
}

/* Only the few that are needed go through perf script, which is slow to unwind them. */
static int name_stacks(struct judged_job *judged, struct error *error)
{
	const struct splice splice = perf_files_stacks(&judged->files, &judged->stack_times);
	const struct job_path beside = job_path(&judged->files.assignment->job, "stacks");

	hashmap_copy(&judged->stack_times, &judged->explanation.stacks.times);
	if (!judged->stack_times.count)
		return 0;
	return name_part(judged, CAPTURE_STACKS, &splice, beside.string, NULL, error);
}

static int name_samples(struct judged_job *judged, struct error *error)
{
	const struct splice splice = perf_files_samples(&judged->files, &judged->samples);
	const struct job *job = &judged->files.assignment->job;
	const char *last = perf_files_last_samples(&judged->files);
	struct hashmap tids = { 0 };
	int result;

	if (!last)
		return job_is_profiled(job) ? error_set(error, "perf left no recording") : 0;

	/* Without an event nothing was sampled, and the file has only tasks. */
	if (!judged->samples.kind || !job->session.event)
		return 0;
	result = name_part(judged, CAPTURE_SAMPLES, &splice, last, &tids, error);

	/* The busiest thread of a stall may be in neither the snapshot nor the trace. */
	if (judged->explanation.session.incident_count)
		collect_threads(&judged->capture.machine, &tids);
	hashmap_free(&tids);
	return result;
}

int judge_job(struct judged_job *judged, const struct assignment *assignment, struct error *error)
{
	struct explanation *explanation = &judged->explanation;
	const struct job *job = &assignment->job;
	struct error later;
	int result;

	perf_files_open(&judged->files, assignment);
	collect_capture(&judged->files, &judged->capture);
	explain_stalls(explanation, &judged->capture);
	result = name_stacks(judged, error);
	judged->capture.manifest.end_date = clock_date(clock_wall_ns());
	judged->has_session = explain_stacks(explanation);
	if (!judged->has_session)
		return result;
	judged->samples = explanation->samples;
	result |= name_samples(judged, result < 0 ? &later : error);
	result |= explain_samples(explanation, job_path(job, "rows").string,
				  result < 0 ? &later : error);
	return job->failure ? error_set(error, "%s", job->failure) : result;
}
