#include "stat/kernel_stats.h"

#include <math.h>

#include "sys/clock.h"
#include "sys/files.h"

#define PROC_STAT_LIMIT_BYTES ((size_t)4 << 20)

/* The columns of a CPU in /proc/stat. Those of guests, which follow, are part of the first two. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMNS };

struct pressure {
	int64_t waited_us; /* negative while unknown */
	int64_t time_ns;
	double share; /* of the latest interval */
};

void kernel_stats_init(struct kernel_stats *stats, const struct scope *scope,
		       const struct args *cgroups)
{
	struct error ignored;

	*stats = (struct kernel_stats){ .scope = scope, .pressures = HASHMAP_OF(struct pressure) };
	if (cgroups->count)
		cgroup_mount_point(stats->cgroup_root, &ignored);
	else
		hashmap_add(&stats->pressures, TEXT(""));
	for (size_t i = 0; i < cgroups->count; i++)
		hashmap_add(&stats->pressures, text_of(cgroups->argv[i]));
}

void kernel_stats_free(struct kernel_stats *stats)
{
	hashmap_free(&stats->pressures);
}

static bool is_busy(int column, enum scope_mode mode)
{
	if (column == USER || column == NICE)
		return mode != SCOPE_KERNEL;
	return (column == SYSTEM || column == IRQ || column == SOFTIRQ) && mode != SCOPE_USER;
}

static void read_cpu(struct kernel_stats *stats, struct text line)
{
	struct text name = text_word(&line);
	struct cpu_ticks now = { 0 };
	int64_t ticks;
	int cpu;

	if (!text_skip(&name, "cpu") || !text_to_int(name, &cpu) || cpu < 0 || cpu >= CPUS_MAX)
		return;
	for (int column = 0; column < COLUMNS && text_to_int64(text_word(&line), &ticks);
	     column++) {
		now.all += ticks;
		now.busy += is_busy(column, stats->scope->mode) ? ticks : 0;
	}
	stats->spent[cpu] = (struct cpu_ticks){ now.busy - stats->ticks[cpu].busy,
						now.all - stats->ticks[cpu].all };
	stats->ticks[cpu] = now;
}

/* "some avg10=0.00 avg60=0.00 avg300=0.00 total=123456" */
static void read_pressure(const char *root, const char *cgroup, struct pressure *pressure)
{
	char contents[256];
	struct text rest = *cgroup ? file_peek(contents, sizeof(contents), "%s/%s/cpu.pressure",
					       root, cgroup) :
				     file_peek(contents, sizeof(contents), "/proc/pressure/cpu");
	struct pressure now = { .waited_us = -1, .time_ns = clock_now_ns(), .share = NAN };

	for (struct text word; now.waited_us < 0 && (word = text_word(&rest)).length;)
		if (text_skip(&word, "total=") && !text_to_int64(word, &now.waited_us))
			now.waited_us = -1;
	if (pressure->time_ns && pressure->waited_us >= 0 && now.waited_us >= pressure->waited_us)
		now.share = (double)((now.waited_us - pressure->waited_us) * MICROSECOND_NS) /
			    (double)(now.time_ns - pressure->time_ns);
	if (now.share > 1)
		now.share = 1;
	*pressure = now;
}

void kernel_stats_read(struct kernel_stats *stats)
{
	struct buffer contents = { 0 };
	struct error ignored;

	memset(stats->spent, 0, sizeof(stats->spent));
	file_load("/proc/stat", PROC_STAT_LIMIT_BYTES, &contents, &ignored);
	for (struct text rest = buffer_text(&contents); text_starts_with(rest, "cpu");)
		read_cpu(stats, text_cut(&rest, '\n'));
	buffer_free(&contents);
	for (size_t i = 0; i < stats->pressures.count; i++)
		read_pressure(stats->cgroup_root, hashmap_key(&stats->pressures, i).bytes,
			      hashmap_value(&stats->pressures, i));
}

/* Scales to the length of perf's interval, since ours begins and ends a moment later. */
static void fill_busy(const struct kernel_stats *stats, const cpu_set_t *cpus, double *values)
{
	double ms = values[SECONDS] * 1000;
	double busy = 0;
	int counted = 0;

	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		const struct cpu_ticks *spent = &stats->spent[cpu];

		if (spent->all <= 0 || (cpus && !cpus_has(cpus, cpu)))
			continue;
		busy += (double)MIN(spent->busy, spent->all) / (double)spent->all;
		counted++;
	}
	if (counted) {
		values[BUSY_MS] = busy * ms;
		values[CAPACITY_MS] = counted * ms;
	}
}

void kernel_stats_fill(const struct kernel_stats *stats, struct result *result)
{
	uint32_t id = hashmap_find(&stats->pressures, result->cgroup);
	struct text place = result->place;
	cpu_set_t cpus = stats->scope->cpus;
	int cpu;

	/* The kernel keeps pressure for the machine and for cgroups, and not for a CPU. */
	if (id != HASHMAP_ABSENT && !place.length) {
		const struct pressure *pressure = hashmap_value(&stats->pressures, id);

		result->values[PRESSURE_MS] = pressure->share * result->values[SECONDS] * 1000;
	}
	if (result->cgroup.length || scope_follows_threads(stats->scope))
		return;
	if (text_skip(&place, "CPU") && text_to_int(place, &cpu) && cpu >= 0 && cpu < CPUS_MAX)
		cpus = cpus_only(cpu);
	fill_busy(stats, CPU_COUNT(&cpus) ? &cpus : NULL, result->values);
}
