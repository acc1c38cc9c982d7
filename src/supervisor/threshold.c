#include "supervisor/threshold.h"

#include "sys/clock.h"
#include "sys/priority.h"
#include "ui/log.h"

/* For how long the kernel lets real-time tasks keep a normal one waiting, on any of the CPUs. */
static int64_t longest_wait_ns(const cpu_set_t *cpus)
{
	int64_t longest_ns = 0;

	FOR_EACH_CPU (cpu, cpus) {
		const struct normal_share share = priority_normal_share(cpu);

		if (!share.runtime_ns)
			return NEVER_NS;
		longest_ns = MAX(longest_ns, share.period_ns - share.runtime_ns);
	}
	return longest_ns;
}

void threshold_warn(const struct settings *settings, const char *recorder)
{
	const struct label threshold = clock_duration(settings->threshold_ns);
	int64_t wait_ns = longest_wait_ns(&settings->cpus);

	if (settings->priority || !CPU_COUNT(&settings->cpus))
		return;
	if (settings->threshold_ns >= wait_ns)
		log_warning("no real-time task can make a heartbeat %s late, since the kernel lets "
			    "normal tasks in after %s; lower --threshold",
			    threshold.string, clock_duration(wait_ns).string);
	if (settings->threshold_ns < COLD_LEAST_THRESHOLD_NS && !strcmp(recorder, "cold"))
		log_warning("a stall of little more than %s is over before the cold recorder has "
			    "started, and gets no function; use --history 1s",
			    threshold.string);
	if (settings->threshold_ns < SECOND_NS / settings->sampling.frequency_hz)
		log_warning(
			"a stall of %s can fall between two samples, and get no function; raise "
			"--frequency",
			threshold.string);
}
