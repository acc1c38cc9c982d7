/*
 * The view "html", whose page poor-perf run writes too: facts as JSON, packed samples, a script.
 */
#include "view/picture/html.h"

#include <stdlib.h>

#include "ui/log.h"
#include "verdict/diagnosis.h"
#include "view/blind_time.h"
#include "view/causes/row_json.h"
#include "view/diagnose.h"
#include "view/meter.h"
#include "view/picture/assets.h"
#include "view/picture/columns.h"
#include "view/picture/facts.h"
#include "view/picture/markup.h"
#include "view/picture/runs.h"
#include "view/picture/slices.h"
#include "view/picture/threads.h"
#include "view/verdict_json.h"
#include "view/view.h"

/* About 150 MB of page. Browsers stop at strings of 512 MB, and are slow long before. */
#define ROW_LIMIT 20000000
#define FRAME_LIMIT 4000000
#define SESSION_LIMIT 20000 /* one with several stalls counts for each */
#define THREAD_LIMIT 100000

static int by_weight;

static const struct poptOption options[] = { WEIGHT_OPTION(&by_weight), POPT_TABLEEND };

#ifdef HAVE_JANSSON

/* The rows of the columns that belong to one session. */
struct extent {
	size_t first_row;
	size_t row_count;
	uint64_t samples;
	bool has_stacks;
};

struct html {
	struct meter meter;
	struct columns columns;
	struct hashmap extents; /* by session number */
	struct disclosure disclosure;
	struct threads threads;
	struct slices slices;
	struct offenders offenders;
	json_t *facts;
	json_t *described; /* in those, the sessions that are shown */
	char *subject;	   /* of the first */

	/* Only of the view. */
	const struct filter *filter;
	struct cause_rows causes;
	struct hashmap late_tids; /* of the stalls that pass it */
	size_t sessions_read;
	size_t counted_sessions;
};

static int refuse(int limit, const char *what, struct error *error)
{
	return error_set(error, "a page holds at most %d %s; %s", limit, what,
			 "choose fewer with --session, --since or --cpu, or use report flame");
}

struct html *html_begin(struct error *error)
{
	struct html *html = memory_alloc(1, sizeof(*html));

	(void)error;
	html->meter = (struct meter){ .by_weight = by_weight, .may_mix = true };
	html->extents = HASHMAP_OF(struct extent);
	html->threads.disclosure = html->slices.reader.disclosure = &html->disclosure;
	html->described = json_array();
	html->facts = json_pack("{so}", "sessions", html->described);
	return html;
}

static int add_sample(void *state, const struct sample *sample, struct error *error)
{
	struct html *html = state;
	struct extent *extent = hashmap_entry(&html->extents, HASHMAP_KEY(sample->session->number));
	uint64_t amount;

	if (html->columns.row_count == ROW_LIMIT)
		return refuse(ROW_LIMIT, "samples", error);
	if (html->columns.tree.nodes.count > FRAME_LIMIT)
		return refuse(FRAME_LIMIT, "frames in its call tree", error);
	if (meter_add(&html->meter, sample, &amount, error) < 0)
		return -1;
	if (!extent->row_count++)
		extent->first_row = html->columns.row_count;
	extent->samples += sample_count(sample);
	extent->has_stacks |= sample->has_stack;
	disclosure_add_sample(&html->disclosure, sample);
	columns_add(&html->columns, sample, amount, &html->meter);
	return 0;
}

static int add_message(void *state, const struct session *session, struct text body,
		       struct error *error)
{
	struct html *html = state;

	threads_add_message(&html->threads, session, body);
	slices_add_message(&html->slices, session, body);
	return html->slices.count > ROW_LIMIT ? refuse(ROW_LIMIT, "slices", error) : 0;
}

struct sink html_sink(struct html *html)
{
	return (struct sink){ .sample = add_sample, .message = add_message, .state = html };
}

static json_t *describe(struct html *html, const struct session *session)
{
	const struct extent *extent = hashmap_entry(&html->extents, HASHMAP_KEY(session->number));
	json_t *panels = json_pack("{sO*}", "threads", threads_of_session(&html->threads, session));
	const char *command = disclosure_hides_tasks(&html->disclosure) ? NULL : session->command;
	const size_t timeline_at = html->columns.timelines.length;
	json_t *facts = facts_of_session(session);
	json_t *rows = json_pack("{sI sI sI sb so}", "first_row", (json_int_t)extent->first_row,
				 "row_count", (json_int_t)extent->row_count, "samples",
				 (json_int_t)extent->samples, "has_stacks", extent->has_stacks,
				 "panels", panels);

	json_object_update(facts, rows);
	json_decref(rows);
	if (slices_take(&html->slices, session, &html->columns.timelines))
		json_object_set_new(facts, "timeline_at", json_integer((json_int_t)timeline_at));
	if (!command)
		json_object_set_new(facts, "command", json_null());
	if (!json_array_size(html->described))
		html->subject = text_duplicate(text_of(command ?: session->host));
	json_array_append_new(html->described, facts);
	return facts;
}

