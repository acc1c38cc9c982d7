#include "watch/supervisor.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/log.h"
#include "sys/resident.h"
#include "sys/signals.h"
#include "watch/chores.h"
#include "watch/fifo.h"
#include "watch/hook.h"
#include "watch/keep.h"
#include "watch/lookout.h"
#include "watch/output.h"
#include "watch/service.h"

#define METRICS_INTERVAL_NS (15 * SECOND_NS)
#define PROGRESS_INTERVAL_NS (100 * MILLISECOND_NS)
#define BLOCKED_AT_START_NS (10 * SECOND_NS)

/* However many signals or children call for it, the loop leaves its CPU to others in between. */
#define TURNS_IN_A_BURST 100
#define BURST_NS (20 * MILLISECOND_NS)

struct supervisor {
	const struct settings *settings;
	int signal_fd;
	struct placement placement;
	struct metrics metrics;
	struct backlog backlog;
	struct studio studio;
	struct desk desk;
	struct lookout lookout;
	struct fifo fifo;
	struct service service;
	int64_t metrics_ns;
};

int supervisor_describe(const struct settings *settings, struct error *error)
{
	return studio_describe(settings, error);
}

static bool wait_a_while(void *context, int64_t waited_ns)
{
	(void)context;
	return waited_ns < BLOCKED_AT_START_NS;
}

/* A oneshot writes nothing here, and so only learns whether it could. */
static int write_greeting(const struct settings *settings, struct error *error)
{
	const struct output output = { settings->output, settings->output_bytes, wait_a_while,
				       NULL };
	struct buffer lines = { 0 };
	int result;

	FOR_EACH_CPU (cpu, &settings->cpus)
		if (!settings->oneshot)
			message_say(&lines, clock_wall_ns(), "watchdog mode started on cpu %d",
				    cpu);
	result = output_append(&output, (struct text[]){ buffer_text(&lines) }, 1, error);
	buffer_free(&lines);
	return result;
}

/* Whatever can be known now must not first show at a stall, weeks from now. */
static int check_destinations(const struct supervisor *supervisor, struct error *error)
{
	const struct settings *settings = supervisor->settings;

	if ((settings->exec && hook_check(settings->exec, error) < 0) ||
	    (settings->keep && keep_prepare(settings->keep, error) < 0) ||
	    (settings->metrics &&
	     metrics_write(&supervisor->metrics, settings->metrics, error) < 0))
		return -1;
	return 0;
}

static int open_control(struct supervisor *supervisor, struct error *error)
{
	const struct settings *settings = supervisor->settings;

	if (!settings->control || fifo_open(&supervisor->fifo, settings->control, error) == 0)
		return 0;
	if (!settings->control_optional)
		return -1;
	if (!error->number)
		log_warning("%s", error->message);
	return 0;
}

/*
 * Before any heartbeat can tell, the first perfs must avoid or outrank a hog that is there already.
 * This also brings in the pages that the first stall will need.
 */
static void look_for_early_hogs(struct placement *placement)
{
	struct snapshot *snapshots =
		memory_alloc((size_t)CPU_COUNT(&placement->watched), sizeof(*snapshots));
	size_t count = 0;

	FOR_EACH_CPU (cpu, &placement->watched)
		snapshots[count++].cpu = cpu;
	snapshot_take(snapshots, count, 0);
	while (count--)
		if (snapshot_has_realtime(&snapshots[count]))
			cpus_add(&placement->starved, snapshots[count].cpu);
	placement->taken = placement->starved;
	free(snapshots);
}

static void announce_watch(const struct supervisor *supervisor)
{
	const struct settings *settings = supervisor->settings;
	const struct recorder_kind *kind = supervisor->studio.waiting.kind ?: &recorder_cold;

	if (!supervisor->placement.priority)
		log_warning(
			"no permission for real-time priority, so a hog on every CPU would starve "
			"the watchdog too; grant CAP_SYS_NICE, or raise RLIMIT_RTPRIO");
	if (resident_lock() < 0)
		log_warning(
			"cannot lock memory, so paging may delay a trigger; grant CAP_IPC_LOCK");
	log_info("watching cpu %s: threshold %s, %s recorder%s%s",
		 cpus_format(&settings->cpus).string, clock_duration(settings->threshold_ns).string,
		 kind->name, supervisor->fifo.path ? ", control FIFO " : "",
		 supervisor->fifo.path ?: "");
	service_tell(&supervisor->service, "READY=1");
	if (settings->ready_fd)
		file_write_all(settings->ready_fd, TEXT("\n"));
}

static int open_signals(struct error *error)
{
	struct sigaction hangup;

	/* A blocked signal is delivered to a signalfd even under nohup. */
	sigaction(SIGHUP, NULL, &hangup);
	signals_survive_failed_writes();
	return signals_open(error, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD, SIGCONT,
			    hangup.sa_handler == SIG_IGN ? 0 : SIGHUP);
}

