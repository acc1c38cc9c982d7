#include "view/text/stall_text.h"

#include <inttypes.h>

#include "ui/display.h"
#include "ui/terminal.h"
#include "words/advice.h"
#include "words/breakdown.h"
#include "words/chain.h"
#include "words/evidence.h"
#include "words/verdict.h"

#define LABEL_COLUMNS 12
#define NARROWEST_TEXT 30

static struct {
	size_t columns;
	const char *bold, *plain;
} terminal;

void stall_text_suit(FILE *destination)
{
	int fd = fileno(destination);

	terminal.columns = terminal_columns(fd);
	terminal.bold = terminal_style(fd, STYLE_BOLD);
	terminal.plain = terminal_style(fd, STYLE_PLAIN);
}

/* Prints words after a label, or as a heading without one, and empties the buffer. */
static void print_words(FILE *out, const char *label, struct buffer *words)
{
	size_t indent = label ? LABEL_COLUMNS : 0;
	size_t columns = terminal.columns;
	struct buffer safe = { 0 };

	display_append(&safe, buffer_text(words));
	for (struct text rest = buffer_text(&safe); rest.length; label = label ? "" : NULL) {
		struct text line =
			display_next_line(&rest, columns > NARROWEST_TEXT ? columns - indent : 0);

		if (label)
			fprintf(out, "  %-*s%.*s\n", LABEL_COLUMNS - 2, label, TEXT_ARGS(line));
		else
			fprintf(out, "%s%.*s%s\n", terminal.bold, TEXT_ARGS(line), terminal.plain);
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
	verdict_act(verdict, words);
	print_words(out, "which", words);
	evidence_kernel_time(verdict, words);
	print_words(out, "kernel", words);
	evidence_mechanism(verdict, words);
	print_words(out, "mechanism", words);
	evidence_ruled_out(verdict, words);
	print_words(out, "ruled out", words);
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
	if (load->window_ns > 0 && (load->runnable >= 0 || load->steal_ns > 0))
		buffer_printf(words, "%sof the %s before the trigger, irq %s, softirq %s, steal %s",
			      load->runnable >= 0 ? "; " : "",
			      clock_duration(load->window_ns).string,
			      clock_duration(load->irq_ns).string,
			      clock_duration(load->softirq_ns).string,
			      clock_duration(load->steal_ns).string);
}

void stall_text_print(FILE *out, const struct session *session, const struct incident *incident)
{
	const struct verdict *verdict = &incident->verdict;
	struct buffer words = { 0 };

	verdict_session(session, &incident->stall, &words);
	buffer_append(&words, TEXT(": "));
	verdict_headline(incident, &words);
	print_words(out, NULL, &words);
	verdict_alike(incident, &words);
	print_words(out, "alike", &words);
	buffer_printf(&words, "%s: ", cause_names[verdict->cause]);
	verdict_explanation(incident, &words);
	print_words(out, "cause", &words);
	print_culprit(out,
		      verdict_blames_culprit(verdict) ? "culprit" :
		      verdict->act		      ? "on cpu" :
							"busiest",
		      verdict, &words);
	evidence_unknown_party(incident, &words);
	print_words(out, "party", &words);
	print_breakdown(out, session, incident);
	chain_words(incident, &words);
	print_words(out, "chain", &words);
	if (verdict_beat_late_ns(incident) >= 0)
		buffer_printf(&words, "at priority %d, it woke %s late", incident->subject.priority,
			      clock_duration(verdict_beat_late_ns(incident)).string);
	print_words(out, "heartbeat", &words);
	if (incident->cycle.deadline_ns >= 0)
		buffer_printf(&words, "%s", clock_duration(incident->cycle.deadline_ns).string);
	if (words.length && incident->cycle.period_ns >= 0)
		buffer_printf(&words, ", in a period of %s",
			      clock_duration(incident->cycle.period_ns).string);
	print_words(out, "deadline", &words);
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
		verdict_unexplained(session, &words);
	print_words(out, "note", &words);
	print_notes(out, session, &words);
	print_string(out, "try", advice_for(session, incident));
	fputc('\n', out);
	buffer_free(&words);
}

void stall_text_print_none(FILE *out, const struct session *session, bool was_blind)
{
	struct buffer words = { 0 };

	verdict_session(session, NULL, &words);
	buffer_printf(&words, ": " NO_STALL "%s",
		      was_blind ? ", but see the blind time below" : "");
	print_words(out, NULL, &words);
	print_culprit(out, "busiest", &session->busiest, &words);
	verdict_unexplained(session, &words);
	print_words(out, "note", &words);
	print_notes(out, session, &words);
	fputc('\n', out);
	buffer_free(&words);
}
