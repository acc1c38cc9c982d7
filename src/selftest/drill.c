#include "selftest/drill.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "supervisor/detect/fifo.h"
#include "supervisor/jobs/output.h"
#include "supervisor/record/kinds.h"
#include "supervisor/watchdog_child.h"
#include "sys/files.h"
#include "sys/priority.h"
#include "sys/signals.h"
#include "sys/wakeups.h"
#include "sys/workspace.h"
#include "ui/display.h"
#include "ui/log.h"
#include "view/diagnose.h"
#include "words/breakdown.h"
#include "words/chain.h"
#include "words/verdict.h"

#define HOG_PRIORITY 50
#define LONGEST_HOG_NS (8 * SECOND_NS)
#define PERF_START_NS SECOND_NS
#define SETTLING_NS (300 * MILLISECOND_NS)
#define GRACE_NS MINUTE_NS

struct drill {
	struct settings settings;
	const char *output; /* the user's, or NULL */
	struct workspace workspace;
	char *profile;
	char *control; /* if the user gave none */
	struct drill_hog hog;
	int64_t hog_start_ns;
	struct child watchdog;
	int signal_fd;
	bool interrupted;
	int64_t first_sample_ns;
};

static int plan_hog(struct drill *drill, struct error *error)
{
	const struct settings *settings = &drill->settings;
	const cpu_set_t ours = cpus_housekeeping();
	int highest = priority_raise();

	priority_set_normal(0, 0);
	if (highest < 2)
		return error_set(error, "a drill needs permission for real-time priority; %s",
				 "run as root, or grant CAP_SYS_NICE");
	drill->hog.cpu = cpus_last(CPU_COUNT(&settings->cpus) ? &settings->cpus : &ours);
	drill->hog.priority = MIN(HOG_PRIORITY, highest - 1);
	return 0;
}

/* The watchdog's start, with its trial recording, shows how slow perf is on this machine. */
static int64_t hog_length_ns(const struct settings *settings, int64_t start_up_ns)
{
	bool cold = recorder_kind_for(settings) == &recorder_cold;
	int64_t perf_ns = cold ? MAX(PERF_START_NS, start_up_ns) : PERF_START_NS;

	return MIN(settings->threshold_ns * 3 / 2 + perf_ns + settings->duration_ns,
		   LONGEST_HOG_NS);
}

static void take_signals(struct drill *drill)
{
	for (int number; (number = signals_next(drill->signal_fd));)
		drill->interrupted = drill->interrupted || number != SIGCHLD;
}

static void await_hog(struct drill *drill)
{
	struct wakeups wakeups;

	while (child_poll(&drill->hog.child) && !drill->interrupted) {
		wakeups_clear(&wakeups);
		wakeups_on(&wakeups, drill->signal_fd);
		wakeups_wait(&wakeups);
		take_signals(drill);
	}
}

static int starve(struct drill *drill, struct error *error)
{
	log_info("drill: about to starve cpu %d for up to %s with a SCHED_FIFO %d %s; %s",
		 drill->hog.cpu, clock_duration(drill->hog.length_ns).string, drill->hog.priority,
		 drill->hog.stage->what, "whatever ranks lower there will wait");
	drill->hog_start_ns = clock_now_ns();
	if (drill_hog_start(&drill->hog, error) < 0)
		return -1;
	await_hog(drill);
	child_release(&drill->hog.child);

	/* Asked to stop, the watchdog still writes what it has. */
	if (drill->interrupted || !child_wait(&drill->watchdog, clock_now_ns() + SETTLING_NS))
		child_stop(&drill->watchdog, SIGTERM, GRACE_NS);
	return 0;
}

static int note_sample(void *state, const struct sample *sample, struct error *error)
{
	struct drill *drill = state;

	(void)error;
	if (sample->pid == drill->hog.child.pid && !drill->first_sample_ns)
		drill->first_sample_ns = sample->time_ns;
	return 0;
}

static void print_fact(const char *label, struct buffer *words)
{
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	printf("%-13s %s\n", label, buffer_string(&safe));
	buffer_free(&safe);
	words->length = 0;
}

static void print_share(void *context, const char *time, struct buffer *words)
{
	(void)context;
	print_fact(time, words);
}

static void print_result(const struct drill *drill, const struct incident *incident)
{
	int64_t lag_ns = drill->first_sample_ns - incident->stall.trigger_ns;
	struct buffer words = { 0 };

	verdict_sentence(incident, &words);
	print_fact("caught", &words);
	breakdown_rows(incident, print_share, NULL);
	chain_words(incident, &words);
	if (words.length)
		print_fact("chain", &words);
	if (incident->stall.source) {
		buffer_free(&words);
		return;
	}
	buffer_printf(&words, "%s after the loop began",
		      clock_duration(incident->stall.trigger_ns - drill->hog_start_ns).string);
	print_fact("triggered", &words);
	if (drill->first_sample_ns) {
		buffer_printf(&words, "%s %s the trigger", clock_duration(llabs(lag_ns)).string,
			      lag_ns < 0 ? "before" : "after");
		print_fact("first sample", &words);
	}
	buffer_free(&words);
}

