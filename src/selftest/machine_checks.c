#include "selftest/machine_checks.h"

#include "supervisor/detect/detector.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/interrupts.h"
#include "sys/priority.h"

static bool is_same_share(struct normal_share a, struct normal_share b)
{
	return a.runtime_ns == b.runtime_ns && a.period_ns == b.period_ns;
}

static void say_share(struct checker *checker, struct normal_share share, const cpu_set_t *cpus)
{
	buffer_printf(&checker->found, "%son cpu %s %s ", checker->found.length ? "; " : "",
		      cpus_format(cpus).string,
		      share.fair_server ? "the fair server" : "RT throttling");
	if (share.runtime_ns)
		buffer_printf(&checker->found, "lets normal tasks in after %s",
			      clock_duration(share.period_ns - share.runtime_ns).string);
	else
		say(checker, "is off, and normal tasks can starve for good");
	if (share.assumed)
		say(checker, " (its default: debugfs cannot be read)");
}

/* Each CPU has a fair server of its own, and those that are set alike are told together. */
enum grade check_throttling(struct checker *checker)
{
	cpu_set_t untold = { 0 };
	struct error ignored;
	bool off = false;

	cpus_online(&untold, &ignored);
	while (CPU_COUNT(&untold)) {
		struct normal_share share = priority_normal_share(cpus_next(&untold, -1));
		cpu_set_t alike = { 0 };

		FOR_EACH_CPU (cpu, &untold)
			if (is_same_share(share, priority_normal_share(cpu)))
				cpus_add(&alike, cpu);
		say_share(checker, share, &alike);
		off |= !share.runtime_ns;
		untold = cpus_without(&untold, &alike);
	}
	if (off)
		return problem(checker, GRADE_NOTE, "leave poor-perf a CPU that no hog can take");
	say(checker, "; keep --threshold below that");
	return GRADE_OK;
}

enum grade check_preemption(struct checker *checker)
{
	if (!priority_kernel_is_realtime()) {
		say(checker, "not a PREEMPT_RT kernel");
		return GRADE_OK;
	}
	say(checker, "PREEMPT_RT: a hog holds up the start of a new perf, "
		     "so the default recorder is --armed");
	return problem(checker, GRADE_NOTE, "do not rely on --cold or a oneshot during a stall");
}

enum grade check_cpus(struct checker *checker)
{
	const cpu_set_t working = cpus_housekeeping(), cpuset = cpus_of_cpuset();
	cpu_set_t outside = { 0 };
	struct error ignored;

	buffer_printf(&checker->found, "poor-perf may run on cpu %s", cpus_format(&working).string);
	if (CPU_COUNT(&working) == 1)
		say(checker, " only, where a hog at priority 99 would starve it too");
	cpus_online(&outside, &ignored);
	outside = cpus_without(&outside, &cpuset);
	if (CPU_COUNT(&outside)) {
		buffer_printf(&checker->found,
			      "; cpu %s is outside its cpuset, and can have no heartbeat",
			      cpus_format(&outside).string);
		return problem(checker, GRADE_NOTE,
			       "run a poor-perf in the cgroup that has it, or use --thread");
	}
	if (CPU_COUNT(&working) > 1)
		return GRADE_OK;
	return problem(checker, GRADE_NOTE, "keep real-time tasks below priority 99");
}

enum grade check_isolation(struct checker *checker)
{
	const struct {
		const char *name;
		cpu_set_t cpus;
	} kinds[] = {
		{ "isolcpus", cpus_isolcpus() },
		{ "nohz_full", cpus_nohz_full() },
		{ "isolated cpuset partitions", cpus_partitioned() },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (CPU_COUNT(&kinds[i].cpus))
			buffer_printf(&checker->found, "%s: cpu %s; ", kinds[i].name,
				      cpus_format(&kinds[i].cpus).string);
	say(checker, checker->found.length ?
			     "beside an unwatched one, the default recorder is --armed" :
			     "the kernel lists no isolated CPU");
	return GRADE_OK;
}

enum grade check_interrupts(struct checker *checker)
{
	const cpu_set_t isolated = cpus_isolated();
	int count = CPU_COUNT(&isolated) ? interrupts_list(&isolated, &checker->found) : 0;

	if (count <= 0) {
		say(checker, count ? "/proc/irq cannot be read" : "none goes to an isolated CPU");
		return count ? GRADE_NOTE : GRADE_OK;
	}
	say(checker, " can disturb isolated CPUs");
	return problem(checker, GRADE_NOTE,
		       "write other CPUs to /proc/irq/N/smp_affinity_list, or boot with "
		       "irqaffinity= and isolcpus=managed_irq");
}

enum grade check_cost(struct checker *checker)
{
	const struct settings *defaults = &checker->defaults;
	const cpu_set_t isolated = cpus_isolated();

	buffer_printf(&checker->found,
		      "a watched CPU is woken every %s, and interrupted %d times a second while it "
		      "is sampled, which with --history is always",
		      clock_duration(timing_period_ns(defaults->threshold_ns)).string,
		      defaults->sampling.frequency_hz);
	if (!CPU_COUNT(&isolated))
		return GRADE_OK;
	say(checker, "; an unwatched isolated one is interrupted only when perf starts or stops");
	return problem(checker, GRADE_NOTE,
		       "--thread watches a thread without either; see poor-perf-recording(7)");
}
