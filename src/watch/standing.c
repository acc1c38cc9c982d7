#include "watch/standing.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "sys/log.h"

#define FIRST_BACKOFF_NS (250 * MILLISECOND_NS)
#define LONGEST_BACKOFF_NS MINUTE_NS

/* A file starts with what /proc held some time after the cut; the one before covers that time. */
#define TASK_MARGIN_NS SECOND_NS

static void build_commands(const struct recorder *recorder, struct standing *standing,
			   const cpu_set_t *cpus, struct args commands[2], struct child_plan *plan)
{
	const struct settings *settings = recorder->settings;

	sampling_args(&settings->sampling, cpus, &commands[0]);
	standing->style->sampler_args(settings, &commands[0]);
	if (standing->style->controlled)
		control_attach(&standing->control, &commands[0], plan);
	reel_args(&standing->sampler, &commands[0]);
	sampling_tracker_args(&settings->sampling, &commands[1]);
	reel_args(&standing->tracker, &commands[1]);
}

void standing_describe(const struct recorder *recorder, const struct standing_style *style)
{
	struct standing standing = { .style = style,
				     .sampler.path = "samples.data",
				     .tracker.path = "tasks.data",
				     .control = { .command_fds[0] = 3, .ack_fds[1] = 4 } };
	struct args commands[2] = { 0 };

	build_commands(recorder, &standing, &recorder->settings->cpus, commands,
		       &(struct child_plan){ 0 });
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		args_print(&commands[i]);
		args_free(&commands[i]);
	}
}

static void name_reel(struct reel *reel, const struct workspace *workspace, const char *name)
{
	free(reel->path);
	reel->path = memory_format("%s/%s", workspace->path, name);
}

static int start(struct recorder *recorder, struct error *error)
{
	struct standing *standing = recorder->standing;
	struct args commands[2] = { 0 };
	struct child_plan plan = { 0 };
	cpu_set_t cpus;
	int result;

	if (cpus_online(&cpus, error) < 0 ||
	    (standing->style->controlled && control_open(&standing->control, error) < 0))
		return -1;
	CPU_AND(&cpus, &cpus, &recorder->settings->cpus);
	name_reel(&standing->sampler, recorder->workspace, "samples.data");
	name_reel(&standing->tracker, recorder->workspace, "tasks.data");
	build_commands(recorder, standing, &cpus, commands, &plan);
	result = recorder_start_perf(recorder, &standing->sampler.perf, &commands[0], plan,
				     ROLE_SAMPLER, NULL, error);
	if (result == 0)
		result = recorder_start_perf(recorder, &standing->tracker.perf, &commands[1],
					     (struct child_plan){ 0 }, ROLE_TRACKER, NULL, error);
	args_free(&commands[0]);
	args_free(&commands[1]);
	standing->running = result == 0;
	return result;
}

static void halt(struct standing *standing)
{
	reel_halt(&standing->sampler);
	reel_halt(&standing->tracker);
	control_close(&standing->control);
	standing->running = standing->enabled = standing->hurrying = standing->outdated = false;
}

bool standing_is_ready(const struct standing *standing)
{
	return standing->running && standing->sampler.perf.ready_ns &&
	       standing->tracker.perf.ready_ns;
}

static int tend_reels(struct standing *standing, struct wakeups *wakeups, struct error *error)
{
	struct reel *reels[] = { &standing->sampler, &standing->tracker };

	for (size_t i = 0; i < COUNT_OF(reels); i++)
		if (!reel_tend(reels[i], wakeups))
			return perf_result(&reels[i]->perf.child, "perf", error) < 0 ?
				       -1 :
				       error_set(error, "perf ended by itself");
	return 0;
}

int standing_open(struct recorder *recorder, const struct standing_style *style,
		  struct error *error)
{
	struct standing *standing = recorder->standing = memory_alloc(1, sizeof(*standing));
	struct wakeups wakeups;
	int result;

	standing->style = style;
	result = start(recorder, error);
	while (result == 0) {
		wakeups_clear(&wakeups);
		wakeups_at(&wakeups, clock_now_ns() + RECORDER_OPEN_POLL_NS);
		result = tend_reels(standing, &wakeups, error);
		if (standing_is_ready(standing))
			break;
		wakeups_wait(&wakeups);
	}
	if (result < 0)
		standing_close(recorder);
	return result;
}

