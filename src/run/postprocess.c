#include "run/postprocess.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "offcpu/thread_time.h"
#include "perf/data/detached.h"
#include "perf/permission.h"
#include "perf/session_writer.h"
#include "run/graphs.h"
#include "run/summary.h"
#include "sys/files.h"
#include "ui/log.h"
#include "view/picture/html.h"
#include "view/picture/runs.h"

/* Logging is mentioned if it took so long, and this part of the run. */
#define NOTABLE_HOLD_NS (10 * MILLISECOND_NS)
#define NOTABLE_HOLD_PART 20

struct postprocess {
	const struct run_plan *plan;
	struct run_recording *recording;
	struct symbols symbols;
	struct session_writer writer;
	struct graphs graphs;
	struct summary summary;
	struct sink page; /* zeroed if there will be none */
	struct buffer warnings;
	bool has_index;
};

static const char *const coverage_warnings[] = {
	[COVERAGE_NO_TRACEPOINTS] =
		"the stacks that created threads are missing: perf cannot use " FORK_EVENT
		"; nor is it known who woke a thread; mount tracefs, and run as root",
	[COVERAGE_USER_ONLY] =
		"only user space was sampled, so there are no stacks for waits, for time in the "
		"kernel or for the creation of threads; " PERMISSION_ADVICE,
};

struct script_plan postprocess_script(const struct run_plan *plan, const char *data_path)
{
	return (struct script_plan){ .perf = plan->perf,
				     .data_path = data_path,
				     .stacks = true,
				     .switches = true,
				     .inlined = plan->inlined,
				     .shows_progress = true };
}

static int on_row(void *state, const struct sample *row, struct error *error)
{
	struct postprocess *postprocess = state;

	if (text_is(row->event, WALL_CLOCK_EVENT))
		summary_add_row(&postprocess->summary, row);
	graphs_add(&postprocess->graphs, row);
	if (postprocess->page.sample &&
	    postprocess->page.sample(postprocess->page.state, row, error) < 0) {
		/* Too many rows for a browser. The other results have no such limit. */
		buffer_printf(
			&postprocess->warnings, "there is no page: %s\n",
			"the run has too many samples for one; use --min-wait or --frequency");
		postprocess->page = (struct sink){ 0 };
	}
	return session_writer_add(&postprocess->writer, row, error);
}

/* Writes message lines to the profile, gives their bodies to the page, and frees them. */
static int add_lines(struct postprocess *postprocess, struct buffer *lines, struct error *error)
{
	const struct sink *page = &postprocess->page;
	struct text rest = buffer_text(lines);
	struct text date, body;
	int result = 0;

	session_writer_add_messages(&postprocess->writer, rest);
	while (!result && page->message && message_split(text_cut(&rest, '\n'), &date, &body))
		result = page->message(page->state, &postprocess->recording->session, body, error);
	buffer_free(lines);
	return result;
}

static int on_message(void *state, const struct message_form *form, const void *object,
		      struct error *error)
{
	struct postprocess *postprocess = state;
	struct arguments *arguments = &postprocess->recording->arguments;
	struct buffer line = { 0 };
	struct thread thread;

	if (form == &thread_exec_form)
		arguments_add_exec(arguments, object);
	if (form == &thread_form) {
		thread = *(const struct thread *)object;
		thread.arguments = arguments_of(arguments, &thread);
		object = &thread;
		summary_add_thread(&postprocess->summary, object);
		graphs_end_thread(&postprocess->graphs, object);
	}
	message_write(&line, postprocess->recording->session.date.string, form, object);
	return add_lines(postprocess, &line, error);
}

static void on_wait(void *state, const struct sample *wait)
{
	summary_add_wait(&((struct postprocess *)state)->summary, wait);
}

