/*
 * report why: the verdict on each incident, and who keeps doing it.
 */
#include "analysis/diagnosis.h"
#include "analysis/offenders.h"
#include "ui/display.h"
#include "ui/terminal.h"
#include "view/verdict.h"

#define LABEL_COLUMNS 12
#define NARROWEST_TEXT 30

static int as_json;
static int summary_only;

static const struct poptOption options[] = {
	{ "json", 0, POPT_ARG_NONE, &as_json, 0, "write JSON", NULL },
	{ "summary", 0, POPT_ARG_NONE, &summary_only, 0, "show only the table of offenders", NULL },
	POPT_TABLEEND,
};

/* On a terminal, breaks safe text at spaces. Returns the first line, and leaves the rest. */
static struct text take_line(struct text *rest, size_t columns)
{
	struct text line = columns ? display_head(*rest, columns) : *rest;
	const char *space =
		line.length < rest->length ? memrchr(line.bytes, ' ', line.length) : NULL;

	if (space && space > line.bytes)
		line = text_between(line.bytes, space);
	*rest = text_trim(text_between(line.bytes + line.length, rest->bytes + rest->length));
	return line;
}

/* Prints words after a label, or as a heading without one, and empties them. */
static void print_words(FILE *out, const char *label, struct buffer *words)
{
	size_t indent = label ? LABEL_COLUMNS : 0;
	size_t columns = terminal_columns(fileno(out));
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	for (struct text rest = buffer_text(&safe); rest.length; label = label ? "" : NULL) {
		struct text line =
			take_line(&rest, columns > NARROWEST_TEXT ? columns - indent : 0);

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

static void start_heading(struct buffer *words, const struct session *session, int64_t time_ns)
{
	struct label date = session_date(session, time_ns);

	if (session->number)
		buffer_printf(words, "session %d", session->number);
	else
		buffer_append(words, TEXT("not profiled"));
	if (date.string[0])
		buffer_printf(words, ", %s", date.string);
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
	print_string(out, "stack", verdict->stack);
}

static void print_troubles(FILE *out, const struct session *session, struct buffer *words)
{
	print_string(out, "note", session->failure);
	if (session->lost_samples > 0)
		buffer_printf(words, "perf lost %lld samples", (long long)session->lost_samples);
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

	start_heading(&words, session, incident->stall.start_ns);
	verdict_headline(incident, &words);
	print_words(out, NULL, &words);
	buffer_printf(&words, "%s: %s", cause_names[verdict->cause], verdict_cause(verdict));
	print_words(out, "cause", &words);
	print_culprit(out, verdict_blames_culprit(verdict) ? "culprit" : "busiest", verdict,
		      &words);
	verdict_victims(incident, &words);
	print_words(out, "victims", &words);
	describe_load(&incident->load, &words);
	print_words(out, "load", &words);
	if (incident->load.partial > 0 && verdict_blames_culprit(verdict) && !verdict->samples)
		print_string(out, "note",
			     "the culprit may only have been waiting, for a thread that there was "
			     "no time to find");
	print_troubles(out, session, &words);
	print_string(out, "try", verdict_advice(verdict));
	fputc('\n', out);
	buffer_free(&words);
}

static void print_calm(FILE *out, const struct session *session)
{
	struct buffer words = { 0 };

	start_heading(&words, session, -1);
	buffer_append(&words, TEXT("no stall was recorded"));
	print_words(out, NULL, &words);
	print_culprit(out, "busiest", &session->busiest, &words);
	print_troubles(out, session, &words);
	fputc('\n', out);
	buffer_free(&words);
}

static void print_text(const struct report *report, const struct session_list *list,
		       struct offenders *offenders)
{
	size_t incidents = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct session *session = list->sessions[i];

		if (!summary_only && diagnosis_keeps_calm_session(&report->filter, session))
			print_calm(report->out, session);
		for (size_t j = 0; j < session->incident_count; j++) {
			if (!filter_keeps_incident(&report->filter, session,
						   &session->incidents[j]))
				continue;
			if (!summary_only)
				print_incident(report->out, session, &session->incidents[j]);
			offenders_add(offenders, session, &session->incidents[j]);
			incidents++;
		}
	}
	if (incidents > 1 || summary_only)
		offenders_print(offenders, report->out);
}

#ifdef HAVE_JANSSON
static void print_json(const struct report *report, const struct session_list *list,
		       struct offenders *offenders)
{
	json_t *incidents = json_array();

	for (size_t i = 0; i < list->count; i++) {
		const struct session *session = list->sessions[i];

		for (size_t j = 0; j < session->incident_count; j++) {
			if (!filter_keeps_incident(&report->filter, session,
						   &session->incidents[j]))
				continue;
			if (!summary_only)
				json_array_append_new(
					incidents, verdict_json(session, &session->incidents[j]));
			offenders_add(offenders, session, &session->incidents[j]);
		}
	}
	json_print(json_pack("{so so}", "incidents", incidents, "offenders",
			     offenders_json(offenders)),
		   JSON_INDENT(2), report->out);
}
#else
#define print_json print_text
#endif

static int show(const struct report *report, struct error *error)
{
	struct session_list list = { 0 };
	struct offenders offenders;
	int result = as_json ? json_require("--json", error) : 0;

	offenders_init(&offenders);
	if (result == 0)
		result = diagnosis_read(report, NULL, &list, error);
	if (result == 0)
		(as_json ? print_json : print_text)(report, &list, &offenders);
	offenders_free(&offenders);
	session_list_free(&list);
	return result;
}

const struct view view_why = {
	.name = "why",
	.summary = "the verdict on each stall, and the repeat offenders",
	.options = options,
	.shows_empty_sessions = true,
	.show = show,
};
