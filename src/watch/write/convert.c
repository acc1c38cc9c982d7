#include "watch/write/convert.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/diagnosis.h"
#include "perf/data/splice.h"
#include "perf/script/script.h"
#include "profile/writer.h"
#include "sys/cgroup.h"
#include "sys/files.h"
#include "ui/log.h"
#include "ui/quote.h"
#include "watch/detect/snapshot.h"

#define LARGEST_MAPS_BYTES ((size_t)16 << 20)

struct consumers {
	const struct recording *recording;
	pid_t supervisor;
	struct writer writer;
	struct diagnosis diagnosis;
};

static struct script_plan plan_script(const struct settings *settings, const char *data_path)
{
	return (struct script_plan){ .perf = settings->sampling.perf,
				     .data_path = data_path,
				     .stacks = settings->sampling.call_graph != CALL_GRAPH_NONE,
				     .inlined = settings->inlined,
				     .name = "the recording" };
}

void convert_describe(const struct settings *settings)
{
	const struct script_plan plan = plan_script(settings, "perf.data");
	struct args args = { 0 };

	script_args(&plan, &args);
	quote_print_command(&args);
	args_free(&args);
}

static const char *comm_of(const struct session *session, int pid)
{
	for (size_t i = 0; i < session->incident_count; i++)
		for (size_t j = 0; j < session->incidents[i].suspect_count; j++)
			if (session->incidents[i].suspects[j].pid == pid)
				return session->incidents[i].suspects[j].comm;
	return NULL;
}

static size_t load_glimpses(const struct job *job, struct glimpse *glimpses, struct buffer *maps)
{
	size_t count = 0;

	for (size_t i = 0; i < RECORDING_GLIMPSES; i++) {
		int pid = job->recording.glimpse_pids[i];
		char *path = memory_format("%s%d.maps", job->recording.prefix, pid);
		struct error ignored;

		if (pid && file_load(path, LARGEST_MAPS_BYTES, &maps[i], &ignored) == 0)
			glimpses[count++] = (struct glimpse){ pid, comm_of(&job->session, pid),
							      buffer_text(&maps[i]) };
		free(path);
	}
	return count;
}

void convert_gather(struct job *job, struct conversion *conversion)
{
	const struct recording *recording = &job->recording;
	const struct args *samples = &recording->sample_files;
	struct buffer maps[RECORDING_GLIMPSES] = { 0 };
	struct glimpse glimpses[RECORDING_GLIMPSES];
	struct splice splice = { .samples = samples,
				 .tasks = &recording->task_files,
				 .glimpses = glimpses,
				 .cpus = recording->cpus,
				 .from_ns = recording->from_ns,
				 .until_ns = recording->until_ns };
	struct error error;

	if (!samples->count)
		return;
	splice.glimpse_count = load_glimpses(job, glimpses, maps);
	snprintf(conversion->data_path, PATH_MAX, "%sperf.data", recording->prefix);
	unlink(conversion->data_path);
	if (splice_write(&splice, conversion->data_path, &error) < 0) {
		unlink(conversion->data_path);
		snprintf(conversion->data_path, PATH_MAX, "%s", samples->argv[samples->count - 1]);
		if (access(conversion->data_path, F_OK) < 0)
			conversion->data_path[0] = '\0';
		else
			log_warning("some samples or names may be missing: %s", error.message);
	} else if (splice.tasks_lost) {
		log_warning("some processes may lack names: perf lost records of tasks");
	}
	for (size_t i = 0; i < RECORDING_GLIMPSES; i++)
		buffer_free(&maps[i]);
}

/* Without a spare CPU these may outrank the culprit, and are not to be blamed. */
static bool is_ours(const struct consumers *consumers, int pid)
{
	const int *perfs = consumers->recording->perf_pids;

	return pid > 0 && (pid == consumers->supervisor || pid == perfs[0] || pid == perfs[1]);
}

static int consume(void *state, const struct sample *sample, struct error *error)
{
	struct consumers *consumers = state;

	if (!is_ours(consumers, sample->pid))
		diagnosis_add(&consumers->diagnosis, sample);
	return writer_add(&consumers->writer, sample, error);
}

static int map_rows(FILE *stream, const char *path, struct text *rows, struct error *error)
{
	off_t size = fflush(stream) == 0 && !ferror(stream) ? ftello(stream) : -1;
	void *bytes = size > 0 ?
			      mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fileno(stream), 0) :
			      NULL;

	if (size < 0 || bytes == MAP_FAILED)
		return error_errno(error, "cannot write %s", path);
	*rows = (struct text){ bytes, (size_t)size };
	return 0;
}

/* Through a file, since the verdict goes before the rows and is known only after them. */
static int write_rows(const struct script_plan *plan, struct session *session,
		      struct consumers *consumers, struct text *rows, struct error *error)
{
	const struct sink sink = { .sample = consume, .state = consumers };
	char path[PATH_MAX];
	struct error later;
	FILE *stream;
	int result;
	int fd;

	snprintf(path, sizeof(path), "%srows", consumers->recording->prefix);
	fd = file_open_output(path, O_RDWR | O_TRUNC, FILE_PRIVATE, error);
	if (fd < 0)
		return -1;
	stream = fdopen(fd, "w");
	if (!stream)
		memory_exhausted();
	writer_init(&consumers->writer, stream, plan->stacks ? COLUMNS_STACK : 0);
	result = script_read(plan, session, &sink, error);
	if (writer_finish(&consumers->writer, result < 0 ? &later : error) < 0 ||
	    map_rows(stream, path, rows, result < 0 ? &later : error) < 0)
		result = -1;
	fclose(stream);
	return result;
}

static void name_containers(struct incident *incident)
{
	struct buffer name = { 0 };

	for (size_t i = 0; i < incident->suspect_count; i++) {
		struct suspect *suspect = &incident->suspects[i];

		name.length = 0;
		cgroup_container_name(text_of(suspect->cgroup), "", &name);
		text_copy(buffer_text(&name), suspect->container, sizeof(suspect->container));
	}
	buffer_free(&name);
}

int convert_job(const struct settings *settings, struct job *job, struct conversion *conversion,
		struct error *error)
{
	const struct script_plan plan = plan_script(settings, conversion->data_path);
	struct consumers consumers = { .recording = &job->recording, .supervisor = getppid() };
	int result = 0;

	for (size_t i = 0; i < job->session.incident_count; i++)
		name_containers(&job->session.incidents[i]);
	diagnosis_init(&consumers.diagnosis, &job->session);
	consumers.diagnosis.look_up = snapshot_look_up;
	if (conversion->data_path[0])
		result = write_rows(&plan, &job->session, &consumers, &conversion->rows, error);
	else if (job_is_session(job))
		result = error_set(error, "perf left no recording");
	diagnosis_finish(&consumers.diagnosis);
	if (job->recording.failed)
		*error = job->recording.failure;
	return job->recording.failed ? -1 : result;
}