static int read_recording(struct postprocess *postprocess, struct error *error)
{
	const struct run_plan *plan = postprocess->plan;
	struct run_recording *recording = postprocess->recording;
	const struct thread_time_rules rules = { .begin_ns = recording->begin_ns,
						 .end_ns = recording->end_ns,
						 .period_ns = run_period_ns(plan),
						 .min_wait_ns = plan->min_wait_ns,
						 .user_only =
							 recording->coverage == COVERAGE_USER_ONLY,
						 .has_wakings = recording->has_wakings,
						 .keeps_fork_rows =
							 run_plan_has_event(plan, FORK_EVENT) };
	const struct path data = results_path(&recording->results, RESULTS_DATA);
	struct script_plan script = postprocess_script(plan, data.string);
	struct thread_time thread_time;
	struct sink sink;
	int result;

	script.names = own_recording_names(&recording->own, recording->command_pid);
	thread_time_init(&thread_time, &recording->session, &rules,
			 &(struct thread_time_output){ on_row, on_message, postprocess, on_wait });
	for (size_t i = 0; i < recording->proc_threads.count; i++)
		thread_time_add_existing(&thread_time, &recording->proc_threads.threads[i]);
	sink = thread_time_sink(&thread_time);
	result = session_writer_read(&postprocess->writer, &script, &sink, error);
	if (result == 0)
		result = thread_time_finish(&thread_time, error);
	thread_time_free(&thread_time);
	if (result == 0 && !postprocess->summary.totals.threads)
		return error_set(error, "perf recorded nothing of %s", recording->session.command);
	return result;
}

static int write_critical_path(struct postprocess *postprocess, struct error *error)
{
	const struct hashmap *places = &postprocess->summary.path.places;
	struct buffer lines = { 0 };
	int result;

	summary_follow_command(&postprocess->summary, postprocess->recording->command_pid);
	lane_write(&postprocess->summary.path.lane, postprocess->recording->session.date.string,
		   &lines);
	result = add_lines(postprocess, &lines, error);
	for (size_t id = 0; result == 0 && id < places->count; id++) {
		struct path_share share = { .ns = (int64_t)ranking_totals(places, id)->weight };
		struct text key = hashmap_key(places, id);

		if (!share.ns)
			continue;
		text_copy(text_cut(&key, '\0'), share.thread, sizeof(share.thread));
		share.state = (char *)text_cut(&key, '\0').bytes;
		share.function = (char *)key.bytes;
		result = on_message(postprocess, &path_share_form, &share, error);
	}
	return result;
}

static void warn_of_path_and_logs(struct postprocess *postprocess)
{
	const struct run_recording *recording = postprocess->recording;
	const int64_t held_ns = recording->relay.held_ns;
	struct buffer *warnings = &postprocess->warnings;

	if (recording->command_pid && postprocess->summary.path.too_long)
		buffer_printf(warnings,
			      "there is no critical path: the run has over %d waits and samples\n",
			      CRITICAL_PATH_MOST_SPANS);
	if (recording->coverage == COVERAGE_FULL && !recording->has_wakings)
		buffer_printf(warnings, "it is not known who woke a thread, %s\n",
			      "in a PID namespace or with " WAKING_EVENT " as an --event");
	if (held_ns >=
	    MAX(NOTABLE_HOLD_NS, postprocess->summary.totals.wall_ns / NOTABLE_HOLD_PART))
		buffer_printf(warnings,
			      "logging its output held the command back for about %s, %s\n",
			      clock_duration(held_ns).string,
			      "which shows as waits to write; use --no-log or --log-size");
	if (recording->relay.unlogged_bytes)
		buffer_printf(warnings,
			      "the logs end at --log-size, and lack the last %" PRId64 " bytes\n",
			      recording->relay.unlogged_bytes);
}

static void collect_warnings(struct postprocess *postprocess)
{
	const struct run_recording *recording = postprocess->recording;
	struct buffer *warnings = &postprocess->warnings;

	if (recording->coverage != COVERAGE_FULL)
		buffer_printf(warnings, "%s\n", coverage_warnings[recording->coverage]);
	if (recording->session.lost_samples > 0)
		buffer_printf(warnings, "perf lost %" PRId64 " events, so %s; %s\n",
			      recording->session.lost_samples,
			      "some time stands under the wrong state or stack",
			      "write to a faster disk, or use frame pointers and fewer events");
	detached_describe(results_path(&recording->results, RESULTS_DATA).string, warnings);
	waits_describe_kernel(&recording->session, warnings);
	warn_of_path_and_logs(postprocess);
	session_writer_describe_gaps(&postprocess->writer, warnings);
	for (const char *const *event = postprocess->plan->events; *event; event++)
		if (!postprocess->graphs.events.count)
			buffer_printf(warnings, "%s never occurred, and has no flame graph\n",
				      *event);
}