/* By a checksum, the page can tell whether it has been moved without holding its path. */
void html_link_to_index(struct html *html, const char *directory)
{
	char *path = realpath(directory, NULL);
	uint32_t checksum = 0;

	if (!path)
		return;
	for (const char *byte = path; *byte; byte++)
		checksum = checksum * 31 + (unsigned char)*byte;
	json_object_set_new(
		html->facts, "index",
		json_pack("{ss sI}", "file", RUNS_INDEX, "checksum", (json_int_t)checksum));
	free(path);
}

static void begin_page(const char *subject, FILE *out)
{
	struct buffer title = { 0 };

	buffer_printf(&title, "poor-perf%s%s", subject && *subject ? ": " : "", subject ?: "");
	page_begin(out, buffer_text(&title), asset_profile_style);
	fputs("<noscript><p class=\"card\">This page needs JavaScript. It fetches nothing.</p></noscript>\n",
	      out);
	buffer_free(&title);
}

int html_write(struct html *html, struct session *const *sessions, size_t count, FILE *out,
	       struct error *error)
{
	struct buffer packed = { 0 };

	for (size_t i = 0; i < count; i++)
		describe(html, sessions[i]);
	json_object_set_new(html->facts, "deflated",
			    json_boolean(columns_pack(&html->columns, &packed)));
	begin_page(html->subject, out);
	fputs("<script type=\"application/json\" id=\"facts\">", out);
	facts_print(json_incref(html->facts), out);
	fprintf(out,
		"</script>\n<script type=\"text/plain\" id=\"columns\">%s</script>\n"
		"<script type=\"module\">\n%s</script>\n",
		buffer_string(&packed), asset_profile_script);
	page_end(out);
	buffer_free(&packed);
	return ferror(out) ? error_errno(error, "cannot write the page") : 0;
}

void html_free(struct html *html)
{
	if (!html)
		return;
	threads_free(&html->threads);
	columns_free(&html->columns);
	hashmap_free(&html->extents);
	slices_free(&html->slices);
	disclosure_free(&html->disclosure);
	hashmap_free(&html->late_tids);
	offenders_free(&html->offenders);
	cause_rows_free(&html->causes);
	json_decref(html->facts);
	free(html->subject);
	free(html);
}

/* A session without samples still has its verdict or its failure to show. */
static bool is_shown(const struct html *html, const struct filter *filter,
		     const struct session *session)
{
	if (hashmap_find(&html->extents, HASHMAP_KEY(session->number)) != HASHMAP_ABSENT)
		return true;
	for (size_t i = 0; i < session->incident_count; i++)
		if (filter_keeps_incident(filter, session, &session->incidents[i]))
			return true;
	return diagnosis_keeps_unstalled(filter, session);
}

static int add_chosen_message(void *state, const struct session *session, struct text body,
			      struct error *error)
{
	struct html *html = state;
	const struct filter by_number = { .sessions = html->filter->sessions };

	if (html->threads.messages > THREAD_LIMIT)
		return refuse(THREAD_LIMIT, "threads and execs", error);
	return filter_keeps_session(&by_number, session) ? add_message(html, session, body, error) :
							   0;
}

/* The overview lists the stalls that have an offender: those that pass the filter. */
static int add_offenders(struct html *html, const struct session *session, json_t *facts,
			 struct error *error)
{
	for (size_t i = 0; i < session->incident_count; i++) {
		json_t *stall = json_array_get(json_object_get(facts, "incidents"), i);
		uint32_t row = cause_rows_add(&html->causes, session, &session->incidents[i]);
		int id;

		if (!filter_keeps_incident(html->filter, session, &session->incidents[i]))
			continue;
		id = offenders_add(&html->offenders, session, &session->incidents[i], error);
		if (id < 0)
			return -1;
		hashmap_add(&html->late_tids, HASHMAP_KEY(session->incidents[i].stall.tid));
		json_object_set_new(stall, "offender", json_integer(id));
		if (row != HASHMAP_ABSENT)
			json_object_set_new(stall, "cause_row", json_integer(row));
	}
	return 0;
}

static json_t *offenders_by_id(const struct offenders *offenders)
{
	json_t *list = json_array();

	for (uint32_t id = 0; id < offenders->groups.count; id++)
		json_array_append_new(list, verdict_offender_json(offenders, id));
	return list;
}

static json_t *causes_by_id(struct cause_rows *rows, const struct watched_time *watched)
{
	json_t *list = json_array();

	cause_rows_finish(rows, watched);
	for (size_t id = 0; id < rows->rows.count; id++) {
		json_t *row = cause_row_json(cause_row_at(rows, id));

		json_object_del(row, "culprit");
		json_object_del(row, "subject");
		json_array_append_new(list, row);
	}
	return list;
}

