#include "stat/accounts.h"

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

void accounts_init(struct accounts *accounts, const struct scope *scope, const struct args *cgroups)
{
	struct error ignored;

	*accounts = (struct accounts){ .scope = scope, .pressures = HASHMAP_OF(struct pressure) };
	if (cgroups->count)
		cgroup_mount_point(accounts->cgroup_root, &ignored);
	else
		hashmap_add(&accounts->pressures, TEXT(""));
	for (size_t i = 0; i < cgroups->count; i++)
		hashmap_add(&accounts->pressures, text_of(cgroups->argv[i]));
}

void accounts_free(struct accounts *accounts)
{
	hashmap_free(&accounts->pressures);
}

static bool is_busy(int column, enum scope_mode mode)
{
	if (column == USER || column == NICE)
		return mode != SCOPE_KERNEL;
	return (column == SYSTEM || column == IRQ || column == SOFTIRQ) && mode != SCOPE_USER;
}

static void read_cpu(struct accounts *accounts, struct text line)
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
		now.busy += is_busy(column, accounts->scope->mode) ? ticks : 0;
	}
	accounts->spent[cpu] = (struct cpu_ticks){ now.busy - accounts->ticks[cpu].busy,
						   now.all - accounts->ticks[cpu].all };
	accounts->ticks[cpu] = now;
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

void accounts_advance(struct accounts *accounts)
{
	struct buffer contents = { 0 };
	struct error ignored;

	memset(accounts->spent, 0, sizeof(accounts->spent));
	file_load("/proc/stat", PROC_STAT_LIMIT_BYTES, &contents, &ignored);
	for (struct text rest = buffer_text(&contents); text_starts_with(rest, "cpu");)
		read_cpu(accounts, text_cut(&rest, '\n'));
	buffer_free(&contents);
	for (size_t i = 0; i < accounts->pressures.count; i++)
		read_pressure(accounts->cgroup_root, hashmap_key(&accounts->pressures, i).bytes,
			      hashmap_value(&accounts->pressures, i));
}

/* As shares of perf's interval, since ours begins and ends a moment later. */
static void fill_busy(const struct accounts *accounts, const cpu_set_t *cpus, double *values)
{
	double ms = values[SECONDS] * 1000;
	double busy = 0;
	int counted = 0;

	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		const struct cpu_ticks *spent = &accounts->spent[cpu];

		if (spent->all <= 0 || (cpus && !cpus_has(cpus, cpu)))
			continue;
		busy += spent->busy < spent->all ? (double)spent->busy / (double)spent->all : 1;
		counted++;
	}
	if (counted) {
		values[BUSY_MS] = busy * ms;
		values[CAPACITY_MS] = counted * ms;
	}
}

void accounts_fill(const struct accounts *accounts, struct result *result)
{
	uint32_t id = hashmap_find(&accounts->pressures, result->cgroup);
	struct text place = result->place;
	cpu_set_t cpus = accounts->scope->cpus;
	int cpu;

	/* The kernel keeps pressure for the machine and for cgroups, and not for a CPU. */
	if (id != HASHMAP_ABSENT && !place.length) {
		const struct pressure *pressure = hashmap_value(&accounts->pressures, id);

		result->values[PRESSURE_MS] = pressure->share * result->values[SECONDS] * 1000;
	}
	if (result->cgroup.length || scope_follows_threads(accounts->scope))
		return;
	if (text_skip(&place, "CPU") && text_to_int(place, &cpu) && cpu >= 0 && cpu < CPUS_MAX)
		cpus = cpus_only(cpu);
	fill_busy(accounts, CPU_COUNT(&cpus) ? &cpus : NULL, result->values);
}