int standing_begin(struct recorder *recorder, struct recording *recording, struct error *error)
{
	const struct standing *standing = recorder->standing;

	if (!standing_is_ready(standing) || standing->outdated)
		return error_set(error, "the waiting perf is being restarted");
	recording->sampling_ns = clock_now_ns();
	recording->perf_pids[0] = standing->sampler.perf.child.pid;
	recording->perf_pids[1] = standing->tracker.perf.child.pid;
	return 0;
}

static void conclude(const struct standing *standing, struct recording *recording)
{
	reel_collect(&standing->sampler, recording->from_ns, &recording->sample_files);
	reel_collect(&standing->tracker, recording->from_ns - TASK_MARGIN_NS,
		     &recording->task_files);
	recording->state = RECORDING_OVER;
}

static void recover(struct recorder *recorder, const struct error *error)
{
	struct standing *standing = recorder->standing;
	int64_t now_ns = clock_now_ns();

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		if (each->state == RECORDING_OVER)
			continue;
		conclude(standing, each);
		each->failed = true;
		each->failure = *error;
	}
	halt(standing);

	/* A perf that had run for a good while is started again at once. */
	if (now_ns - standing->restart_ns > LONGEST_BACKOFF_NS)
		standing->backoff_ns = 0;
	standing->restart_ns = now_ns + standing->backoff_ns;
	standing->backoff_ns =
		MIN(MAX(2 * standing->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
	standing->announce = true;
	recorder->failures++;
	log_warning("%s; restarting the waiting perf", error->message);
}

/* Returns whether any recording still needs the perfs. */
static bool tend_recordings(struct recorder *recorder)
{
	struct standing *standing = recorder->standing;
	bool needed = false;

	for (struct recording *each = recorder->recordings; each; each = each->next) {
		bool samples_cut;
		bool tasks_cut;

		if (each->state != RECORDING_OVER && clock_now_ns() >= each->until_ns) {
			each->state = RECORDING_CLOSING;
			samples_cut = reel_cover(&standing->sampler, each->until_ns);
			tasks_cut = reel_cover(&standing->tracker, each->until_ns);
			if (samples_cut && tasks_cut)
				conclude(standing, each);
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

void standing_tend(struct recorder *recorder, struct wakeups *wakeups)
{
	struct standing *standing = recorder->standing;
	struct error error;

	if (standing->running && tend_reels(standing, wakeups, &error) < 0)
		recover(recorder, &error);
	if (!tend_recordings(recorder) && standing->outdated)
		halt(standing);
	if (!standing->running && clock_now_ns() >= standing->restart_ns) {
		if (start(recorder, &error) < 0)
			recover(recorder, &error);
		wakeups_at(wakeups, 0);
	}
	if (!standing->running)
		wakeups_at(wakeups, standing->restart_ns);
	if (standing->sampler.asked_ns || standing->tracker.asked_ns)
		wakeups_at(wakeups, clock_now_ns() + REEL_REMINDER_NS);
	if (standing->announce && standing_is_ready(standing)) {
		standing->announce = false;
		log_info("the waiting perf is ready again");
	}
	reel_prune(&standing->sampler, earliest_wanted_ns(recorder));
	reel_prune(&standing->tracker, earliest_wanted_ns(recorder) - TASK_MARGIN_NS);
}

void standing_move(struct recorder *recorder, bool cpu_returned)
{
	struct standing *standing = recorder->standing;

	if (cpu_returned && standing->running)
		standing->outdated = standing->announce = true;
	recorder_move_perf(recorder, &standing->sampler.perf,
			   standing->hurrying ? ROLE_URGENT : ROLE_SAMPLER);
	recorder_move_perf(recorder, &standing->tracker.perf, ROLE_TRACKER);
}

void standing_close(struct recorder *recorder)
{
	struct standing *standing = recorder->standing;

	if (!standing)
		return;
	halt(standing);
	reel_prune(&standing->sampler, NEVER_NS);
	reel_prune(&standing->tracker, NEVER_NS);
	free(standing->sampler.path);
	free(standing->tracker.path);
	free(standing);
	recorder->standing = NULL;
}