static int start(struct supervisor *supervisor, struct error *error)
{
	const struct settings *settings = supervisor->settings;
	const struct job job = { .settings = settings,
				 .placement = &supervisor->placement,
				 .counters = &supervisor->studio.counters };
	cpu_set_t spare;

	resident_reserve_heap();
	service_init(&supervisor->service);
	metrics_init(&supervisor->metrics, &settings->cpus);
	supervisor->signal_fd = open_signals(error);
	if (supervisor->signal_fd < 0 || check_destinations(supervisor, error) < 0 ||
	    open_control(supervisor, error) < 0 ||
	    backlog_open(&supervisor->backlog, &job, &supervisor->metrics, error) < 0)
		return -1;

	placement_init(&supervisor->placement, &settings->cpus, settings->threshold_ns);
	look_for_early_hogs(&supervisor->placement);
	spare = placement_cpus(&supervisor->placement, ROLE_WORKER);
	if (chores_start(settings, &supervisor->metrics, &spare, error) < 0 ||
	    studio_open(&supervisor->studio, error) < 0 || write_greeting(settings, error) < 0)
		return -1;
	if (settings->oneshot) {
		supervisor->lookout.present = settings->cpus;
		supervisor->desk.requested = true;
		return 0;
	}
	if (lookout_start(&supervisor->lookout, &supervisor->metrics, error) < 0)
		return -1;
	announce_watch(supervisor);
	return 0;
}

/* The first time, what was recorded is written. The second time, it is only kept. */
static void stop(struct supervisor *supervisor)
{
	if (supervisor->studio.stopped_ns != NEVER_NS)
		backlog_abandon(&supervisor->backlog);
	else
		supervisor->studio.stopped_ns = clock_now_ns();
	backlog_lose_patience(&supervisor->backlog, PATIENCE_NONE);
	service_tell(&supervisor->service, "STOPPING=1");
}

static void take_signals(struct supervisor *supervisor, struct wakeups *wakeups)
{
	for (int turn = 0, number; turn < NSIG && (number = signals_next(supervisor->signal_fd));
	     turn++) {
		if (number == SIGUSR1) {
			supervisor->desk.requested = true;
		} else if (number == SIGUSR2) {
			chores_print_lateness();
			chores_write_metrics();
		} else if (number == SIGCONT) {
			supervisor->lookout.absence.continued_ns = clock_now_ns();
		} else if (number != SIGCHLD) {
			stop(supervisor);
		}
	}
	wakeups_on(wakeups, supervisor->signal_fd);
}

static void show_progress(const struct supervisor *supervisor, struct wakeups *wakeups)
{
	const struct take *take = supervisor->studio.takes;
	int64_t duration_ns = supervisor->settings->duration_ns;
	int64_t done_ns;

	if (!take) {
		log_progress_clear();
		return;
	}
	done_ns = take->recording.sampling_ns ? clock_now_ns() - take->recording.sampling_ns : 0;
	log_progress("profiling cpu %s: %.1f of %.1f s", cpus_format(&take->recording.cpus).string,
		     (double)MIN(done_ns, duration_ns) / SECOND_NS,
		     (double)duration_ns / SECOND_NS);
	wakeups_at(wakeups, clock_now_ns() + PROGRESS_INTERVAL_NS);
}

static void refresh_metrics(struct supervisor *supervisor, struct wakeups *wakeups)
{
	if (clock_now_ns() >= supervisor->metrics_ns) {
		chores_write_metrics();
		supervisor->metrics_ns = clock_now_ns() + METRICS_INTERVAL_NS;
	}
	wakeups_at(wakeups, supervisor->metrics_ns);
}

/* Returns whether there is more to do. */
static bool take_turn(struct supervisor *supervisor, struct wakeups *wakeups)
{
	struct studio *studio = &supervisor->studio;
	struct backlog *backlog = &supervisor->backlog;

	take_signals(supervisor, wakeups);
	lookout_tend(&supervisor->lookout, wakeups);
	if (fifo_tend(&supervisor->fifo, wakeups))
		supervisor->desk.requested = true;
	studio_tend(studio, wakeups);
	if (supervisor->settings->oneshot)
		show_progress(supervisor, wakeups);
	if (desk_is_closed(&supervisor->desk))
		backlog_lose_patience(backlog, PATIENCE_NO_RETRIES);
	backlog_tend(backlog, wakeups);
	if (backlog->job.outcome->output_gone && studio->stopped_ns == NEVER_NS)
		stop(supervisor);
	desk_tend(&supervisor->desk, &supervisor->lookout.present, wakeups);
	service_tend(&supervisor->service, wakeups);
	refresh_metrics(supervisor, wakeups);
	return !desk_is_closed(&supervisor->desk) || studio->takes || backlog->takes;
}

static void loop(struct supervisor *supervisor)
{
	int64_t burst_end_ns = 0;
	struct wakeups wakeups;

	for (unsigned turn = 1; wakeups_clear(&wakeups), take_turn(supervisor, &wakeups); turn++) {
		int64_t wake_ns = MAX(wakeups.deadline_ns, clock_now_ns());

		wakeups_wait(&wakeups);
		supervisor->lookout.absence.overslept_ns = clock_now_ns() - wake_ns;
		if (turn % TURNS_IN_A_BURST)
			continue;
		wakeups_clear(&wakeups);
		wakeups_at(&wakeups, burst_end_ns);
		wakeups_wait(&wakeups);
		burst_end_ns = clock_now_ns() + BURST_NS;
	}
}

int supervisor_run(const struct settings *settings, struct error *error)
{
	/* Static, because the heartbeats read parts of it until the process is gone. */
	static struct supervisor self;
	int result;

	self.settings = settings;
	self.studio = (struct studio){ settings, &self.placement, .backlog = &self.backlog };
	self.desk.studio = &self.studio;
	self.lookout.desk = &self.desk;
	self.lookout.placement = &self.placement;

	result = start(&self, error);
	if (result == 0) {
		loop(&self);
		result = self.backlog.last_failed;
		chores_write_metrics();
		if (!settings->oneshot)
			chores_print_lateness();
	}
	fifo_close(&self.fifo);
	backlog_close(&self.backlog);
	studio_close(&self.studio);
	chores_stop();
	return result;
}
