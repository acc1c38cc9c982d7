#include "selftest/drill_hog.h"

#include <errno.h>
#include <sys/prctl.h>

#include "sys/clock.h"
#include "sys/cpus.h"
#include "sys/priority.h"
#include "ui/log.h"

/* Enough for the clock to take a small share of the samples, even where it is a system call. */
#define SPINS_BETWEEN_LOOKS 200000

__attribute__((noinline, used)) void poor_perf_drill_spin(int64_t end_ns)
{
	while (clock_now_ns() < end_ns)
		for (volatile int spins = 0; spins < SPINS_BETWEEN_LOOKS; spins++)
			;
}

static int run(void *context)
{
	/* Through a pointer, or the compiler may call a renamed copy. */
	void (*volatile spin)(int64_t) = poor_perf_drill_spin;
	const struct drill_hog *hog = context;
	cpu_set_t only = cpus_only(hog->cpu);

	prctl(PR_SET_NAME, DRILL_HOG_NAME);
	if (sched_setaffinity(0, sizeof(only), &only) < 0 ||
	    priority_set_realtime(0, hog->priority) < 0) {
		log_error("cannot run a real-time loop on cpu %d: %s", hog->cpu, strerror(errno));
		return 1;
	}
	spin(clock_now_ns() + hog->length_ns);
	return 0;
}

int drill_hog_start(struct drill_hog *hog, struct error *error)
{
	const struct child_plan plan = {
		.err.kind = CHILD_INHERIT, .close_others = true, .in_child = run, .context = hog
	};

	return child_start(&hog->child, &plan, error);
}
