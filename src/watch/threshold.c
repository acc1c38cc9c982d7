#include "watch/threshold.h"

#include <sys/utsname.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "ui/log.h"

/* A new perf needs over 100 ms, and a verdict needs some samples after that. */
#define COLD_LEAST_THRESHOLD_NS (200 * MILLISECOND_NS)

#define FAIR_SERVER_SINCE "6.12"
#define FAIR_SERVER_WAIT_NS (950 * MILLISECOND_NS)

/* For how long the kernel lets real-time tasks keep a normal one waiting. */
static int64_t longest_wait_ns(void)
{
	int64_t period_us, runtime_us;
	struct utsname kernel;

	if (uname(&kernel) == 0 && strverscmp(kernel.release, FAIR_SERVER_SINCE) >= 0)
		return FAIR_SERVER_WAIT_NS;
	if (file_read_int("/proc/sys/kernel/sched_rt_period_us", &period_us) &&
	    file_read_int("/proc/sys/kernel/sched_rt_runtime_us", &runtime_us) && runtime_us >= 0 &&
	    runtime_us < period_us)
		return runtime_us * MICROSECOND_NS;
	return NEVER_NS;
}

void threshold_warn(const struct settings *settings, const char *recorder)
{
	const struct label threshold = clock_duration(settings->threshold_ns);
	int64_t wait_ns = longest_wait_ns();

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
