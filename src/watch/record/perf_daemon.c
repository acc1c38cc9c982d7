#include "watch/record/perf_daemon.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "ui/log.h"
#include "ui/quote.h"

#define FIRST_BACKOFF_NS (250 * MILLISECOND_NS)
#define LONGEST_BACKOFF_NS MINUTE_NS

/* A file starts with what /proc held some time after the cut; the one before covers that time. */
#define TASK_MARGIN_NS SECOND_NS

static void plan_perfs(const struct settings *settings, const struct perf_daemon *perf_daemon,
		       const cpu_set_t *cpus, struct perf_plan plans[2])
{
	plans[0] = (struct perf_plan){ sampling_spec(&settings->sampling, cpus), .tied = true };
	plans[1] = (struct perf_plan){ sampling_tracker_spec(&settings->sampling), .tied = true };
	perf_daemon->style->adapt_sampler(settings, &plans[0].record);
	plans[0].record.path = perf_daemon->sampler.path;
	plans[1].record.path = perf_daemon->tracker.path;
	plans[0].record.in_segments = plans[1].record.in_segments = true;
}

void perf_daemon_describe(const struct recorder *recorder, const struct perf_daemon_style *style)
{
	struct perf_daemon perf_daemon = { .style = style,
					   .sampler.path = "samples.data",
					   .tracker.path = "tasks.data" };
	struct perf_plan plans[2];

	plan_perfs(recorder->settings, &perf_daemon, &recorder->settings->cpus, plans);
	perf_plan_print(&plans[0]);
	perf_plan_print(&plans[1]);
}

static void name_reel(struct segments *segments, const struct workspace *workspace,
		      const char *name)
{
	free(segments->path);
	segments->path = memory_format("%s/%s", workspace->path, name);
}

static int start(struct recorder *recorder, struct error *error)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;
	struct perf_plan plans[2];
	cpu_set_t cpus;
	int result;

	if (cpus_online(&cpus, error) < 0)
		return -1;
	CPU_AND(&cpus, &cpus, &recorder->settings->cpus);
	name_reel(&perf_daemon->sampler, recorder->workspace, "samples.data");
	name_reel(&perf_daemon->tracker, recorder->workspace, "tasks.data");
	plan_perfs(recorder->settings, perf_daemon, &cpus, plans);
	result = recorder_start_perf(recorder, &perf_daemon->sampler.perf, &plans[0], ROLE_SAMPLER,
				     NULL, error);
	if (result == 0)
		result = recorder_start_perf(recorder, &perf_daemon->tracker.perf, &plans[1],
					     ROLE_TRACKER, NULL, error);
	perf_plan_free(&plans[1]);
	perf_daemon->running = result == 0;
	return result;
}

static void halt(struct perf_daemon *perf_daemon)
{
	segments_halt(&perf_daemon->sampler);
	segments_halt(&perf_daemon->tracker);
	perf_daemon->running = perf_daemon->enabled = perf_daemon->hurrying =
		perf_daemon->outdated = false;
}

bool perf_daemon_is_ready(const struct perf_daemon *perf_daemon)
{
	return perf_daemon->running && perf_daemon->sampler.perf.ready_ns &&
	       perf_daemon->tracker.perf.ready_ns;
}

static int tend_reels(struct perf_daemon *perf_daemon, struct wakeups *wakeups, struct error *error)
{
	struct segments *reels[] = { &perf_daemon->sampler, &perf_daemon->tracker };

	for (size_t i = 0; i < COUNT_OF(reels); i++)
		if (!segments_tend(reels[i], wakeups))
			return perf_result(&reels[i]->perf.child, "perf", error) < 0 ?
				       -1 :
				       error_set(error, "perf ended by itself");
	return 0;
}

int perf_daemon_open(struct recorder *recorder, const struct perf_daemon_style *style,
		     struct error *error)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon =
		memory_alloc(1, sizeof(*perf_daemon));
	struct wakeups wakeups;
	int result;

	perf_daemon->style = style;
	result = start(recorder, error);
	while (result == 0) {
		wakeups_clear(&wakeups);
		wakeups_at(&wakeups, clock_now_ns() + RECORDER_OPEN_POLL_NS);
		result = tend_reels(perf_daemon, &wakeups, error);
		if (perf_daemon_is_ready(perf_daemon))
			break;
		wakeups_wait(&wakeups);
	}
	if (result < 0)
		perf_daemon_close(recorder);
	return result;
}

