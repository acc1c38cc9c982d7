/*
 * The view "why": the verdict on each incident, and a table of the repeat offenders.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/diagnosis.h"
#include "analysis/offenders.h"
#include "ui/display.h"
#include "ui/table.h"
#include "view/advice.h"
#include "view/breakdown.h"
#include "view/chain.h"
#include "view/diagnose.h"
#include "view/verdict.h"
#include "view/verdict_json.h"
#include "view/view.h"

#define LABEL_COLUMNS 12
#define NARROWEST_TEXT 30

static int as_json;
static int summary_only;
static char *order_given, *limit_given;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &as_json, 0, "write JSON", NULL },
	{ "summary", 0, POPT_ARG_NONE, &summary_only, 0, "show only the table of offenders", NULL },
	{ "sort", 0, POPT_ARG_STRING, &order_given, 0, "as they came, or the longest first (time)",
	  "time|length" },
	{ "limit", 0, POPT_ARG_STRING, &limit_given, 0, "show only the first N stalls", "N" },
	POPT_TABLEEND,
};

/* A stall; or without an incident, a session that has none. */
struct entry {
	const struct session *session;
	const struct incident *incident;
	size_t place; /* in the input */
};

struct listing {
	struct entry *entries;
	size_t count;
	size_t capacity;
	size_t stalls; /* that pass the filter, shown or not */
	struct offenders offenders;
};

/* Cuts the first line off safe text, at a space if it can. With 0 columns it is all one line. */
static struct text next_line(struct text *rest, size_t columns)
{
	struct text line = columns ? display_head(*rest, columns) : *rest;
	const char *space =
		line.length < rest->length ? memrchr(line.bytes, ' ', line.length) : NULL;

	if (space && space > line.bytes)
		line = text_between(line.bytes, space);
	*rest = text_trim(text_between(line.bytes + line.length, rest->bytes + rest->length));
	return line;
}

/* Prints words after a label, or as a heading without one, and empties the buffer. */
static void print_words(FILE *out, const char *label, struct buffer *words)
{
	size_t indent = label ? LABEL_COLUMNS : 0;
	size_t columns = terminal_columns(fileno(out));
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	for (struct text rest = buffer_text(&safe); rest.length; label = label ? "" : NULL) {
		struct text line =
			next_line(&rest, columns > NARROWEST_TEXT ? columns - indent : 0);

		if (label)
			fprintf(out, "  %-*s%.*s\n", LABEL_COLUMNS - 2, label, TEXT_ARGS(line));
		else
			fprintf(out, "%s%.*s%s\n", terminal_style(fileno(out), STYLE_BOLD),
				TEXT_ARGS(line), terminal_style(fileno(out), STYLE_PLAIN));
	}
	buffer_free(&safe);
	words->length = 0;
}

static void print_string(FILE *out, const char *label, const char *string)
{
	struct buffer words = { 0 };

	buffer_append(&words, text_of(string));
	print_words(out, label, &words);
	buffer_free(&words);
}

/* Misses can be many in a second, so theirs has a fraction. */
static void start_heading(struct buffer *words, const struct session *session,
			  const struct stall *stall)
{
	int64_t time_ns = stall ? stall->start_ns : -1, wall_ns = session_wall_ns(session, time_ns);
	struct label date = session_date(session, time_ns);

	if (session->number)
		buffer_printf(words, "session %d", session->number);
	else
		buffer_append(words, TEXT("not profiled"));
	if (date.string[0])
		buffer_printf(words, ", %s", date.string);
	if (date.string[0] && stall && stall->source && wall_ns >= 0)
		buffer_printf(words, ".%06d", (int)(wall_ns % SECOND_NS / MICROSECOND_NS));
	if (session->host)
		buffer_printf(words, " on %s", session->host);
	buffer_append(words, TEXT(": "));
}

static void print_culprit(FILE *out, const char *label, const struct verdict *verdict,
			  struct buffer *words)
{
	verdict_culprit(verdict, words);
	print_words(out, label, words);
	if (strcmp(verdict->culprit.cgroup, "/") != 0)
		print_string(out, "cgroup", verdict->culprit.cgroup);
	verdict_function(verdict, words);
	print_words(out, "function", words);
	verdict_missing_name(verdict, words);
	print_words(out, "names", words);
	print_string(out, "stack", verdict->stack);
	verdict_activity(verdict, words);
	print_words(out, "kernel", words);
	verdict_reason(verdict, words);
	print_words(out, "why", words);
}

static void print_share(void *out, const char *time, struct buffer *words)
{
	print_words(out, time, words);
}

