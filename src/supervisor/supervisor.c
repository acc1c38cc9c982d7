#include "supervisor/supervisor.h"

#include <errno.h>
#include <stdlib.h>

#include "perf/script/command.h"
#include "supervisor/detect/task_stat.h"
#include "supervisor/isolation.h"
#include "supervisor/jobs/converter.h"
#include "supervisor/jobs/keep.h"
#include "supervisor/jobs/output.h"
#include "supervisor/realtime_loop.h"
#include "supervisor/service/async_io.h"
#include "supervisor/session_loop.h"
#include "supervisor/threshold.h"
#include "supervisor/visibility.h"
#include "sys/files.h"
#include "sys/idle_group.h"
#include "sys/priority.h"
#include "sys/resident.h"
#include "sys/signals.h"
#include "ui/log.h"

#define BLOCKED_AT_START_NS (10 * SECOND_NS)

struct supervisor {
	struct link link;
	struct realtime_loop realtime;
	struct session_loop loop;
	int result;
	struct error *error;
};

int supervisor_describe(const struct settings *settings, struct error *error)
{
	int converter_fd = -1, result;

	if (settings_want_counters(settings) && (converter_fd = converter_open(error)) < 0)
		return -1;
	result = sessions_describe(settings, converter_fd, error);
	file_close(&converter_fd);
	if (result < 0)
		return -1;
	script_print_command(
		&(struct script_plan){ settings->sampling.perf, "perf.data",
				       .stacks = settings->sampling.call_graph != CALL_GRAPH_NONE,
				       .inlined = settings->inlined });
	return 0;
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

	FOR_EACH_CPU (cpu, &settings->traced)
		if (!settings->oneshot)
			message_say(&lines, clock_date(clock_wall_ns()).string,
				    "watchdog mode started on cpu %d", cpu);
	result = output_append(&output, (struct text[]){ buffer_text(&lines) }, 1, error);
	buffer_free(&lines);
	return result;
}

/* Whatever can be known now must not first show at a stall, weeks from now. */
static int check_destinations(const struct session_loop *loop, struct error *error)
{
	const struct settings *settings = loop->settings;

	if ((settings->exec && hook_queue_check(settings->exec, error) < 0) ||
	    (settings->keep && keep_prepare(settings->keep, error) < 0) ||
	    (settings->metrics && metrics_write(&loop->metrics, settings->metrics, error) < 0))
		return -1;
	return 0;
}

static int open_control(struct session_loop *loop, struct error *error)
{
	const struct settings *settings = loop->settings;

	if (!settings->control ||
	    fifo_open(&loop->fifo, settings->control, settings->control_group, error) == 0)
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
	struct search_cost cost;
	struct snapshot *snapshots = snapshot_take(&placement->watched, 0, &cost);

	for (int i = 0; i < CPU_COUNT(&placement->watched); i++)
		if (snapshot_has_realtime(&snapshots[i]))
			cpus_add(&placement->starved, snapshots[i].cpu);
	placement->taken = placement->starved;
	free(snapshots);
	if (placement->priority)
		priority_set_realtime(0, MAX(priority_own(), placement_loop_priority(placement)));
}

static void enter_phase(struct link *link, enum phase phase)
{
	link->phase = phase;
	link_wake_realtime_loop();
}

static int start_watching(struct session_loop *loop, struct monitor *monitor, struct error *error)
{
	const struct settings *settings = loop->settings;

	inspector_init(&loop->inspector, &settings->traced);
	stalls_init(&loop->stalls, &loop->metrics, loop->link, settings->threshold_ns);
	loop->stalls.counts = !settings->expected;
	threshold_warn(settings, sessions_recorder_name(&loop->stages.sessions));
	isolation_warn(settings, sessions_recorder_name(&loop->stages.sessions));
	visibility_warn();
	miss_intake_begin(&loop->misses);
	if (monitor_start(monitor, loop->link, settings, &loop->metrics, error) < 0)
		return -1;
	if (!loop->placement.priority)
		log_warning(
			"no permission for real-time priority, so a hog on every CPU would starve "
			"the watchdog too; grant CAP_SYS_NICE, or raise RLIMIT_RTPRIO");
	if (resident_lock() < 0)
		log_warning(
			"cannot lock memory, so paging may delay a trigger; grant CAP_IPC_LOCK");
	enter_phase(loop->link, PHASE_WATCHING);
	return 0;
}

