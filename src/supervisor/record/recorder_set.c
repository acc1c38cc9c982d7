#include "supervisor/record/recorder_set.h"

#include "supervisor/record/kinds.h"
#include "ui/log.h"

static int prepare_tracing(struct tracing *tracing, const struct settings *settings,
			   struct error *error)
{
	const struct tracing_plan plan = {
		settings->rules.deadline_ns > 0 ? TRACING_CALLS :
		settings_trace_stacks(settings) ? TRACING_STACKS :
		settings->history_ns		? TRACING_THREADS :
						  TRACING_HEARTBEATS,
		settings->threads,
		.stacks_at_ticks = !CPU_EQUAL(&settings->sampled, &settings->traced),
		.stacks_at_timerfds = settings->priority,
		.all_polls = settings->rules.by_policy,
	};

	return tracing_prepare(tracing, settings->sampling.perf, &plan, error);
}

/* With the trace if it can, and otherwise without. Sets no_trace if that is why. */
static int open_recorder(struct recorder *recorder, struct error *no_trace, struct error *error)
{
	if (recorder->kind->open(recorder, error) == 0)
		return 0;
	if (!recorder->tracing || error->usage)
		return -1;
	*no_trace = *error;
	recorder->tracing = NULL;
	return recorder->kind->open(recorder, error);
}

int recorder_set_open(struct recorder_set *set, struct error *error)
{
	const struct settings *settings = set->cold.settings;
	const struct recorder_kind *kind = recorder_kind_for(settings);
	const char *needs_trace = settings->expected ? "expect" :
				  settings->threads  ? "thread" :
				  settings->priority ? "priority" :
						       NULL;
	struct error refusal = { 0 }, no_trace = { 0 };

	if (settings->trace && prepare_tracing(&set->tracing, settings, &no_trace) == 0)
		set->cold.tracing = &set->tracing;
	if (kind != &recorder_cold) {
		set->waiting = set->cold;
		set->waiting.kind = kind;
		if (open_recorder(&set->waiting, &no_trace, &refusal) == 0)
			set->cold.tracing = set->waiting.tracing;
		else
			set->waiting.kind = NULL;
	}
	if (!set->waiting.kind && kind != &recorder_cold && (refusal.usage || needs_trace)) {
		*error = refusal;
		return -1;
	}
	if (!set->waiting.kind && open_recorder(&set->cold, &no_trace, error) < 0)
		return error_prefix(error, "cannot profile cpu %s",
				    cpus_format(&settings->cpus).string);
	if (needs_trace && !set->cold.tracing)
		return error_set(error, "--%s needs the trace: %s", needs_trace, no_trace.message);
	if (!set->waiting.kind && kind != &recorder_cold)
		log_warning("falling back from --%s to starting perf at each trigger: %s",
			    kind->name, refusal.message);
	if (settings->trace && !set->cold.tracing)
		log_warning("stalls will be judged from samples alone, without a trace: %s",
			    no_trace.message);
	return 0;
}

void recorder_set_describe(const struct settings *settings, const struct job *job)
{
	static struct tracing tracing;
	struct recorder recorder = { recorder_kind_for(settings), .settings = settings };
	struct error error;

	if (settings->trace && prepare_tracing(&tracing, settings, &error) == 0)
		recorder.tracing = &tracing;
	for (enum job_perf perf = 0; perf < recorder_perfs(&recorder); perf++) {
		const struct job_path path = job_data_path(job, perf, 0);
		struct perf_plan plan =
			recorder_plan(&recorder, perf, &settings->traced,
				      recorder.kind->sees_all_cpus ? STREAM_PATH : path.string,
				      &(struct trace_detail){ 0 });

		perf_plan_print(&plan);
	}
}