static void print_breakdown(FILE *out, const struct session *session,
			    const struct incident *incident)
{
	breakdown_rows(incident, print_share, out);
	if (incident->share_count && !incident->exact)
		print_string(out, "note", "not exact: the trace does not cover all of the stall");
	else if (session->has_trace && !incident->share_count && !incident->stall.source)
		print_string(out, "note",
			     "the trace has nothing of this stall, so it is judged from samples");
}

static void print_notes(FILE *out, const struct session *session, struct buffer *words)
{
	print_string(out, "note", session->failure);
	if (session->lost_samples > 0)
		buffer_printf(words, "perf lost %" PRId64 " samples", session->lost_samples);
	print_words(out, "note", words);
	print_string(out, "note", session->cut_short ? "the session was cut short" : NULL);
}

static void describe_load(const struct cpu_load *load, struct buffer *words)
{
	if (load->runnable >= 0)
		buffer_printf(words, "%s%d runnable", load->partial > 0 ? "at least " : "",
			      load->runnable);
	if (load->window_ns > 0)
		buffer_printf(words, "; of the %s before the trigger, irq %s, softirq %s, steal %s",
			      clock_duration(load->window_ns).string,
			      clock_duration(load->irq_ns).string,
			      clock_duration(load->softirq_ns).string,
			      clock_duration(load->steal_ns).string);
}

static void print_incident(FILE *out, const struct session *session,
			   const struct incident *incident)
{
	const struct verdict *verdict = &incident->verdict;
	struct buffer words = { 0 };

	start_heading(&words, session, &incident->stall);
	verdict_headline(incident, &words);
	print_words(out, NULL, &words);
	buffer_printf(&words, "%s: ", cause_names[verdict->cause]);
	verdict_explanation(incident, &words);
	print_words(out, "cause", &words);
	print_culprit(out, verdict_blames_culprit(verdict) ? "culprit" : "busiest", verdict,
		      &words);
	print_breakdown(out, session, incident);
	chain_words(incident, &words);
	print_words(out, "chain", &words);
	if (verdict_beat_late_ns(incident) >= 0)
		buffer_printf(&words, "at priority %d, it woke %s late", incident->subject.priority,
			      clock_duration(verdict_beat_late_ns(incident)).string);
	print_words(out, "heartbeat", &words);
	verdict_victims(incident, &words);
	print_words(out, "victims", &words);
	describe_load(&incident->load, &words);
	print_words(out, "load", &words);
	if (incident->load.partial > 0 && verdict_blames_culprit(verdict) && !verdict->samples)
		print_string(out, "note",
			     "the culprit may only have been waiting, for a thread that there was "
			     "no time to find");
	if (session->omitted_stalls > 0 &&
	    incident == verdict_longest(&(struct filter){ 0 }, session))
		verdict_omitted(session, &words);
	print_words(out, "note", &words);
	print_notes(out, session, &words);
	print_string(out, "try", advice_for(session, incident));
	fputc('\n', out);
	buffer_free(&words);
}

static void print_unstalled(FILE *out, const struct session *session)
{
	struct buffer words = { 0 };

	start_heading(&words, session, NULL);
	buffer_append(&words, TEXT("no stall was recorded"));
	print_words(out, NULL, &words);
	print_culprit(out, "busiest", &session->busiest, &words);
	print_notes(out, session, &words);
	fputc('\n', out);
	buffer_free(&words);
}

static void add_duration(struct table *table, int64_t ns)
{
	table_printf(table, "%s", ns < 0 ? "" : clock_duration(ns).string);
}

static void print_offenders(FILE *out, const struct offenders *offenders)
{
	static const struct table_column columns[] = {
		{ "stalls", .right = true },	{ "starved", .right = true },
		{ "longest", .right = true },	{ .heading = "last" },
		{ "host", .elastic = true },	{ .heading = "cause" },
		{ "process", .elastic = true }, { "function", .elastic = true },
		{ "hosts", .right = true },
	};
	uint32_t *ids = offenders_sort(offenders);
	struct table table;

	table_init(&table, columns, COUNT_OF(columns));
	for (size_t i = 0; i < offenders->groups.count; i++) {
		const struct offender *group = hashmap_value(&offenders->groups, ids[i]);

		table_printf(&table, "%" PRId64, group->incidents);
		add_duration(&table, group->starved_ns);
		add_duration(&table, group->longest_ns);
		table_add(&table, text_of(group->last.string));
		table_add(&table, text_of(group->host));
		table_add(&table, text_of(cause_names[group->cause]));
		table_add(&table, text_of(group->comm));
		table_style(&table, STYLE_RED);
		table_add(&table, text_of(group->function));
		table_printf(&table, "%d", offenders_hosts(offenders, group));
	}
	table_finish(&table, out);
	free(ids);
}

