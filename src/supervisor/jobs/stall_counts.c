#include "supervisor/jobs/stall_counts.h"

/* The longest delay is given on request, however short it was. */
static bool is_counted(const struct stall *stall)
{
	return stall->source != SOURCE_LONGEST;
}

static void add(struct metrics *metrics, const struct stall *stall, enum cause cause, int64_t count)
{
	metrics->misses[stall->source] += count;
	if (stall->cpu >= 0)
		metrics_of_cpu(metrics, stall->cpu)->stalls[cause] += count;
}

void stall_counts_add(struct metrics *metrics, const struct stall *stall, enum cause cause)
{
	if (is_counted(stall))
		add(metrics, stall, cause, 1);
}

void stall_counts_add_job(struct metrics *metrics, const struct job *job,
			  const struct outcome *outcome)
{
	bool counted = job->progress == JOB_ESTIMATED && !job_has_doubts(job);

	metrics->unprofiled_stalls += outcome->omitted_stalls;
	for (size_t i = 0; i < outcome->stall_count; i++) {
		const struct outcome_stall *noted = &outcome->stalls[i];
		struct cpu_metrics *of_cpu;

		if (!is_counted(&noted->stall))
			continue;
		if (!counted)
			add(metrics, &noted->stall, noted->cause, 1 + noted->alike);
		metrics->unprofiled_stalls += job_has_recording(job) && !job_is_profiled(job);
		metrics->unsampled_stalls += noted->unsampled;
		if (noted->stall.cpu < 0)
			continue;
		of_cpu = metrics_of_cpu(metrics, noted->stall.cpu);
		for (int kind = 0; kind < SHARE_KIND_COUNT; kind++)
			of_cpu->share_ns[kind] += noted->share_ns[kind];
		if (job->window.kind == WINDOW_SCREENING ||
		    noted->stall.source == SOURCE_REALTIME_HEARTBEAT)
			of_cpu->starved_ns += noted->stall.starved_ns;
	}
}