static int start_stages(struct session_loop *loop, struct monitor *monitor, struct error *error)
{
	const struct settings *settings = loop->settings;

	look_for_early_hogs(&loop->placement);
	if (async_io_start(settings, &loop->metrics, error) < 0 ||
	    sessions_open(&loop->stages.sessions, settings, &loop->placement, &loop->metrics,
			  loop->stages.jobs.worker.converter_fd, error) < 0 ||
	    write_greeting(settings, error) < 0)
		return -1;
	return settings->oneshot ? 0 : start_watching(loop, monitor, error);
}

/* Our children die with the thread that started them, so this one starts and ends them all. */
static void *run_session_thread(void *context)
{
	struct supervisor *supervisor = context;
	struct session_loop *loop = &supervisor->loop;

	supervisor->result = start_stages(loop, &supervisor->realtime.monitor, supervisor->error);
	if (supervisor->result == 0) {
		session_loop_run(loop);
		supervisor->result = loop->stages.jobs.last_failed || loop->failed;
		miss_intake_close(&loop->misses);
		async_io_write_metrics();
		if (!loop->settings->oneshot)
			async_io_print_lateness();
	}
	job_queue_close(&loop->stages.jobs);
	sessions_close(&loop->stages.sessions);
	async_io_stop();
	idle_group_close();
	enter_phase(loop->link, PHASE_FINISHED);
	return NULL;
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

/* All that can be done at normal priority, with one thread. */
static int prepare(struct supervisor *supervisor, struct error *error)
{
	struct session_loop *loop = &supervisor->loop;
	const struct settings *settings = loop->settings;
	struct worker_process worker = { &loop->placement, .metrics = &loop->metrics };

	isolation_keep_off();
	systemd_init(&loop->systemd);
	metrics_init(&loop->metrics, &settings->cpus, &settings->traced);
	loop->signal_fd = open_signals(error);
	if (loop->signal_fd < 0 || link_open(loop->link, loop->metrics.cpu_count, error) < 0 ||
	    check_destinations(loop, error) < 0 || open_control(loop, error) < 0 ||
	    miss_intake_open(&loop->misses, error) < 0)
		return -1;

	/* After the forks, or the heartbeats would lock all of it. */
	resident_reserve_heap();
	worker.converter_fd = converter_open(error);
	return worker.converter_fd < 0 ?
		       -1 :
		       job_queue_open(&loop->stages.jobs, settings, &worker, error);
}

static bool open_idle_group(void)
{
	char lines[4096], cgroup[CGROUP_BYTES] = "";

	task_stat_parse_cgroup(file_peek(lines, sizeof(lines), "/proc/self/cgroup"), cgroup);
	return idle_group_open(cgroup);
}

static int run_loops(struct supervisor *supervisor, struct error *error)
{
	const struct settings *settings = supervisor->loop.settings;
	struct placement *placement = &supervisor->loop.placement;
	struct realtime_loop *realtime = &supervisor->realtime;
	struct thread_plan plan = { "sessions", .run = run_session_thread, .context = supervisor };

	placement_init(placement, settings, &supervisor->loop.misses.places);
	placement->has_idle_group =
		!settings->oneshot && placement->can_leave_idle && open_idle_group();
	plan.priority = placement_loop_priority(placement);
	*realtime = (struct realtime_loop){ &supervisor->link, .allowed = placement->allowed,
					    .priority = placement->priority };
	errno = thread_start(&realtime->session_thread, &plan);
	if (errno)
		return error_errno(error, "cannot start the sessions thread");
	realtime_loop_run(realtime);
	if (placement->priority)
		priority_set_realtime(0, plan.priority);
	return supervisor->result;
}

int supervisor_run(const struct settings *settings, struct error *error)
{
	/* Static, because threads read parts of it until the process is gone. */
	static struct supervisor supervisor;
	int result;

	supervisor.error = error;
	supervisor.loop =
		(struct session_loop){ settings,
				       &supervisor.link,
				       .stages.admission.settings = settings,
				       .stages.blind.metrics = &supervisor.loop.metrics,
				       .present = settings->traced,
				       .request = settings->oneshot ? WINDOW_STALLS : WINDOW_NONE };
	supervisor.loop.misses =
		(struct miss_intake){ settings, &supervisor.loop.stages, &supervisor.loop.metrics,
				      &supervisor.loop.inspector.cpustat,
				      .present = &supervisor.loop.present };
	result = prepare(&supervisor, error);
	if (result == 0)
		result = run_loops(&supervisor, error);
	miss_intake_close(&supervisor.loop.misses);
	fifo_close(&supervisor.loop.fifo);
	return result;
}
