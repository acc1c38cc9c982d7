#include "perf/pmu.h"

#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/memory.h"

static bool has_file(const char *directory, const char *name)
{
	char *path = memory_format("%s/%s", directory, name);
	bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

/*
 * ARM's names come from the device tree or from ACPI, so no list of them is complete. perf's own
 * rule is that a core's PMU is named "cpu", or has a file "cpus"; an uncore has "cpumask".
 */
static bool is_core(const char *directory)
{
	return text_ends_with(text_of(directory), "/cpu") || has_file(directory, "cpus");
}

/* As the drivers of x86, ARM and Apple name the event. */
static bool counts_cycles(const char *directory)
{
	return has_file(directory, "events/cpu-cycles") ||
	       has_file(directory, "events/cpu_cycles") || has_file(directory, "events/cycles");
}

void pmu_list_cores(struct args *names)
{
	char *pattern =
		memory_format("%s/bus/event_source/devices/*", getenv("SYSFS_PATH") ?: "/sys");
	glob_t found;

	if (glob(pattern, 0, NULL, &found) == 0) {
		for (char **path = found.gl_pathv; *path; path++)
			if (is_core(*path) && counts_cycles(*path))
				args_add(names, text_basename(text_of(*path)).bytes);
		globfree(&found);
	}
	free(pattern);
}
