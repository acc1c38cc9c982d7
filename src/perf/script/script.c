#include "perf/script/script.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "perf/data/ending.h"
#include "perf/perf.h"
#include "perf/script/text.h"
#include "sys/files.h"
#include "sys/priority.h"
#include "ui/log.h"

/* perf is silent while it loads symbols, and for far longer while it asks addr2line. */
#define SILENCE_LIMIT_NS (2 * MINUTE_NS)
#define SILENCE_LIMIT_INLINED_NS (10 * MINUTE_NS)
#define EXIT_LIMIT_NS (10 * SECOND_NS)
#define PIPE_BYTES (1 << 20)

/* perf 7 asks libdw first, and then shows no inlined frame. Older ones ignore this. */
#define INLINED_CONFIG "[addr2line]\nstyle = addr2line\n"

struct script {
	struct child perf;
	int64_t silence_limit_ns;
	struct names names;
	struct unnamed_file config; /* only for inlined frames */
};

static ssize_t read_output(void *context, char *bytes, size_t size, struct error *error)
{
	struct script *script = context;
	struct child *perf = &script->perf;
	int64_t deadline_ns = clock_now_ns() + script->silence_limit_ns;

	while (clock_now_ns() < deadline_ns) {
		struct pollfd fds[] = { { .fd = perf->out_fd, .events = POLLIN },
					{ .fd = perf->err_fd, .events = POLLIN } };
		ssize_t got;

		poll(fds, COUNT_OF(fds), clock_timeout_ms(deadline_ns));
		if (fds[1].revents)
			child_poll(perf);
		if (!fds[0].revents)
			continue;
		got = read(perf->out_fd, bytes, size);
		if (got >= 0)
			return got;
		if (errno != EINTR)
			return error_errno(error, "cannot read from perf script");
	}
	return error_set(error, "perf script hung: it printed nothing for %s, and was killed",
			 clock_duration(script->silence_limit_ns).string);
}

/*
 * perf would enter a container's mounts to open its files, where those we hand it are not seen. At
 * its exit it would visit each CPU that the recording lists, even an isolated or a starved one.
 */
static void stay_in_place(const void *context)
{
	(void)context;
	priority_forbid_entering_namespaces();
	priority_forbid_moving(priority_has_capability(CAP_PERFMON));
}

static int run(struct script *script, const struct script_plan *plan, bool chooses_fields,
	       struct session *session, const struct sink *sink, struct error *error)
{
	char config[sizeof("PERF_CONFIG=") + sizeof(script->config.path)];
	const char *const environment[] = { config, NULL };
	const struct child_plan child_plan = { .environment = plan->inlined ? environment : NULL,
					       .out.kind = CHILD_PIPE,
					       .before_exec = stay_in_place };
	struct args args = { 0 };
	struct lines lines;
	int result;

	snprintf(config, sizeof(config), "PERF_CONFIG=%s", script->config.path);
	script_args(plan, script->names.cache.path, chooses_fields, &args);
	args_add(&args, script->names.kernel.symbols_option);
	result = perf_start(&script->perf, &args, &child_plan, error);
	args_free(&args);
	if (result < 0)
		return -1;
	fcntl(script->perf.out_fd, F_SETPIPE_SZ, PIPE_BYTES);

	lines_init(&lines, plan->name ? plan->name : "perf script",
		   (struct stream){ .read = read_output, .context = script });
	lines.strict = plan->strict;
	lines.shows_progress = plan->shows_progress;
	result = script_text_read(&lines, session, sink, error);
	lines_free(&lines);
	if (!result && !child_wait(&script->perf, clock_now_ns() + EXIT_LIMIT_NS))
		child_abandon(&script->perf);
	child_release(&script->perf);
	if (result < 0)
		return -1;
	if (perf_result(&script->perf, "perf script", error) < 0)
		return plan->name ? error_prefix(error, "%s", plan->name) : -1;
	lines_warn(&lines);
	return 0;
}

static int run_with_fields(struct script *script, const struct script_plan *plan,
			   struct session *session, const struct sink *sink, struct error *error)
{
	int64_t samples_before = session->samples;

	if (run(script, plan, true, session, sink, error) == 0)
		return 0;

	/* "Samples for 'x' event do not have IP attribute set. Cannot print 'ip' field." */
	if (session->samples != samples_before ||
	    !text_contains(text_of(script->perf.last_words), "Cannot print"))
		return -1;
	return run(script, plan, false, session, sink, error);
}

static int note_cut_off(const struct script_plan *plan, struct session *session,
			struct error *error)
{
	const char *name = plan->name ?: plan->data_path;

	if (plan->strict)
		return error_set(error, "%s: the perf.data is cut off", name);
	log_warning("%s: the perf.data is cut off; what came before was read", name);
	session->cut_short = true;
	return 0;
}

static int write_config(struct unnamed_file *config, struct error *error)
{
	if (unnamed_file_create(config, NULL, error) < 0)
		return -1;
	if (file_write_all(config->fd, TEXT(INLINED_CONFIG)) < 0)
		return unnamed_file_failure(NULL, error);
	return 0;
}

int script_read(const struct script_plan *plan, struct session *session, const struct sink *sink,
		struct error *error)
{
	struct script script = { .silence_limit_ns = plan->inlined ? SILENCE_LIMIT_INLINED_NS :
								     SILENCE_LIMIT_NS };
	const struct losses *losses = &script.names.facts.losses;
	struct script_plan complete = *plan;
	struct sink naming = *sink;
	int result;

	if (ending_check_file(plan->data_path, error) < 0)
		return error_prefix(error, "%s", plan->name ?: plan->data_path);
	complete.switches = sink->task;
	complete.names.inlined = plan->inlined;
	result = names_open(&script.names, &complete.names, plan->data_path, error);
	if (result > 0) {
		complete.data_path = script.names.copy.path;
		naming = names_sink(&script.names, sink);
	}
	if (result >= 0 && script.names.facts.cut_off)
		result = note_cut_off(plan, session, error);
	if (result >= 0 && plan->inlined)
		result = write_config(&script.config, error);
	if (result >= 0)
		result = run_with_fields(&script, &complete, session, &naming, error);

	/* perf script prints only the losses of rings. */
	session->lost_samples += losses_total(losses) - losses->ring;
	if (result == 0 && session->samples && complete.data_path == plan->data_path)
		log_warning("the names in %s are perf's, and may be of other builds: %s",
			    plan->name ?: plan->data_path, script.names.why_no_copy.message);
	stack_check_finish(&script.names.stacks, &session->stack_faults);
	names_close(&script.names);
	unnamed_file_close(&script.config);
	return result;
}
