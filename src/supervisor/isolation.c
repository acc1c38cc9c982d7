#include "supervisor/isolation.h"

#include <sys/prctl.h>

#include "ui/log.h"

int isolation_fit_heartbeats(cpu_set_t *cpus, struct error *error)
{
	const cpu_set_t cpuset = cpus_of_cpuset(), outside = cpus_without(cpus, &cpuset);

	if (!CPU_COUNT(&outside))
		return 0;
	error_set(error,
		  "cannot watch cpu %s: no heartbeat can run outside our cpuset, which has cpu %s; "
		  "run a poor-perf in the cgroup that has it, or use --thread alone",
		  cpus_format(&outside).string, cpus_format(&cpuset).string);
	CPU_AND(cpus, cpus, &cpuset);
	if (!CPU_COUNT(cpus))
		return -1;
	log_warning("%s", error->message);
	return 0;
}

void isolation_keep_off(void)
{
	const cpu_set_t isolated = cpus_isolated(), housekeeping = cpus_housekeeping();

	if (!CPU_COUNT(&isolated))
		return;
	sched_setaffinity(0, sizeof(housekeeping), &housekeeping);

	/* khugepaged interrupts every CPU for each huge page that it makes of perf's memory. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

cpu_set_t isolation_unwatched(const struct settings *settings)
{
	const cpu_set_t isolated = cpus_isolated();

	return cpus_without(&isolated, &settings->traced);
}

void isolation_warn(const struct settings *settings, const char *recorder)
{
	const cpu_set_t tickless = cpus_nohz_full(), unwatched = isolation_unwatched(settings);

	if (CPU_COUNT(&settings->sampled) && sampling_restarts_tick(&settings->sampling))
		log_warning("sampling %s at a frequency restarts the tick on nohz_full cpu %s; "
			    "leave out --event, or give it a period, as in cycles/period=3000000/",
			    settings->sampling.event, cpus_format(&tickless).string);
	if (CPU_COUNT(&unwatched) && !strcmp(recorder, "cold"))
		log_warning("the cold recorder interrupts isolated cpu %s at each session, which "
			    "--armed and --history do not",
			    cpus_format(&unwatched).string);
}
