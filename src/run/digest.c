#include "run/digest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "perf/execs.h"
#include "profile/writer.h"
#include "run/graphs.h"
#include "run/ledger.h"
#include "run/summary.h"
#include "sys/files.h"
#include "sys/log.h"
#include "visual/html.h"

struct digest {
	const struct run_plan *plan;
	struct run_recording *recording;
	struct writer writer;
	struct graphs graphs;
	struct summary summary;
	struct sink page; /* zeroed if there will be none */
	struct buffer warnings;
};

static const char *const reach_warnings[] = {
	[REACH_NO_TRACEPOINTS] =
		"the stacks that created threads are missing: perf cannot use " FORK_EVENT
		"; mount tracefs, and run as root",
	[REACH_USER_ONLY] =
		"only user space was sampled, so there are no stacks for waits, for time in the "
		"kernel or for the creation of threads; run as root, grant CAP_PERFMON, or set "
		"kernel.perf_event_paranoid to 1",
};

struct script_plan digest_script(const struct run_plan *plan, const char *data_path)
{
	return (struct script_plan){ .perf = plan->perf,
				     .data_path = data_path,
				     .stacks = true,
				     .switches = true,
				     .inlined = plan->inlined,
				     .shows_progress = true };
}

static int take_row(void *state, const struct sample *row, struct error *error)
{
	struct digest *digest = state;

	if (text_is(row->event, WALL_CLOCK_EVENT))
		summary_add_row(&digest->summary, row);
	graphs_add(&digest->graphs, row);
	if (digest->page.sample && digest->page.sample(digest->page.state, row, error) < 0) {
		/* Too many rows for a browser. The other results have no such limit. */
		buffer_printf(
			&digest->warnings, "there is no page: %s\n",
			"the run has too many samples for one; use --min-wait or --frequency");
		digest->page = (struct sink){ 0 };
	}
	return writer_add(&digest->writer, row, error);
}

/* The page hears the message that the profile got from start on, as if reading it back. */
static int tell_page(struct digest *digest, size_t start, struct error *error)
{
	const struct buffer *pending = &digest->writer.pending;
	struct text line = { pending->bytes + start, pending->length - start - strlen("\n") };
	struct text date, body;

	if (!digest->page.message || !message_split(line, &date, &body))
		return 0;
	return digest->page.message(digest->page.state, &digest->recording->session, body, error);
}

static int take_message(void *state, const struct message_form *form, const void *object,
			struct error *error)
{
	struct digest *digest = state;
	size_t start = digest->writer.pending.length;

	if (form == &thread_form) {
		summary_add_thread(&digest->summary, object);
		graphs_end_thread(&digest->graphs, object);
	}
	message_write(&digest->writer.pending, digest->recording->session.wall_ns, form, object);
	return tell_page(digest, start, error);
}

static int read_recording(struct digest *digest, struct error *error)
{
	const struct run_plan *plan = digest->plan;
	struct run_recording *recording = digest->recording;
	const struct ledger_rules rules = { .begin_ns = recording->begin_ns,
					    .end_ns = recording->end_ns,
					    .period_ns = run_period_ns(plan),
					    .min_wait_ns = plan->min_wait_ns,
					    .user_only = recording->reach == REACH_USER_ONLY,
					    .keeps_fork_rows =
						    run_asks_for_event(plan, FORK_EVENT) };
	const struct path data = results_path(&recording->results, RESULTS_DATA);
	const struct script_plan script = digest_script(plan, data.string);
	struct ledger ledger;
	struct sink sink;
	int result;

	/* Forks always have dwarf stacks. If the file is unfit, perf script will say how. */
	execs_mend(data.string, &(struct error){ 0 });
	ledger_init(&ledger, &recording->session, &rules,
		    &(struct ledger_output){ take_row, take_message, digest });
	for (size_t i = 0; i < recording->census.count; i++)
		ledger_adopt(&ledger, &recording->census.residents[i]);
	sink = ledger_sink(&ledger);
	result = script_read(&script, &recording->session, &sink, error);
	if (result == 0)
		result = ledger_finish(&ledger, error);
	ledger_free(&ledger);
	recording->session.samples = digest->writer.rows;
	if (result == 0 && !digest->summary.totals.threads)
		return error_set(error, "perf recorded nothing of %s", recording->session.command);
	return result;
}

