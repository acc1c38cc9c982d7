#include "watch/record/recorder.h"

#include <fcntl.h>
#include <limits.h>

#include "sys/files.h"

struct launch {
	const struct placement *placement;
	enum role role;
	const struct recording *glimpsing;
};

const struct recorder_kind *recorder_kind_for(const struct settings *settings)
{
	if (settings->history_ns)
		return &recorder_history;
	return settings->armed ? &recorder_armed : &recorder_cold;
}

int64_t recorder_reach_ns(const struct settings *settings)
{
	/* A stall begins a threshold, and part of a heartbeat's period, before its trigger. */
	return settings->history_ns + settings->threshold_ns * 3 / 2;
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
	perf_session_release(&recording->sampler);
	perf_session_release(&recording->tracker);
	args_free(&recording->sample_files);
	args_free(&recording->task_files);
}

/* Reading another process's maps can wait on its lock, so the supervisor leaves this to a child. */
static void save_glimpse(const struct recording *recording, int pid)
{
	char path[PATH_MAX];
	struct error ignored;
	int from;
	int to;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	from = open(path, O_RDONLY | O_CLOEXEC);
	snprintf(path, sizeof(path), "%s%d.maps", recording->prefix, pid);
	to = from < 0 ? -1 : file_open_output(path, O_TRUNC, FILE_PRIVATE, &ignored);
	if (to >= 0)
		file_copy(from, to);
	file_close(&from);
	file_close(&to);
}

static int prepare_perf(void *context)
{
	const struct launch *launch = context;

	for (size_t i = 0; launch->glimpsing && i < RECORDING_GLIMPSES; i++)
		if (launch->glimpsing->glimpse_pids[i])
			save_glimpse(launch->glimpsing, launch->glimpsing->glimpse_pids[i]);
	placement_settle_perf(launch->placement, launch->role);
	return 0;
}

int recorder_start_perf(const struct recorder *recorder, struct perf_session *perf,
			struct perf_plan *plan, enum role role, const struct recording *glimpsing,
			struct error *error)
{
	struct launch launch = { recorder->placement, role, glimpsing };
	int result;

	plan->in_child = prepare_perf;
	plan->context = &launch;
	result = perf_session_start(perf, plan, error);
	perf_plan_free(plan);
	return result;
}

void recorder_move_perf(const struct recorder *recorder, const struct perf_session *perf,
			enum role role)
{
	if (perf->child.running)
		placement_apply(recorder->placement, perf->child.pid, role);
}
