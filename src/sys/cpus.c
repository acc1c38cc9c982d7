#include "sys/cpus.h"

#include <stdio.h>

#include "sys/files.h"

#define SYSFS_CPUS "/sys/devices/system/cpu"

int cpus_last(const cpu_set_t *set)
{
	int last = -1;

	FOR_EACH_CPU (cpu, set)
		last = cpu;
	return last;
}

bool cpus_has(const cpu_set_t *set, int cpu)
{
	return cpu >= 0 && CPU_ISSET((size_t)cpu, set);
}

int cpus_next(const cpu_set_t *set, int cpu)
{
	while (++cpu < CPUS_MAX)
		if (cpus_has(set, cpu))
			return cpu;
	return -1;
}

void cpus_add(cpu_set_t *set, int cpu)
{
	CPU_SET((size_t)cpu, set);
}

cpu_set_t cpus_only(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	cpus_add(&set, cpu);
	return set;
}

cpu_set_t cpus_without(const cpu_set_t *set, const cpu_set_t *unwanted)
{
	cpu_set_t rest;

	CPU_XOR(&rest, set, unwanted);
	CPU_AND(&rest, &rest, set);
	return rest;
}

int cpus_parse(struct text list, cpu_set_t *set, struct error *error)
{
	struct text rest = text_trim(list);

	CPU_ZERO(set);
	do {
		int first;
		int last;

		if (text_ends_with(rest, ",") || !text_to_range(text_item(&rest), &first, &last))
			return error_usage(error, "'%.*s' is not a list of cpus; write 1 or 0,2-3",
					   TEXT_ARGS(list));
		if (last >= CPUS_MAX)
			return error_set(error, "there is no cpu %d; the limit is cpu %d", last,
					 CPUS_MAX - 1);
		while (first <= last)
			cpus_add(set, first++);
	} while (rest.length);
	return 0;
}

struct cpus_label cpus_format(const cpu_set_t *set)
{
	struct cpus_label label = { "" };
	size_t used = 0;

	FOR_EACH_CPU (cpu, set) {
		bool continues = cpus_has(set, cpu - 1);
		const char *separator = continues ? "-" : used ? "," : "";

		if (!continues || !cpus_has(set, cpu + 1))
			used += (size_t)snprintf(label.string + used, sizeof(label.string) - used,
						 "%s%d", separator, cpu);
	}
	return label;
}

static int read_set(const char *path, cpu_set_t *set, struct error *error)
{
	struct cpus_label list;

	if (!file_peek(list.string, sizeof(list.string), "%s", path).bytes)
		return error_errno(error, "cannot read %s", path);
	return cpus_parse(text_of(list.string), set, error);
}

int cpus_online(cpu_set_t *set, struct error *error)
{
	return read_set(SYSFS_CPUS "/online", set, error);
}

cpu_set_t cpus_listed_in(const char *path)
{
	struct error ignored;
	cpu_set_t set;

	if (read_set(path, &set, &ignored) < 0)
		CPU_ZERO(&set);
	return set;
}

cpu_set_t cpus_isolcpus(void)
{
	return cpus_listed_in(SYSFS_CPUS "/isolated");
}

cpu_set_t cpus_nohz_full(void)
{
	return cpus_listed_in(SYSFS_CPUS "/nohz_full");
}

cpu_set_t cpus_partitioned(void)
{
	return cpus_listed_in("/sys/fs/cgroup/cpuset.cpus.isolated");
}

cpu_set_t cpus_isolated(void)
{
	const cpu_set_t tickless = cpus_nohz_full(), partitioned = cpus_partitioned();
	cpu_set_t isolated = cpus_isolcpus();

	CPU_OR(&isolated, &isolated, &tickless);
	CPU_OR(&isolated, &isolated, &partitioned);
	return isolated;
}

/* The kernel cuts an affinity down to the cpuset. A wider one does not move the thread. */
cpu_set_t cpus_of_cpuset(void)
{
	cpu_set_t before, widest;

	memset(&widest, 0xff, sizeof(widest));
	if (sched_getaffinity(0, sizeof(before), &before) == 0 &&
	    sched_setaffinity(0, sizeof(widest), &widest) == 0) {
		sched_getaffinity(0, sizeof(widest), &widest);
		sched_setaffinity(0, sizeof(before), &before);
	}
	return widest;
}

cpu_set_t cpus_housekeeping(void)
{
	const cpu_set_t isolated = cpus_isolated();
	cpu_set_t ours = { 0 }, others;

	sched_getaffinity(0, sizeof(ours), &ours);
	others = cpus_without(&ours, &isolated);
	return CPU_COUNT(&others) ? others : ours;
}

int cpus_select(const char *list, cpu_set_t *set, struct error *error)
{
	cpu_set_t online = { 0 };
	cpu_set_t present = { 0 };
	cpu_set_t missing;
	int cpu;

	if (cpus_online(&online, error) < 0)
		return -1;
	*set = online;
	if (strcmp(list, "all") != 0 && cpus_parse(text_of(list), set, error) < 0)
		return -1;
	missing = cpus_without(set, &online);
	cpu = cpus_next(&missing, -1);
	if (cpu < 0)
		return 0;
	if (read_set(SYSFS_CPUS "/present", &present, error) == 0 && cpus_has(&present, cpu))
		return error_set(error, "cpu %d is offline; write 1 to %s/cpu%d/online, or use %s",
				 cpu, SYSFS_CPUS, cpu, cpus_format(&online).string);
	return error_set(error, "there is no cpu %d on this machine; choose from %s", cpu,
			 cpus_format(&online).string);
}
