#include "supervisor/record/size_limit.h"

#include <sys/stat.h>

#include "supervisor/record/perf_daemon.h"

#define LOOK_EVERY_NS (50 * MILLISECOND_NS)

static int64_t file_bytes(const struct recording *recording)
{
	const struct job_path own = job_data_path(recording->job, JOB_SAMPLER, 0);
	const struct perf_daemon *daemon = recording->recorder->daemon;
	struct stat status;

	if (stat(daemon ? daemon->segments[JOB_SAMPLER].path : own.string, &status) < 0)
		return 0;
	return status.st_size;
}

/* A ring is limit enough. */
void size_limit_enforce(struct size_limit *limit, struct recording *recording, int64_t now_ns,
			struct wakeups *wakeups)
{
	const struct sampling *sampling = &recording->recorder->settings->sampling;
	int64_t most_bytes =
		record_limit_bytes(&sampling->options, sampling->call_graph == CALL_GRAPH_DWARF);

	if (!most_bytes || recording->recorder->kind->sees_the_past)
		return;
	if (now_ns >= limit->next_look_ns) {
		int64_t bytes = file_bytes(recording);

		/* A file that has shrunk is the next segment. */
		limit->written_bytes +=
			bytes < limit->file_bytes ? bytes : bytes - limit->file_bytes;
		limit->file_bytes = bytes;
		limit->next_look_ns = now_ns + LOOK_EVERY_NS;
	}
	wakeups_at(wakeups, limit->next_look_ns);
	if (limit->written_bytes >= most_bytes && now_ns < recording->job->window.until_ns) {
		recording->job->window.until_ns = now_ns;
		recording->job->session.size_limit_bytes = most_bytes;
	}
}
