#include "supervisor/record/size_limit.h"

#include <sys/stat.h>

#include "supervisor/record/perf_daemon.h"

#define LOOK_EVERY_NS (50 * MILLISECOND_NS)

static int64_t recorded_bytes(const struct recording *recording)
{
	const struct perf_daemon *daemon = recording->recorder->daemon;
	struct excerpt excerpts[MOST_EXCERPTS];
	struct stat status;
	int64_t bytes = 0;

	if (!daemon)
		return stat(job_data_path(recording->job, JOB_SAMPLER, 0).string, &status) < 0 ?
			       0 :
			       status.st_size;
	for (int i = stream_since(&daemon->streams[JOB_SAMPLER], recording->sampling_ns, excerpts);
	     i--;)
		bytes += excerpts[i].records.end - excerpts[i].records.start;
	return bytes;
}

/* A stream is in memory, so it has the default limit whatever it records. */
void size_limit_enforce(struct size_limit *limit, struct recording *recording, int64_t now_ns,
			struct wakeups *wakeups)
{
	const struct sampling *sampling = &recording->recorder->settings->sampling;
	int64_t most_bytes =
		record_limit_bytes(&sampling->options, sampling->call_graph == CALL_GRAPH_DWARF ||
							       recording->recorder->daemon);

	if (!most_bytes || !recording->sampling_ns)
		return;
	if (now_ns >= limit->next_look_ns) {
		limit->next_look_ns = now_ns + LOOK_EVERY_NS;
		if (recorded_bytes(recording) >= most_bytes &&
		    now_ns < recording->job->window.until_ns) {
			recording->job->window.until_ns = now_ns;
			recording->job->session.size_limit_bytes = most_bytes;
		}
	}
	wakeups_at(wakeups, limit->next_look_ns);
}
