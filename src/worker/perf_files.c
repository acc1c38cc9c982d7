#include "worker/perf_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perf/data/unpipe.h"
#include "ui/log.h"

/* A link among the job's files leads to it, and only for this process. */
static void add_excerpts(struct args *paths, const struct job_path *path,
			 const struct excerpt *excerpts, int count)
{
	int fd = memfd_create("perf.data", MFD_CLOEXEC);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
	char target[32];

	snprintf(target, sizeof(target), "/proc/self/fd/%d", fd);
	unlink(path->string);
	if (stream)
		unpipe_write(excerpts, (size_t)count, stream);
	if (stream && fflush(stream) == 0 && !ferror(stream) && symlink(target, path->string) == 0)
		args_add(paths, path->string);
	else
		log_warning("cannot make %s: %s", path->string, strerror(errno));
}

/* Each tracker's file begins with what /proc held, so those stay apart. */
static void add_stream(struct args *paths, const struct job *job, enum job_perf perf)
{
	int step = perf == JOB_TRACKER ? 1 : job->file_counts[perf];

	for (int i = 0; i < job->file_counts[perf]; i += step) {
		const struct job_path path = job_data_path(job, perf, i);

		add_excerpts(paths, &path, &job->excerpts[perf][i], step);
	}
	for (int i = 0; i < job->file_counts[perf]; i++)
		fcntl(job->excerpts[perf][i].records.fd, F_SETFD, FD_CLOEXEC);
}

void perf_files_open(struct perf_files *files, const struct assignment *assignment)
{
	*files = (struct perf_files){ .assignment = assignment };
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
		if (assignment->job.is_streamed)
			add_stream(&files->paths[perf], &assignment->job, perf);
		else
			job_data_paths(&assignment->job, perf, &files->paths[perf]);
	saved_maps_read(&assignment->job, &files->maps);
}

const char *perf_files_last_samples(const struct perf_files *files)
{
	const struct args *paths = &files->paths[JOB_SAMPLER];
	const char *last = paths->count ? paths->argv[paths->count - 1] : NULL;

	return last && access(last, F_OK) == 0 ? last : NULL;
}

struct splice perf_files_samples(const struct perf_files *files, const struct window *window)
{
	const struct assignment *assignment = files->assignment;

	return (struct splice){
		.samples = &files->paths[JOB_SAMPLER],
		.tasks = &files->paths[JOB_TRACKER],
		.processes = files->maps.processes,
		.process_count = files->maps.count,
		.cpus = window->cpus,
		.from_ns = window->from_ns,
		.until_ns = window->until_ns,
		.is_whole_recording = text_is(text_of(assignment->job.session.recorder), "cold"),
		.drops_data_mappings = assignment->settings.sampling.call_graph != CALL_GRAPH_DWARF,
	};
}

struct splice perf_files_stacks(const struct perf_files *files, const struct hashmap *times)
{
	return (struct splice){ &files->paths[JOB_TRACER], &files->paths[JOB_TRACKER],
				.until_ns = files->assignment->job.window.until_ns,
				.times = times };
}
