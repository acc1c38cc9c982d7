#include "watch/supervisor.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/resident.h"
#include "sys/signals.h"
#include "ui/log.h"
#include "watch/detect/fifo.h"
#include "watch/detect/monitor.h"
#include "watch/service/async_io.h"
#include "watch/service/systemd.h"
#include "watch/write/hook.h"
#include "watch/write/keep.h"
#include "watch/write/output.h"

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
	struct job_queue job_queue;
	struct sessions sessions;
	struct admission admission;
	struct monitor monitor;
	struct fifo fifo;
	struct systemd systemd;
	int64_t metrics_ns;
};

int supervisor_describe(const struct settings *settings, struct error *error)
{
	return sessions_describe(settings, error);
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
	const struct recorder_kind *kind = supervisor->sessions.waiting.kind ?: &recorder_cold;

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
	systemd_tell(&supervisor->systemd, "READY=1");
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
	const struct worker_plan plan = { .settings = settings,
					  .placement = &supervisor->placement,
					  .counters = &supervisor->sessions.counters };
	cpu_set_t spare;

	resident_reserve_heap();
	systemd_init(&supervisor->systemd);
	metrics_init(&supervisor->metrics, &settings->cpus);
	supervisor->signal_fd = open_signals(error);
	if (supervisor->signal_fd < 0 || check_destinations(supervisor, error) < 0 ||
	    open_control(supervisor, error) < 0 ||
	    job_queue_open(&supervisor->job_queue, &plan, &supervisor->metrics, error) < 0)
		return -1;

	placement_init(&supervisor->placement, &settings->cpus, settings->threshold_ns);
	look_for_early_hogs(&supervisor->placement);
	spare = placement_cpus(&supervisor->placement, ROLE_WORKER);
	if (async_io_start(settings, &supervisor->metrics, &spare, error) < 0 ||
	    sessions_open(&supervisor->sessions, error) < 0 || write_greeting(settings, error) < 0)
		return -1;
	if (settings->oneshot) {
		supervisor->monitor.present = settings->cpus;
		supervisor->admission.requested = true;
		return 0;
	}
	if (monitor_start(&supervisor->monitor, &supervisor->metrics, error) < 0)
		return -1;
	announce_watch(supervisor);
	return 0;
}

/* The first time, what was recorded is written. The second time, it is only kept. */
static void stop(struct supervisor *supervisor)
{
	if (supervisor->sessions.stopped_ns != NEVER_NS)
		job_queue_abandon(&supervisor->job_queue);
	else
		supervisor->sessions.stopped_ns = clock_now_ns();
	job_queue_lose_patience(&supervisor->job_queue, PATIENCE_NONE);
	systemd_tell(&supervisor->systemd, "STOPPING=1");
}

static void take_signals(struct supervisor *supervisor, struct wakeups *wakeups)
{
	for (int turn = 0, number; turn < NSIG && (number = signals_next(supervisor->signal_fd));
	     turn++) {
		if (number == SIGUSR1) {
			supervisor->admission.requested = true;
		} else if (number == SIGUSR2) {
			async_io_print_lateness();
			async_io_write_metrics();
		} else if (number == SIGCONT) {
			supervisor->monitor.absence.continued_ns = clock_now_ns();
		} else if (number != SIGCHLD) {
			stop(supervisor);
		}
	}
	wakeups_on(wakeups, supervisor->signal_fd);
}

static void show_progress(const struct supervisor *supervisor, struct wakeups *wakeups)
{
	const struct job *job = supervisor->sessions.jobs;
	int64_t duration_ns = supervisor->settings->duration_ns;
	int64_t done_ns;

	if (!job) {
		log_progress_clear();
		return;
	}
	done_ns = job->recording.sampling_ns ? clock_now_ns() - job->recording.sampling_ns : 0;
	log_progress("profiling cpu %s: %.1f of %.1f s", cpus_format(&job->recording.cpus).string,
		     (double)MIN(done_ns, duration_ns) / SECOND_NS,
		     (double)duration_ns / SECOND_NS);
	wakeups_at(wakeups, clock_now_ns() + PROGRESS_INTERVAL_NS);
}

static void refresh_metrics(struct supervisor *supervisor, struct wakeups *wakeups)
{
	if (clock_now_ns() >= supervisor->metrics_ns) {
		async_io_write_metrics();
		supervisor->metrics_ns = clock_now_ns() + METRICS_INTERVAL_NS;
	}
	wakeups_at(wakeups, supervisor->metrics_ns);
}

/* Returns whether there is more to do. */
static bool take_turn(struct supervisor *supervisor, struct wakeups *wakeups)
{
	struct sessions *sessions = &supervisor->sessions;
	struct job_queue *job_queue = &supervisor->job_queue;

	take_signals(supervisor, wakeups);
	monitor_tend(&supervisor->monitor, wakeups);
	if (fifo_tend(&supervisor->fifo, wakeups))
		supervisor->admission.requested = true;
	sessions_tend(sessions, wakeups);
	if (supervisor->settings->oneshot)
		show_progress(supervisor, wakeups);
	if (admission_is_closed(&supervisor->admission))
		job_queue_lose_patience(job_queue, PATIENCE_NO_RETRIES);
	job_queue_tend(job_queue, wakeups);
	if (job_queue->plan.outcome->output_gone && sessions->stopped_ns == NEVER_NS)
		stop(supervisor);
	admission_tend(&supervisor->admission, &supervisor->monitor.present, wakeups);
	systemd_tend(&supervisor->systemd, wakeups);
	refresh_metrics(supervisor, wakeups);
	return !admission_is_closed(&supervisor->admission) || sessions->jobs || job_queue->jobs;
}

static void loop(struct supervisor *supervisor)
{
	int64_t burst_end_ns = 0;
	struct wakeups wakeups;

	for (unsigned turn = 1; wakeups_clear(&wakeups), take_turn(supervisor, &wakeups); turn++) {
		int64_t wake_ns = MAX(wakeups.deadline_ns, clock_now_ns());

		wakeups_wait(&wakeups);
		supervisor->monitor.absence.overslept_ns = clock_now_ns() - wake_ns;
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
	self.sessions =
		(struct sessions){ settings, &self.placement, .job_queue = &self.job_queue };
	self.admission.sessions = &self.sessions;
	self.monitor.admission = &self.admission;
	self.monitor.placement = &self.placement;

	result = start(&self, error);
	if (result == 0) {
		loop(&self);
		result = self.job_queue.last_failed;
		async_io_write_metrics();
		if (!settings->oneshot)
			async_io_print_lateness();
	}
	fifo_close(&self.fifo);
	job_queue_close(&self.job_queue);
	sessions_close(&self.sessions);
	async_io_stop();
	return result;
}