int perf_daemon_begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	const struct perf_daemon *perf_daemon = recorder->perf_daemon;

	if (!perf_daemon_is_ready(perf_daemon) || perf_daemon->outdated)
		return error_set(error, "the waiting perf is being restarted");
	recording->sampling_ns = clock_now_ns();
	recording->perf_pids[0] = perf_daemon->sampler.perf.child.pid;
	recording->perf_pids[1] = perf_daemon->tracker.perf.child.pid;
	return 0;
}

static void conclude(const struct perf_daemon *perf_daemon, struct recording *recording)
{
	segments_collect(&perf_daemon->sampler, recording->from_ns, &recording->sample_files);
	segments_collect(&perf_daemon->tracker, recording->from_ns - TASK_MARGIN_NS,
			 &recording->task_files);
	recording->state = RECORDING_OVER;
}

static void recover(struct recorder *recorder, const struct error *error)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;
	int64_t now_ns = clock_now_ns();

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		if (each->state == RECORDING_OVER)
			continue;
		conclude(perf_daemon, each);
		each->failed = true;
		each->failure = *error;
	}
	halt(perf_daemon);

	/* A perf that had run for a good while is started again at once. */
	if (now_ns - perf_daemon->restart_ns > LONGEST_BACKOFF_NS)
		perf_daemon->backoff_ns = 0;
	perf_daemon->restart_ns = now_ns + perf_daemon->backoff_ns;
	perf_daemon->backoff_ns =
		MIN(MAX(2 * perf_daemon->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	perf_daemon->announce = true;
	recorder->failures++;
	log_warning("%s; restarting the waiting perf", error->message);
}

/* Returns whether any recording still needs the perfs. */
static bool tend_recordings(struct recorder *recorder)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;
	bool needed = false;

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		bool samples_cut;
		bool tasks_cut;

		if (each->state != RECORDING_OVER && clock_now_ns() >= each->until_ns) {
			each->state = RECORDING_CLOSING;
			samples_cut = segments_cover(&perf_daemon->sampler, each->until_ns);
			tasks_cut = segments_cover(&perf_daemon->tracker, each->until_ns);
			if (samples_cut && tasks_cut)
				conclude(perf_daemon, each);
		}
		needed = needed || each->state != RECORDING_OVER;
	}
	return needed;
}

/* The earliest that a recording reaches back to, whether it is there already or begins now. */
static int64_t earliest_wanted_ns(const struct recorder *recorder)
{
	int64_t from_ns = clock_now_ns() - recorder_reach_ns(recorder->settings);

	for (const struct recording *each = recorder->recordings; each; each = each->next)
		from_ns = MIN(from_ns, each->from_ns);
	return from_ns;
}

void perf_daemon_tend(struct recorder *recorder, struct wakeups *wakeups)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;
	struct error error;

	if (perf_daemon->running && tend_reels(perf_daemon, wakeups, &error) < 0)
		recover(recorder, &error);
	if (!tend_recordings(recorder) && perf_daemon->outdated)
		halt(perf_daemon);
	if (!perf_daemon->running && clock_now_ns() >= perf_daemon->restart_ns) {
		if (start(recorder, &error) < 0)
			recover(recorder, &error);
		wakeups_at(wakeups, 0);
	}
	if (!perf_daemon->running)
		wakeups_at(wakeups, perf_daemon->restart_ns);
	if (perf_daemon->sampler.asked_ns || perf_daemon->tracker.asked_ns)
		wakeups_at(wakeups, clock_now_ns() + REEL_REMINDER_NS);
	if (perf_daemon->announce && perf_daemon_is_ready(perf_daemon)) {
		perf_daemon->announce = false;
		log_info("the waiting perf is ready again");
	}
	segments_prune(&perf_daemon->sampler, earliest_wanted_ns(recorder));
	segments_prune(&perf_daemon->tracker, earliest_wanted_ns(recorder) - TASK_MARGIN_NS);
}

void perf_daemon_move(struct recorder *recorder, bool cpu_returned)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;

	if (cpu_returned && perf_daemon->running)
		perf_daemon->outdated = perf_daemon->announce = true;
	recorder_move_perf(recorder, &perf_daemon->sampler.perf,
			   perf_daemon->hurrying ? ROLE_URGENT : ROLE_SAMPLER);
	recorder_move_perf(recorder, &perf_daemon->tracker.perf, ROLE_TRACKER);
}

void perf_daemon_close(struct recorder *recorder)
{
	struct perf_daemon *perf_daemon = recorder->perf_daemon;

	if (!perf_daemon)
		return;
	halt(perf_daemon);
	segments_prune(&perf_daemon->sampler, NEVER_NS);
	segments_prune(&perf_daemon->tracker, NEVER_NS);
	free(perf_daemon->sampler.path);
	free(perf_daemon->tracker.path);
	free(perf_daemon);
	recorder->perf_daemon = NULL;
}
