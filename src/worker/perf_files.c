#include "worker/perf_files.h"

#include <unistd.h>

void perf_files_open(struct perf_files *files, const struct assignment *assignment)
{
	*files = (struct perf_files){ .assignment = assignment };
	for (enum job_perf perf = 0; perf < JOB_PERFS; perf++)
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