static int write_warnings_and_totals(struct postprocess *postprocess, struct error *error)
{
	struct run_totals *totals = &postprocess->summary.totals;
	int status = postprocess->recording->command_status;

	collect_warnings(postprocess);
	for (struct text lines = buffer_text(&postprocess->warnings); lines.length;) {
		struct text warning = text_cut(&lines, '\n');
		struct buffer line = { 0 };

		message_say(&line, postprocess->recording->session.date.string, RUN_WARNING "%.*s",
			    TEXT_ARGS(warning));
		if (add_lines(postprocess, &line, error) < 0)
			return -1;
	}
	if (postprocess->plan->command && WIFSIGNALED(status))
		totals->signal = WTERMSIG(status);
	else if (postprocess->plan->command)
		totals->exit_status = WEXITSTATUS(status);
	return on_message(postprocess, &run_totals_form, totals, error);
}

static int write_profile(struct postprocess *postprocess, struct error *error)
{
	struct session *session = &postprocess->recording->session;
	const struct path path = results_path(&postprocess->recording->results, RESULTS_PROFILE);
	FILE *out = results_open(&path, error);
	int result;

	if (!out)
		return -1;
	session_writer_init(&postprocess->writer, session, &postprocess->symbols,
			    COLUMNS_STACK | COLUMNS_STATE);
	session_writer_begin(&postprocess->writer, out, path.string);
	result = read_recording(postprocess, error);
	if (result == 0 && postprocess->recording->command_pid)
		result = write_critical_path(postprocess, error);
	if (result == 0)
		result = write_warnings_and_totals(postprocess, error);
	return session_writer_end(&postprocess->writer, result, error);
}

/* Only the directory that we choose ourselves gets an index. */
static void update_index(struct postprocess *postprocess, struct html *html)
{
	const struct results *results = &postprocess->recording->results;
	struct error error;

	if (results->named_by_user)
		return;
	postprocess->has_index = runs_update_index(RESULTS_PARENT, &error) == 0;
	if (postprocess->has_index)
		html_link_to_index(html, results->directory);
	else
		log_warning("the index of runs is not up to date: %s", error.message);
}

static int write_page(struct postprocess *postprocess, struct html *html, struct error *error)
{
	struct session *session = &postprocess->recording->session;
	const struct path path = results_path(&postprocess->recording->results, RESULTS_PAGE);
	FILE *out = results_open(&path, error);
	struct error later;
	int result;

	if (!out)
		return -1;
	update_index(postprocess, html);
	result = html_write(html, &session, 1, out, error);
	return file_finish(out, path.string, result ? &later : error) < 0 ? -1 : result;
}

static void print_summary(const struct postprocess *postprocess)
{
	const char *start = postprocess->page.sample ? RESULTS_PAGE : RESULTS_THREADS;

	summary_print(&postprocess->summary, stderr);
	log_warnings(buffer_text(&postprocess->warnings));
	if (postprocess->has_index)
		log_info("all runs are listed in " RESULTS_PARENT "/" RUNS_INDEX);
	log_info("open %s", results_path(&postprocess->recording->results, "%s", start).string);
}

int postprocess(const struct run_plan *plan, struct run_recording *recording, struct error *error)
{
	struct postprocess postprocess = { .plan = plan, .recording = recording };
	struct error no_page, later;
	struct html *html = html_begin(&no_page);
	int result;

	if (html)
		postprocess.page = html_sink(html);
	else
		buffer_printf(&postprocess.warnings, "%s\n", no_page.message);
	recording->session.number = 1;
	summary_init(&postprocess.summary);
	result = graphs_init(&postprocess.graphs, &recording->results, plan->jobs, error);
	if (result == 0)
		result = write_profile(&postprocess, error);
	if (result == 0 && postprocess.page.sample)
		result = write_page(&postprocess, html, error);
	if (graphs_finish(&postprocess.graphs, result ? &later : error) < 0)
		result = -1;
	if (result == 0)
		print_summary(&postprocess);
	html_free(html);
	summary_free(&postprocess.summary);
	symbols_free(&postprocess.symbols);
	buffer_free(&postprocess.warnings);

	/* Report the first failure, which is the likely cause of any later one. */
	if (recording->session.failure)
		result = error_set(error, "%s", recording->session.failure);
	if (result < 0)
		error_advise(error, "what was recorded is in %s",
			     results_path(&recording->results, RESULTS_DATA).string);
	return result;
}
