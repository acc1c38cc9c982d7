#include "perf/names/own_recording.h"

#include <unistd.h>

#include "perf/data/datafile.h"

const char *const *own_recording_environment(struct own_recording *own, const char *const *command)
{
	if (command && !own->options->no_perf_maps)
		runtime_switches_make(&own->switches, command);
	return (const char *const *)own->switches.environment.argv;
}

void own_recording_hold(struct own_recording *own, int pid)
{
	held_files_add(&own->held, pid);
}

struct names_plan own_recording_names(const struct own_recording *own, pid_t command)
{
	return (struct names_plan){ .asks_runtimes = !own->options->no_perf_maps,
				    .holder = getpid(),
				    .switches = &own->switches,
				    .command = command };
}

int64_t own_recording_note_size_limit(const char *path, int64_t limit_bytes,
				      struct session *session)
{
	int64_t last_ns = datafile_cut_off_ns(path, limit_bytes);

	if (last_ns)
		session->size_limit_bytes = limit_bytes;
	return last_ns;
}

void own_recording_free(struct own_recording *own)
{
	held_files_release(&own->held, close);
	args_free(&own->switches.environment);
}