static bool has_any_stall(const struct session_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->sessions[i]->incident_count)
			return true;
	return false;
}

static void print_text(const struct view_context *context, const struct listing *listing)
{
	for (const struct entry *entry = listing->entries;
	     entry < listing->entries + listing->count; entry++)
		if (entry->incident)
			print_incident(context->out, entry->session, entry->incident);
		else
			print_unstalled(context->out, entry->session);
	if (!has_any_stall(&context->sessions) && !listing->count &&
	    (summary_only || order_given || !context->sessions.count))
		fputs("no stall was recorded\n", context->out);
	else if (listing->stalls > 1 || summary_only)
		print_offenders(context->out, &listing->offenders);
}

#ifdef HAVE_JANSSON
static json_t *offenders_json(const struct offenders *offenders)
{
	uint32_t *ids = offenders_sort(offenders);
	json_t *array = json_array();

	for (size_t i = 0; i < offenders->groups.count; i++) {
		const struct offender *group = hashmap_value(&offenders->groups, ids[i]);

		/* clang-format off */
		json_array_append_new(array, json_pack("{so ss so so sI so so so si}",
			"host", json_text(text_of(group->host)),
			"cause", cause_names[group->cause],
			"comm", json_text(text_of(group->comm)),
			"function", json_text(text_of(group->function)),
			"incidents", (json_int_t)group->incidents,
			"starved_ns", json_known(group->starved_ns),
			"longest_ns", json_known(group->longest_ns),
			"last", json_text(text_of(group->last.string)),
			"hosts", offenders_hosts(offenders, group)));
		/* clang-format on */
	}
	free(ids);
	return array;
}

static void print_json(const struct view_context *context, const struct listing *listing)
{
	json_t *incidents = json_array();

	for (size_t i = 0; i < listing->count; i++)
		json_array_append_new(incidents, verdict_json(listing->entries[i].session,
							      listing->entries[i].incident));
	json_print(json_pack("{so so}", "incidents", incidents, "offenders",
			     offenders_json(&listing->offenders)),
		   JSON_INDENT(2), context->out);
}
#else
#define print_json print_text
#endif

static void add_entry(struct listing *listing, const struct session *session,
		      const struct incident *incident)
{
	const struct entry entry = { session, incident, listing->count };

	if (!summary_only)
		*MEMORY_PUSH(listing->entries, listing->count, listing->capacity) = entry;
}

static void gather(const struct view_context *context, bool stalls_only, struct listing *listing)
{
	const struct filter *filter = &context->input.filter;

	for (size_t i = 0; i < context->sessions.count; i++) {
		const struct session *session = context->sessions.sessions[i];

		if (!stalls_only && diagnosis_keeps_unstalled(filter, session))
			add_entry(listing, session, NULL);
		for (size_t j = 0; j < session->incident_count; j++) {
			if (!filter_keeps_incident(filter, session, &session->incidents[j]))
				continue;
			add_entry(listing, session, &session->incidents[j]);
			offenders_add(&listing->offenders, session, &session->incidents[j]);
			listing->stalls++;
		}
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int64_t a_ns = stall_length_ns(&a->incident->stall),
		b_ns = stall_length_ns(&b->incident->stall);

	return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) :
			      (a->place > b->place) - (a->place < b->place);
}

static int show(struct view_context *context, struct error *error)
{
	bool by_length = text_is(text_of(order_given), "length");
	struct listing listing = { 0 };
	size_t limit;

	if (order_given && !by_length && strcmp(order_given, "time") != 0)
		return error_usage(error, "--sort: '%s' is no order; use time or length",
				   order_given);
	if (view_parse_limit(limit_given, &limit, error) < 0 ||
	    (as_json && json_require("--json", error) < 0) ||
	    diagnose_input(&context->input, NULL, &context->sessions, error) < 0)
		return -1;
	gather(context, as_json || by_length, &listing);
	if (by_length && listing.count)
		qsort(listing.entries, listing.count, sizeof(*listing.entries), longest_first);
	listing.count = MIN(listing.count, limit);
	(as_json ? print_json : print_text)(context, &listing);
	offenders_free(&listing.offenders);
	free(listing.entries);
	return 0;
}

const struct view view_why = {
	.name = "why",
	.summary = "the verdict on each stall, and the repeat offenders",
	.options = options,
	.shows_empty_sessions = true,
	.show = show,
};
