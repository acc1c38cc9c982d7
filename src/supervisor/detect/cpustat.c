#include "supervisor/detect/cpustat.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

#define READING_INTERVAL_NS (250 * MILLISECOND_NS)
#define LINE_BYTES 200

/* Columns of a "cpuN" line in /proc/stat. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMNS };

/* Version 1's cpu controller if there is one, or else version 2; and only if it can throttle. */
static int open_cgroup_stat(void)
{
	char stat_path[PATH_MAX] = "";
	char lines[2048];
	struct text rest = file_peek(lines, sizeof(lines), "/proc/self/cgroup");

	while (rest.length) {
		struct text path = text_cut(&rest, '\n');
		struct text controllers = (text_cut(&path, ':'), text_cut(&path, ':'));
		bool version_1 =
			text_is(controllers, "cpu") || text_starts_with(controllers, "cpu,");

		if (!version_1 && controllers.length)
			continue;
		if (path.length > 1 || !version_1)
			snprintf(stat_path, sizeof(stat_path), "/sys/fs/cgroup/%.*s%.*s/cpu.stat",
				 TEXT_ARGS(controllers), TEXT_ARGS(path));
		if (version_1)
			break;
	}
	return open(stat_path, O_RDONLY | O_CLOEXEC);
}

static struct text reread(int fd, char *array, size_t size)
{
	ssize_t got = fd < 0 ? 0 : pread(fd, array, size, 0);

	return (struct text){ array, got > 0 ? (size_t)got : 0 };
}

static int64_t read_throttles(const struct cpustat *cpustat)
{
	char lines[1024];
	struct text rest = reread(cpustat->cgroup_fd, lines, sizeof(lines));
	int64_t throttles;

	while (rest.length)
		if (text_is(text_word(&rest), "nr_throttled") &&
		    text_to_int64(text_word(&rest), &throttles))
			return throttles;
	return -1;
}

static int64_t read_queued_ns(const struct cpustat *cpustat)
{
	char line[96];
	struct text rest = reread(cpustat->schedstat_fd, line, sizeof(line));
	int64_t queued_ns;

	text_word(&rest);
	return text_to_int64(text_word(&rest), &queued_ns) ? queued_ns : -1;
}

static void read_cpus(struct cpustat *cpustat, struct cpustat_reading *reading)
{
	struct text rest = reread(cpustat->stat_fd, cpustat->text, cpustat->text_bytes);
	int64_t tick_ns = SECOND_NS / sysconf(_SC_CLK_TCK);

	for (int cpu = 0; cpu < cpustat->cpu_count; cpu++)
		reading->cpus[cpu].window_ns = -1;
	while (text_skip(&rest, "cpu")) {
		struct text line = text_cut(&rest, '\n');
		int64_t ticks[COLUMNS] = { 0 };
		int cpu;

		if (!text_to_int(text_cut(&line, ' '), &cpu) || cpu < 0 ||
		    cpu >= cpustat->cpu_count)
			continue;
		for (int column = 0; column < COLUMNS; column++)
			text_to_int64(text_word(&line), &ticks[column]);
		reading->cpus[cpu] = (struct cpu_load){
			.window_ns = reading->time_ns,
			.idle_ns = (ticks[IDLE] + ticks[IOWAIT]) * tick_ns,
			.irq_ns = ticks[IRQ] * tick_ns,
			.softirq_ns = ticks[SOFTIRQ] * tick_ns,
			.steal_ns = ticks[STEAL] * tick_ns,
		};
	}
}

/* The slot after the latest is scratch, until cpustat_poll() makes it the latest. */
static size_t next_slot(const struct cpustat *cpustat)
{
	return (cpustat->latest + 1) % CPUSTAT_READINGS;
}

void cpustat_read(struct cpustat *cpustat)
{
	struct cpustat_reading *reading = &cpustat->readings[next_slot(cpustat)];

	reading->time_ns = clock_now_ns();
	reading->queued_ns = read_queued_ns(cpustat);
	reading->throttles = read_throttles(cpustat);
	read_cpus(cpustat, reading);
}

void cpustat_init(struct cpustat *cpustat, const cpu_set_t *cpus)
{
	*cpustat = (struct cpustat){ 0 };
	cpustat->cpu_count = cpus_last(cpus) + 1;
	cpustat->text_bytes = (size_t)(cpustat->cpu_count + 1) * LINE_BYTES;
	cpustat->text = memory_alloc(cpustat->text_bytes, 1);
	for (size_t i = 0; i < CPUSTAT_READINGS; i++)
		cpustat->readings[i].cpus =
			memory_alloc((size_t)cpustat->cpu_count, sizeof(struct cpu_load));
	cpustat->stat_fd = open("/proc/stat", O_RDONLY | O_CLOEXEC);
	cpustat->schedstat_fd = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	cpustat->cgroup_fd = open_cgroup_stat();
	cpustat_read(cpustat);
	cpustat->latest = next_slot(cpustat);
}

int64_t cpustat_poll(struct cpustat *cpustat)
{
	if (clock_now_ns() >= cpustat->readings[cpustat->latest].time_ns + READING_INTERVAL_NS) {
		cpustat_read(cpustat);
		cpustat->latest = next_slot(cpustat);
	}
	return cpustat->readings[cpustat->latest].time_ns + READING_INTERVAL_NS;
}

static const struct cpu_load unknown_load = { -1, -1, -1, -1, -1, -1, -1 };

static int64_t grown(int64_t before, int64_t after)
{
	return before < 0 || after < 0 ? -1 : MAX(after - before, 0);
}

struct growth cpustat_since(const struct cpustat *cpustat, int cpu, int64_t since_ns)
{
	const struct cpustat_reading *now = &cpustat->readings[next_slot(cpustat)];
	const struct cpustat_reading *then = &cpustat->readings[cpustat->latest];
	struct growth growth = { .load = unknown_load };

	for (size_t back = 1; back < CPUSTAT_READINGS - 1 && then->time_ns > since_ns; back++) {
		const struct cpustat_reading *older =
			&cpustat->readings[(cpustat->latest + CPUSTAT_READINGS - back) %
					   CPUSTAT_READINGS];

		then = older->time_ns ? older : then;
	}
	growth.queued_ns = grown(then->queued_ns, now->queued_ns);
	growth.throttles = grown(then->throttles, now->throttles);
	growth.load.window_ns = grown(then->cpus[cpu].window_ns, now->cpus[cpu].window_ns);
	if (growth.load.window_ns >= 0) {
		growth.load.idle_ns = grown(then->cpus[cpu].idle_ns, now->cpus[cpu].idle_ns);
		growth.load.irq_ns = grown(then->cpus[cpu].irq_ns, now->cpus[cpu].irq_ns);
		growth.load.softirq_ns =
			grown(then->cpus[cpu].softirq_ns, now->cpus[cpu].softirq_ns);
		growth.load.steal_ns = grown(then->cpus[cpu].steal_ns, now->cpus[cpu].steal_ns);
	}
	return growth;
}

struct cpu_load cpustat_load_during(struct cpustat *cpustat, const struct stall *stall)
{
	if (stall->cpu < 0 || stall->cpu >= cpustat->cpu_count)
		return unknown_load;
	if (cpustat->readings[next_slot(cpustat)].time_ns < stall->end_ns)
		cpustat_read(cpustat);
	return cpustat_since(cpustat, stall->cpu, stall->start_ns).load;
}