/* The threads that pass the filter. If that chooses among stalls, they must have one of those. */
static json_t *watched_threads(const struct html *html, const struct cycle_list *cycles)
{
	struct filter of_stalls = *html->filter;
	json_t *list = json_array();

	of_stalls.pids.count = of_stalls.tids.count = 0;
	of_stalls.comm = NULL;
	of_stalls.since = of_stalls.until = (struct moment){ 0 };
	for (size_t i = 0; i < cycles->threads.count; i++) {
		const struct cycle_figures *figures = cycle_list_at(cycles, i);

		if (filter_is_empty(&of_stalls) ||
		    hashmap_find(&html->late_tids, HASHMAP_KEY(figures->thread.tid)) !=
			    HASHMAP_ABSENT)
			json_array_append_new(
				list, facts_of_cycles(figures, cycle_list_times(cycles, i)));
	}
	return list;
}

static void remove_filtered(const struct filter *filter, const struct session *session,
			    json_t *facts)
{
	json_t *stalls = json_object_get(facts, "incidents");

	for (size_t i = session->incident_count; i--;)
		if (!filter_keeps_incident(filter, session, &session->incidents[i]))
			json_array_remove(stalls, i);
	if (!filter_keeps_suspect(filter, &session->busiest.culprit))
		json_object_set_new(facts, "busiest", json_null());
}

static int add_session(void *state, struct session *session, struct error *error)
{
	struct html *html = state;
	json_t *facts;

	html->sessions_read++;
	if (!is_shown(html, html->filter, session)) {
		slices_take(&html->slices, session, NULL);
		return 0;
	}
	html->counted_sessions += session->incident_count ?: 1;
	if (html->counted_sessions > SESSION_LIMIT)
		return refuse(SESSION_LIMIT, "sessions or stalls", error);
	for (size_t i = 0; i < session->incident_count; i++)
		disclosure_edit_incident(&html->disclosure, &session->incidents[i]);
	facts = describe(html, session);
	if (add_offenders(html, session, facts, error) < 0)
		return -1;
	if (!filter_is_empty(html->filter))
		remove_filtered(html->filter, session, facts);
	return 0;
}

static int show_sessions(struct view_context *context, struct error *error)
{
	struct html *html = html_begin(error);
	const struct sink sink = { add_sample, .message = add_chosen_message, .state = html,
				   .session = add_session };
	struct blindness *blindness = context->input.blindness;
	struct session_list sessions = { 0 };
	struct watched_time watched = { .filter = &context->input.filter };
	struct cycle_list cycles = { &context->input.filter, .wants_times = true };
	json_t *threads;
	int result;

	context->input.cycles = &cycles;
	html->causes.filter = html->disclosure.filter = html->filter = &context->input.filter;
	context->input.watched = &watched;
	context->input.all_events = true;
	context->input.imports_timelines = context->input.imports_only_wakeups = true;
	result = diagnose_input(&context->input, &sink, &sessions, error);
	session_list_free(&sessions);
	threads = watched_threads(html, &cycles);
	json_object_set_new(html->facts, "cycles", threads);
	context->input.cycles = NULL;
	cycle_list_free(&cycles);
	if (!result && html->sessions_read && !html->counted_sessions && !blindness->total_ns &&
	    !json_array_size(threads))
		result = error_set(error, "no session to show, of %zu that were read; %s",
				   html->sessions_read, "report sessions lists them");
	json_object_set_new(html->facts, "offenders", offenders_by_id(&html->offenders));
	json_object_set_new(html->facts, "causes", causes_by_id(&html->causes, &watched));
	context->input.watched = NULL;
	watched_time_free(&watched);
	if (blindness->total_ns)
		json_object_set_new(html->facts, "blindness", blind_time_json(blindness));
	json_object_set_new(html->facts, "filters",
			    facts_of_filter(html->filter, context->input.event));
	if (!result)
		result = html_write(html, NULL, 0, context->out, error);
	html_free(html);
	return result;
}

#else

struct html *html_begin(struct error *error)
{
	json_require("the HTML page", error);
	return NULL;
}

struct sink html_sink(struct html *html)
{
	return (struct sink){ .state = html };
}

int html_write(struct html *html, struct session *const *sessions, size_t count, FILE *out,
	       struct error *error)
{
	(void)html, (void)sessions, (void)count, (void)out;
	return json_require("the HTML page", error);
}

void html_link_to_index(struct html *html, const char *directory)
{
	(void)html, (void)directory;
}

void html_free(struct html *html)
{
	(void)html;
}

static int show_sessions(struct view_context *context, struct error *error)
{
	(void)context;
	return json_require("report html", error);
}

#endif

static int show(struct view_context *context, struct error *error)
{
	const char *const *paths = context->input.paths;

	if (!paths[0] || paths[1] || !runs_are_in(paths[0]))
		return show_sessions(context, error);
	if (!filter_is_empty(&context->input.filter) || context->input.event || by_weight)
		log_warning("the index lists every run in %s: filters, --event and --weight %s",
			    paths[0], "apply only to a run, so name that run's directory");
	return runs_write_index(paths[0], context->out, error);
}

const struct view view_html = {
	.name = "html",
	.summary = "one self-contained page: verdicts, timelines, flame graph and functions",
	.options = options,
	.shows_empty_sessions = true,
	.shows_stalls = true,
	.show = show,
};
