#include "supervisor/jobs/convert.h"

#include <unistd.h>

#include "supervisor/detect/snapshot.h"
#include "supervisor/jobs/account.h"
#include "supervisor/record/saved_maps.h"
#include "ui/log.h"
#include "verdict/diagnosis.h"

struct conversion {
	const struct job *job;
	pid_t supervisor;
	struct session_writer *writer;
	struct diagnosis diagnosis;
};

static struct script_plan plan_script(const struct settings *settings, const char *data_path)
{
	return (struct script_plan){ .perf = settings->sampling.perf,
				     .data_path = data_path,
				     .stacks = settings->sampling.call_graph != CALL_GRAPH_NONE,
				     .inlined = settings->inlined,
				     .name = "the recording",
				     .names.asks_runtimes =
					     !settings->sampling.options.no_perf_maps,
				     .names.holder = getppid() };
}

void convert_describe(const struct settings *settings)
{
	const struct script_plan plan = plan_script(settings, "perf.data");

	session_writer_print_command(&plan);
}

struct job_path convert_gather(const struct settings *settings, const struct job *job)
{
	int sample_files = job->file_counts[JOB_SAMPLER];
	struct job_path data = job_path(job, "perf.data");
	struct args files[JOB_PERFS] = { 0 };
	struct saved_maps maps;
	struct splice splice = { .samples = &files[JOB_SAMPLER],
				 .tasks = &files[JOB_TRACKER],
				 .processes = maps.processes,
				 .cpus = job->session.cpus,
				 .from_ns = job->from_ns,
				 .until_ns = job->until_ns,
				 .is_whole_recording =
					 text_is(text_of(job->session.recorder), "cold"),
				 .drops_data_mappings =
					 settings->sampling.call_graph != CALL_GRAPH_DWARF };
	struct error error;

	if (sample_files <= 0)
		return (struct job_path){ "" };
	for (enum job_perf perf = 0; perf <= JOB_TRACKER; perf++)
		job_data_paths(job, perf, &files[perf]);
	saved_maps_read(job, &maps);
	splice.process_count = maps.count;
	unlink(data.string);
	if (splice_write(&splice, NULL, data.string, &error) < 0) {
		unlink(data.string);
		data = job_data_path(job, JOB_SAMPLER, sample_files - 1);
		if (access(data.string, F_OK) < 0)
			data.string[0] = '\0';
		else
			log_warning("some samples or names may be missing: %s", error.message);
	}
	saved_maps_free(&maps);
	args_free(&files[JOB_SAMPLER]);
	args_free(&files[JOB_TRACKER]);
	return data;
}

/* Without a spare CPU these may outrank the culprit, and are not to be blamed. */
static bool is_ours(const struct conversion *conversion, int pid)
{
	const int *perfs = conversion->job->perf_pids;

	return pid > 0 && (pid == conversion->supervisor || pid == perfs[JOB_SAMPLER] ||
			   pid == perfs[JOB_TRACKER] || pid == perfs[JOB_TRACER]);
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct conversion *conversion = state;

	if (!is_ours(conversion, sample->pid))
		diagnosis_add(&conversion->diagnosis, sample);
	return conversion->job->refusal ? 0 : session_writer_add(conversion->writer, sample, error);
}

int convert_job(const struct settings *settings, struct job *job, const char *data_path,
		struct session_writer *writer, struct error *error)
{
	const struct script_plan script = plan_script(settings, data_path);
	struct conversion conversion = { job, getppid(), .writer = writer };
	const struct sink sink = { .sample = add_sample, .state = &conversion };
	int result = 0;

	for (size_t i = 0; i < job->session.incident_count; i++)
		account_complete_tasks(&job->session.incidents[i]);
	session_writer_init(writer, &job->session, &job->symbols,
			    script.stacks ? COLUMNS_STACK : 0);
	diagnosis_init(&conversion.diagnosis, &job->session);
	conversion.diagnosis.look_up = snapshot_look_up;
	if (*data_path)
		result = session_writer_spool(writer, job_path(job, "rows").string, &script, &sink,
					      error);
	else if (job_is_session(job))
		result = error_set(error, "perf left no recording");
	diagnosis_finish(&conversion.diagnosis);
	return job->failure ? error_set(error, "%s", job->failure) : result;
}
