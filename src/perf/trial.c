#include "perf/trial.h"

#include <errno.h>
#include <unistd.h>

#include "perf/perf.h"
#include "perf/stat_line.h"
#include "sys/clock.h"

#define TRIAL_TIMEOUT_NS (20 * SECOND_NS)

int trial_run(const char *perf, const char *option, const char *list, bool needs_cpus,
	      struct buffer *output, struct error *error)
{
	struct args args = { 0 };
	int result;

	perf_args(&args, perf, "stat");
	args_add(&args, "-x;", "--log-fd", "1", option, list);
	if (needs_cpus || geteuid() == 0)
		args_add(&args, "-a");

	/* The groups of a metric take turns, and an old perf names no metric whose turn did not
	 * come. */
	if (!strcmp(option, "-M"))
		args_add(&args, "--", "sleep", "0.05");
	else
		args_add(&args, "--", "true");
	result = perf_run(&args, TRIAL_TIMEOUT_NS, output, error);
	args_free(&args);
	if (result == 0)
		return 1;
	return error->number == EACCES || error->number == ENOENT ? -1 : 0;
}

/* Given "cpu_atom/EVENT/" for an event that only cpu_core has, perf 6.1 counts it there. */
static bool is_on_other_pmu(struct text asked, struct text counted)
{
	return text_contains(asked, "/") && text_contains(counted, "/") &&
	       !text_equal(text_cut(&asked, '/'), text_cut(&counted, '/'));
}

int trial_event(const char *perf, const char *event, struct error *error)
{
	struct buffer output = { 0 };
	int result = trial_run(perf, "-e", event, false, &output, error);
	bool supported = false;
	struct stat_line parsed;
	char separator = ';';

	for (struct text rest = buffer_text(&output); rest.length;)
		if (stat_line_parse(text_cut(&rest, '\n'), &separator, &parsed))
			supported |= parsed.event.length && !parsed.unsupported &&
				     !is_on_other_pmu(text_of(event), parsed.event);
	buffer_free(&output);
	return result > 0 ? supported : result;
}
