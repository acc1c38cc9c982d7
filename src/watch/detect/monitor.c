#include "watch/detect/monitor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/files.h"
#include "ui/log.h"
#include "watch/service/async_io.h"

#define ABSENT_POLL_NS (250 * MILLISECOND_NS)

struct post {
	struct heartbeat heartbeat;
	struct detector detector;
	struct cpu_metrics *metrics;
	int64_t due_ns;	    /* as read at the start of this turn */
	int64_t counted_ns; /* of the current stall */
	bool fresh;	    /* a stall has begun, and is not yet filed */
	bool filed;
	bool may_be_ours;
	struct growth growth;
	int hog_pid; /* until it is first seen not to be runnable; or 0 */
	int hog_tid;
};

/* The part of each period in which the kernel lets no real-time task run. */
static int64_t throttling_gap_ns(void)
{
	int64_t period_us;
	int64_t runtime_us;

	if (!file_read_int("/proc/sys/kernel/sched_rt_period_us", &period_us) ||
	    !file_read_int("/proc/sys/kernel/sched_rt_runtime_us", &runtime_us) || runtime_us < 0)
		return 0;
	return (period_us - runtime_us) * MICROSECOND_NS;
}

int monitor_start(struct monitor *monitor, struct metrics *metrics, struct error *error)
{
	const struct settings *settings = monitor->admission->sessions->settings;

	if (pipe2(monitor->news_fds, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_errno(error, "cannot make a pipe for the heartbeats");
	monitor->rhythm = rhythm_for(settings->threshold_ns, throttling_gap_ns());
	monitor->present = settings->cpus;
	monitor->posts = memory_alloc(metrics->cpu_count, sizeof(*monitor->posts));
	cpustat_init(&monitor->cpustat, &settings->cpus);
	for (; monitor->post_count < metrics->cpu_count; monitor->post_count++) {
		struct post *post = &monitor->posts[monitor->post_count];

		post->metrics = &metrics->cpus[monitor->post_count];
		post->heartbeat = (struct heartbeat){ .cpu = post->metrics->cpu,
						      .rhythm = &monitor->rhythm,
						      .news_fd = monitor->news_fds[1],
						      .lateness = &post->metrics->lateness };
		detector_init(&post->detector, &monitor->rhythm, post->metrics->cpu);
		if (heartbeat_start(&post->heartbeat, error) < 0)
			return -1;
	}
	return 0;
}

static void note_starved_cpus(struct monitor *monitor)
{
	struct placement *placement = monitor->placement;
	cpu_set_t starved;
	cpu_set_t taken;

	CPU_ZERO(&starved);
	CPU_ZERO(&taken);
	for (struct post *post = monitor->posts; post < monitor->posts + monitor->post_count;
	     post++) {
		post->metrics->starved = post->detector.stall.ongoing;
		if (post->metrics->starved)
			cpus_add(&starved, post->metrics->cpu);
		if (post->metrics->starved && !post->fresh && !post->may_be_ours)
			cpus_add(&taken, post->metrics->cpu);
	}
	if (!CPU_EQUAL(&starved, &placement->starved))
		async_io_write_metrics();
	else if (CPU_EQUAL(&taken, &placement->taken))
		return;
	placement->starved = starved;
	placement->taken = taken;
	sessions_move(monitor->admission->sessions, false);
}

/* Without a snapshot, the stall was our own absence. */
static void file_stall(struct monitor *monitor, struct post *post, const struct snapshot *snapshot)
{
	const struct stall *stall = &post->detector.stall;
	bool ours = !snapshot || self_check_held_ourselves_up(stall, snapshot, &post->growth);
	const struct suspect *hog;
	struct incident incident;

	if (ours)
		detector_excuse(&post->detector, clock_now_ns());
	incident_init(&incident, stall);
	if (ours) {
		incident.verdict.cause = CAUSE_SELF;
		incident.judged = true;
		incident.stall.starved_ns = -1;
	} else {
		incident.load = post->growth.load;
		incident.load.runnable = snapshot->runnable;
		incident.load.partial = snapshot->partial ? true : -1;
		for (size_t i = 0; i < snapshot->count; i++)
			incident_add_suspect(&incident, &snapshot->suspects[i]);
	}
	hog = incident_highest_realtime(&incident);
	post->hog_pid = hog ? hog->pid : 0;
	post->hog_tid = hog ? hog->tid : 0;
	post->may_be_ours = ours || self_check_may_be_ours(snapshot);
	post->fresh = false;
	post->counted_ns = 0;
	post->filed = admission_file_incident(monitor->admission, &incident);
}

static void search(struct monitor *monitor, struct snapshot *snapshots, size_t count)
{
	int64_t before_ns = clock_thread_ns();

	snapshot_take(snapshots, count, monitor->admission->sessions->job_queue->worker.pid);
	monitor->absence.search_cpu = sched_getcpu();
	monitor->absence.search_end_ns = clock_now_ns();
	monitor->absence.search_ran_ns = clock_thread_ns() - before_ns;
}

/* Stalls that began together share one pass over /proc, and one session. */
static void file_fresh_stalls(struct monitor *monitor)
{
	struct post *end = monitor->posts + monitor->post_count;
	struct snapshot *snapshots = NULL;
	size_t capacity = 0;
	size_t count = 0;

	for (struct post *post = monitor->posts; post < end; post++) {
		const struct stall *stall = &post->detector.stall;

		if (!post->fresh)
			continue;
		post->growth = cpustat_since(&monitor->cpustat, stall->cpu, stall->start_ns);
		if (self_check_was_absent(stall, &monitor->absence, &post->growth))
			file_stall(monitor, post, NULL);
		else
			MEMORY_PUSH(snapshots, count, capacity)->cpu = stall->cpu;
	}
	if (!count)
		return;
	note_starved_cpus(monitor);
	sessions_alert(monitor->admission->sessions);
	search(monitor, snapshots, count);
	count = 0;
	for (struct post *post = monitor->posts; post < end; post++) {
		const struct stall *stall = &post->detector.stall;

		if (!post->fresh)
			continue;

		/* If a quota has held us up meanwhile, the kernel has only now counted that. */
		post->growth = cpustat_since(&monitor->cpustat, stall->cpu, stall->start_ns);
		file_stall(monitor, post, &snapshots[count++]);
	}
	free(snapshots);
}

static void follow_stall(struct monitor *monitor, struct post *post)
{
	const struct stall *stall = &post->detector.stall;

	post->metrics->starved_ns += stall->starved_ns - post->counted_ns;
	post->counted_ns = stall->starved_ns;
	if (post->filed)
		admission_follow_stall(monitor->admission, stall);
}

static void step(struct monitor *monitor, struct post *post, const struct beat *beat,
		 int64_t now_ns)
{
	for (;;) {
		enum finding finding;

		/* After we were kept from looking, news can end a stall that is not yet filed. */
		if (post->fresh && beat->due_ns > post->detector.settles_ns)
			file_fresh_stalls(monitor);
		finding = detector_step(&post->detector, beat, now_ns);
		if (finding == FOUND_NOTHING)
			return;
		if (finding == FOUND_BEGINNING)
			post->fresh = true;
		else
			follow_stall(monitor, post);
	}
}

static void hear_news(struct monitor *monitor)
{
	struct heartbeat_news news;

	while (read(monitor->news_fds[0], &news, sizeof(news)) == sizeof(news))
		for (size_t i = 0; i < monitor->post_count; i++)
			if (monitor->posts[i].heartbeat.cpu == news.cpu)
				step(monitor, &monitor->posts[i], &news.beat, clock_now_ns());
}

static void look_at_hog(struct post *post, int64_t now_ns)
{
	enum hog_state state = HOG_RESTING;

	if (post->detector.stall.ongoing && !post->fresh && post->hog_pid)
		state = snapshot_hog_state(post->hog_pid, post->hog_tid, post->heartbeat.cpu);
	if (state == HOG_RUNNABLE)
		detector_hog_stays(&post->detector, now_ns);
	else
		post->hog_pid = 0;
	if (state == HOG_GONE)
		detector_hog_left(&post->detector, post->due_ns, now_ns);
}

static void note_presence(struct monitor *monitor, const struct post *post)
{
	bool present = post->due_ns != NEVER_NS;
	int cpu = post->heartbeat.cpu;
	struct error ignored;
	cpu_set_t online;

	if (present == cpus_has(&monitor->present, cpu))
		return;
	if (present) {
		cpus_add(&monitor->present, cpu);
		log_info("cpu %d is back, and watched again", cpu);
		sessions_move(monitor->admission->sessions, true);
		return;
	}
	CPU_CLR((size_t)cpu, &monitor->present);
	log_warning("cpu %d %s; it will be watched when it returns", cpu,
		    cpus_online(&online, &ignored) == 0 && cpus_has(&online, cpu) ?
			    "is no longer in our cpuset" :
			    "has gone offline");
}

void monitor_tend(struct monitor *monitor, struct wakeups *wakeups)
{
	int64_t now_ns = clock_now_ns();
	struct post *end;

	if (!monitor->posts)
		return;
	end = monitor->posts + monitor->post_count;

	/* In this order: a beat still due after now_ns is truly late, and its news comes before. */
	for (struct post *post = monitor->posts; post < end; post++)
		post->due_ns = post->heartbeat.due_ns;
	hear_news(monitor);
	for (struct post *post = monitor->posts; post < end; post++) {
		look_at_hog(post, now_ns);
		step(monitor, post, &(struct beat){ post->due_ns, now_ns, false }, now_ns);
		if (self_check_has_lapsed(now_ns - post->due_ns, monitor->rhythm.threshold_ns))
			post->may_be_ours = false;
	}
	file_fresh_stalls(monitor);
	note_starved_cpus(monitor);

	for (struct post *post = monitor->posts; post < end; post++) {
		if (post->detector.stall.ongoing)
			follow_stall(monitor, post);
		note_presence(monitor, post);
		wakeups_at(wakeups,
			   post->due_ns == NEVER_NS ?
				   now_ns + ABSENT_POLL_NS :
				   detector_deadline(&post->detector, post->due_ns, now_ns));
	}
	wakeups_on(wakeups, monitor->news_fds[0]);
	cpustat_tend(&monitor->cpustat, now_ns);
}
