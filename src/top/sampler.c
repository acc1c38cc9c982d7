#include "top/sampler.h"

#include <stdio.h>

#include "perf/permission.h"
#include "perf/script/script.h"
#include "ui/log.h"

static struct perf_plan perf_plan_of(const struct top_plan *plan, const char *path)
{
	struct perf_plan perf = {
		.record = { plan->perf, path, plan->scope, .frequency_hz = plan->frequency_hz,
			    .call_graph = plan->call_graph,
			    .stack_bytes = plan->options.stack_bytes, .in_segments = true }
	};

	record_spec_add_event(&perf.record, plan->event, NULL);
	return perf;
}

void top_sampler_print_command(const struct top_plan *plan)
{
	struct perf_plan perf = perf_plan_of(plan, "perf.data");

	perf.record.without_build_ids = true;
	perf_plan_print(&perf);
}

int top_sampler_open(struct top_sampler *sampler, const struct top_plan *plan, struct error *error)
{
	struct segments *segments = &sampler->segments;
	struct perf_plan perf;
	int result;

	*sampler = (struct top_sampler){ .plan = plan, .segments.copies_proc = true };
	segments_init(segments);
	if (workspace_create(&sampler->workspace, error) < 0)
		return -1;
	snprintf(segments->path, sizeof(segments->path), "%s/perf.data", sampler->workspace.path);
	perf = perf_plan_of(plan, segments->path);
	perf.record.without_build_ids = record_spec_can_omit_build_ids(plan->perf);
	if (plan->scope.pids && !plan->scope.mode && permission_denies_kernel(plan->perf)) {
		log_warning("only user space is sampled; " PERMISSION_ADVICE);
		perf.record.scope.mode = SCOPE_USER;
	}
	result = perf_session_start(&segments->perf, &perf, error) ?:
			 perf_session_await(&segments->perf, error);
	perf_plan_free(&perf);
	segments->enabled = true;
	sampler->since_ns = clock_now_ns();
	if (!plan->scope.duration_ns ||
	    __builtin_add_overflow(sampler->since_ns, plan->scope.duration_ns, &sampler->end_ns))
		sampler->end_ns = NEVER_NS;
	return result;
}

/* Until perf has cut its file, or has ended with the last process. False if told to stop. */
static bool await_cut(struct top_sampler *sampler, int64_t due_ns, int stop_fd)
{
	struct segments *segments = &sampler->segments;

	for (struct wakeups wakeups;;) {
		wakeups_clear(&wakeups);
		sampler->has_ended = !segments_poll(segments, clock_now_ns(), &wakeups);
		if (sampler->has_ended)
			return true;
		if (clock_now_ns() < due_ns)
			wakeups_at(&wakeups, due_ns);
		else if (segments_cover(segments, due_ns, clock_now_ns(), &wakeups))
			return true;
		wakeups_on(&wakeups, stop_fd);
		wakeups_wait(&wakeups);
		if (wakeups_fired(&wakeups, stop_fd))
			return false;
	}
}

static int read_files(struct top_sampler *sampler, struct top_snapshot *snapshot,
		      struct error *error)
{
	const struct top_plan *plan = sampler->plan;
	const struct sink sink = { .sample = top_snapshot_add, .state = snapshot };
	struct symbols symbols = { 0 };
	struct script_plan script = {
		.perf = plan->perf,
		.stacks = true,
		.inlined = plan->inlined,
		.name = "the recording",
		.names = { &symbols, .own = true, .asks_runtimes = !plan->options.no_perf_maps },
	};
	struct session session;
	int result = 0;

	session_init_here(&session, SESSION_ONESHOT);
	session.number = 1;
	session.frequency_hz = plan->frequency_hz;
	while (!result &&
	       (script.data_path = segments_next(&sampler->segments, &sampler->files_taken)))
		result = script_read(&script, &session, &sink, error);
	segments_prune(&sampler->segments, NEVER_NS);
	snapshot->lost_samples = session.lost_samples;
	snapshot->wall_ns = session.wall_ns;
	symbols_describe_gaps(&symbols, &snapshot->warnings);
	symbols_free(&symbols);
	session_free(&session);
	return result;
}

int top_sampler_next(struct top_sampler *sampler, int stop_fd, struct top_snapshot **snapshot,
		     struct error *error)
{
	const struct top_plan *plan = sampler->plan;
	struct segments *segments = &sampler->segments;
	const int64_t due_ns = MIN(sampler->since_ns + plan->interval_ns, sampler->end_ns);
	int64_t cut_ns;

	if (sampler->has_ended || !await_cut(sampler, due_ns, stop_fd))
		return 0;
	if (sampler->has_ended && perf_session_result(&segments->perf, error) < 0)
		return -1;
	cut_ns = sampler->has_ended ? clock_now_ns() : segments->cut_ns;
	sampler->has_ended |= ++sampler->count == plan->count || cut_ns >= sampler->end_ns;
	*snapshot = top_snapshot_new();
	(*snapshot)->length_ns = cut_ns - sampler->since_ns;

	/* Otherwise each slow reading would leave more to read than the one before. */
	if (sampler->is_slow && !sampler->has_ended)
		segments_enable(segments, false);
	if (read_files(sampler, *snapshot, error) < 0) {
		top_snapshot_free(*snapshot);
		return -1;
	}
	sampler->since_ns = segments->enabled ? cut_ns : clock_now_ns();
	sampler->is_slow = clock_now_ns() - cut_ns > plan->interval_ns;
	if (!sampler->has_ended)
		segments_enable(segments, true);
	return 1;
}

void top_sampler_close(struct top_sampler *sampler)
{
	segments_halt(&sampler->segments);
	segments_free(&sampler->segments);
	workspace_remove(&sampler->workspace);
}