static bool is_blamed_on_loop(const struct drill *drill, const struct incident *incident)
{
	const struct verdict *verdict = &incident->verdict;
	enum cause cause = drill->hog.stage->cause;

	return verdict->culprit.pid == drill->hog.child.pid &&
	       (!cause || verdict->cause == cause) &&
	       text_is(text_of(verdict->function), DRILL_HOG_FUNCTION);
}

/* The first stall that is blamed on the hog's loop; or else on the hog; or any on its CPU. */
static const struct incident *find_incident(const struct drill *drill,
					    const struct session_list *list)
{
	const struct incident *blamed = NULL, *other = NULL;

	for (size_t i = 0; i < list->count; i++) {
		for (size_t j = 0; j < list->sessions[i]->incident_count; j++) {
			const struct incident *incident = &list->sessions[i]->incidents[j];

			if (is_blamed_on_loop(drill, incident))
				return incident;
			if (incident->verdict.culprit.pid == drill->hog.child.pid)
				blamed = blamed ?: incident;
			if (incident->stall.cpu == drill->hog.cpu)
				other = incident;
		}
	}
	return blamed ?: other;
}

static int grade(const struct drill *drill, const struct session_list *list, struct error *error)
{
	const struct incident *caught = find_incident(drill, list);

	if (!caught)
		return error_set(error, "drill failed: the watchdog saw no stall; %s",
				 drill->hog.stage->if_unseen);
	print_result(drill, caught);
	if (!is_blamed_on_loop(drill, caught))
		return error_set(error,
				 "drill failed: %s was not named; see " PACKAGE_NAME " check",
				 DRILL_HOG_FUNCTION);
	printf("drill passed: the watchdog named " DRILL_HOG_FUNCTION "\n");
	return 0;
}

static int read_profile(struct drill *drill, struct error *error)
{
	const struct input_spec input = { .paths = (const char *const[]){ drill->profile, NULL },
					  .allows_no_samples = true,
					  .all_events = true };
	const struct sink sink = { .sample = note_sample, .state = drill };
	struct session_list list = { 0 };

	/* Without a stall there is no session, which grade() explains better than the reader. */
	int result = diagnose_input(&input, &sink, &list, error) < 0 && list.count ?
			     -1 :
			     grade(drill, &list, error);

	session_list_free(&list);
	return result;
}

static bool keep_waiting(void *context, int64_t waited_ns)
{
	(void)context;
	return waited_ns < GRACE_NS;
}

/* The watchdog writes a file of its own, since the user's may hold other sessions. */
static int pass_profile_on(const struct drill *drill, struct error *error)
{
	const struct output output = { drill->output, drill->settings.output_bytes, keep_waiting,
				       NULL };
	struct buffer profile = { 0 };
	int result = drill->watchdog.pid ? file_load(drill->profile, SIZE_MAX, &profile, error) : 0;

	if (result == 0 && drill->output)
		result = output_append(&output, (struct text[]){ buffer_text(&profile) }, 1, error);
	buffer_free(&profile);
	return result;
}

static int run_drill(struct drill *drill, struct error *error)
{
	int64_t began_ns = clock_now_ns();
	int status;

	drill->signal_fd = signals_open(error, SIGINT, SIGTERM, SIGHUP, SIGCHLD);
	if (drill->signal_fd < 0 || plan_hog(drill, error) < 0 ||
	    pass_profile_on(drill, error) < 0 || workspace_create(&drill->workspace, error) < 0)
		return -1;
	drill->settings.output = drill->profile =
		memory_format("%s/profile", drill->workspace.path);
	if (drill->hog.stage->reports_late && !drill->settings.control)
		drill->settings.control = drill->control =
			memory_format("%s/control", drill->workspace.path);
	drill->hog.control = drill->settings.control;
	status = watchdog_child_start(&drill->watchdog, &drill->settings, error);
	if (status)
		return MIN(status, EXIT_FAILURE);
	take_signals(drill);
	drill->hog.length_ns = drill->hog.stage->length_ns ?:
				       hog_length_ns(&drill->settings, clock_now_ns() - began_ns);
	if (!drill->interrupted && starve(drill, error) < 0)
		return -1;
	if (drill->interrupted)
		return error_set(error, "the drill was interrupted");
	if (pass_profile_on(drill, error) < 0 || read_profile(drill, error) < 0)
		return -1;
	return 0;
}

int drill_run(const struct settings *settings, const struct drill_stage *stage, struct error *error)
{
	/* Static, because the watchdog's threads read its settings until that process is gone. */
	static struct drill drill;
	bool keeps_fifo = fifo_exists(settings->control);
	int result;

	drill.settings = *settings;
	drill.output = settings->output;
	drill.hog.stage = stage;

	/* With a low threshold, the first stall may not be ours. */
	drill.settings.count = 0;
	result = run_drill(&drill, error);
	child_stop(&drill.watchdog, SIGTERM, GRACE_NS);
	child_release(&drill.watchdog);
	if (!keeps_fifo && fifo_exists(settings->control))
		unlink(settings->control);
	workspace_remove(&drill.workspace);
	free(drill.profile);
	free(drill.control);
	return result;
}