static void gather_warnings(struct digest *digest)
{
	const struct run_recording *recording = digest->recording;
	struct buffer *warnings = &digest->warnings;

	if (recording->reach != REACH_ALL)
		buffer_printf(warnings, "%s\n", reach_warnings[recording->reach]);
	if (recording->session.lost_samples > 0)
		buffer_printf(warnings, "perf lost %" PRId64 " events, so %s; %s\n",
			      recording->session.lost_samples,
			      "some time stands under the wrong state or stack",
			      "write to a faster disk, or use frame pointers and fewer events");
	summary_judge_stacks(&digest->summary, warnings);
	for (const char *const *event = digest->plan->events; *event; event++)
		if (!digest->graphs.events.count)
			buffer_printf(warnings, "%s never occurred, and has no flame graph\n",
				      *event);
}

static int write_conclusions(struct digest *digest, struct error *error)
{
	struct run_totals *totals = &digest->summary.totals;
	int status = digest->recording->command_status;

	gather_warnings(digest);
	for (struct text lines = buffer_text(&digest->warnings); lines.length;) {
		struct text line = text_cut(&lines, '\n');
		size_t start = digest->writer.pending.length;

		message_say(&digest->writer.pending, digest->recording->session.wall_ns,
			    RUN_WARNING "%.*s", TEXT_ARGS(line));
		if (tell_page(digest, start, error) < 0)
			return -1;
	}
	if (digest->plan->command && WIFSIGNALED(status))
		totals->signal = WTERMSIG(status);
	else if (digest->plan->command)
		totals->exit_status = WEXITSTATUS(status);
	return take_message(digest, &run_totals_form, totals, error);
}

static int write_profile(struct digest *digest, struct error *error)
{
	struct session *session = &digest->recording->session;
	const struct path path = results_path(&digest->recording->results, RESULTS_PROFILE);
	FILE *out = results_open(&path, error);
	struct error later;
	int result;

	if (!out)
		return -1;
	writer_init(&digest->writer, out, COLUMNS_STACK | COLUMNS_STATE);
	session_write_head(session, &digest->writer.pending);
	result = read_recording(digest, error);
	if (result == 0)
		result = write_conclusions(digest, error);
	if (result < 0 && !session->failure)
		session->failure = text_duplicate(text_of(error->message));
	session_write_tail(session, &digest->writer.pending);
	if (writer_finish(&digest->writer, result ? &later : error) < 0)
		result = -1;
	return file_finish(out, path.string, result ? &later : error) < 0 ? -1 : result;
}

static int write_page(struct digest *digest, struct html *html, struct error *error)
{
	struct session *session = &digest->recording->session;
	const struct path path = results_path(&digest->recording->results, RESULTS_PAGE);
	FILE *out = results_open(&path, error);
	struct error later;
	int result;

	if (!out)
		return -1;
	result = html_write(html, &session, 1, out, error);
	return file_finish(out, path.string, result ? &later : error) < 0 ? -1 : result;
}

static void tell_user(const struct digest *digest)
{
	const char *start = digest->page.sample ? RESULTS_PAGE : RESULTS_THREADS;

	summary_print(&digest->summary, stderr);
	for (struct text lines = buffer_text(&digest->warnings); lines.length;) {
		struct text line = text_cut(&lines, '\n');

		log_warning("%.*s", TEXT_ARGS(line));
	}
	log_info("open %s", results_path(&digest->recording->results, "%s", start).string);
}

int digest(const struct run_plan *plan, struct run_recording *recording, struct error *error)
{
	struct digest digest = { .plan = plan, .recording = recording };
	struct error no_page, later;
	struct html *html = html_begin(&no_page);
	int result;

	if (html)
		digest.page = html_sink(html);
	else
		buffer_printf(&digest.warnings, "%s\n", no_page.message);
	recording->session.number = 1;
	summary_init(&digest.summary, plan->call_graph);
	result = graphs_init(&digest.graphs, &recording->results, plan->jobs, error);
	if (result == 0)
		result = write_profile(&digest, error);
	if (result == 0 && digest.page.sample)
		result = write_page(&digest, html, error);
	if (graphs_finish(&digest.graphs, result ? &later : error) < 0)
		result = -1;
	if (result == 0)
		tell_user(&digest);
	html_free(html);
	summary_free(&digest.summary);
	buffer_free(&digest.warnings);

	/* The first thing that went wrong explains the rest. */
	if (recording->session.failure)
		result = error_set(error, "%s", recording->session.failure);
	if (result < 0)
		error_advise(error, "what was recorded is in %s",
			     results_path(&recording->results, RESULTS_DATA).string);
	return result;
}
