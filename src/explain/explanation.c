#include "explain/explanation.h"

#include <stdlib.h>

#include "explain/machine_facts.h"
#include "profile/reader.h"
#include "trace/lanes.h"
#include "trace/misses.h"
#include "verdict/diagnosis.h"
#include "verdict/kinds.h"
#include "words/advice.h"
#include "words/verdict.h"

struct judging {
	struct explanation *explanation;
	struct diagnosis diagnosis;
};

static bool is_traced(const struct explanation *explanation)
{
	return CPU_COUNT(&explanation->capture->manifest.settings.traced);
}

static void copy_session(const struct manifest *manifest, struct session *copy)
{
	struct buffer lines = { 0 };

	session_write_head(&manifest->session, &lines);
	session_write_tail(&manifest->session, manifest->session.date.string, &lines);
	session_read_messages(copy, buffer_text(&lines));
	copy->cpus = manifest->window.cpus;
	buffer_free(&lines);
}

void explain_stalls(struct explanation *explanation, const struct capture *capture)
{
	*explanation = (struct explanation){ .capture = capture };
	copy_session(&capture->manifest, &explanation->session);
	if (is_traced(explanation))
		explanation->refused_lines =
			stalls_break_down(&explanation->traced, capture, &explanation->session);
	if (capture->manifest.window.flood)
		kinds_keep_longest(&explanation->session,
				   capture->manifest.settings.miss_threshold_ns);
	traced_stacks_init(&explanation->stacks, &explanation->session);
}

/* Gives the sink the samples of one part. What perf said of their losses goes to the session. */
static int read_part(struct explanation *explanation, enum capture_part part,
		     const struct sink *sink, struct error *error)
{
	struct row_parser rows = { .files = { &explanation->symbols, .told_only = true },
				   .all_builds = true };
	struct session *session = &explanation->session;
	struct session_list list = { 0 };
	struct lines lines;
	int result;

	lines_init_texts(&lines, part == CAPTURE_STACKS ? "the stacks" : "the samples",
			 &explanation->capture->parts[part].profile, 1);
	result = reader_read(&lines, &rows, &list, sink, error);
	lines_warn(&lines);
	if (part == CAPTURE_SAMPLES && list.count) {
		session->lost_samples = list.sessions[0]->lost_samples;
		stack_faults_free(&session->stack_faults);
		session->stack_faults = list.sessions[0]->stack_faults;
		list.sessions[0]->stack_faults = (struct stack_faults){ 0 };
	}
	session_list_free(&list);
	row_parser_free(&rows);
	lines_free(&lines);
	return result < 0 ? -1 : 0;
}

static int add_stack(void *stacks, const struct sample *sample, struct error *error)
{
	(void)error;
	traced_stacks_add(stacks, sample);
	return 0;
}

static int by_start(const void *left, const void *right)
{
	const struct stall *a = &((const struct incident *)left)->stall;
	const struct stall *b = &((const struct incident *)right)->stall;

	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	if (a->end_ns != b->end_ns)
		return a->end_ns < b->end_ns ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static void settle_misses(struct session *session, int64_t threshold_ns)
{
	for (size_t i = session->incident_count; i--;)
		if (misses_is_refuted(&session->incidents[i], threshold_ns))
			session_remove_incident(session, i);
	if (session->incident_count)
		qsort(session->incidents, session->incident_count, sizeof(*session->incidents),
		      by_start);
}

/* A screened window keeps the samples around the stalls that were found, as triggers would. */
static void narrow_to_stalls(struct window *window, const struct session *session,
			     const struct capture_settings *settings)
{
	int64_t until_ns = 0;

	CPU_ZERO(&window->cpus);
	window->from_ns = NEVER_NS;
	for (size_t i = 0; i < session->incident_count; i++) {
		const struct stall *stall = &session->incidents[i].stall;

		cpus_add(&window->cpus, stall->cpu);
		window->from_ns = MIN(window->from_ns, stall->start_ns - settings->history_ns);
		until_ns = MAX(until_ns,
			       MAX(stall->end_ns, stall->trigger_ns + settings->duration_ns));
	}
	window->until_ns = MIN(window->until_ns, until_ns);
}

static void choose_samples(struct explanation *explanation)
{
	const struct manifest *manifest = &explanation->capture->manifest;
	struct session *session = &explanation->session;
	struct window *window = &explanation->samples;

	*window = manifest->window;
	if (window->kind == WINDOW_SCREENING)
		narrow_to_stalls(window, session, &manifest->settings);

	/* The trace may have put a stall's start earlier. */
	for (size_t i = 0; i < session->incident_count; i++)
		window->from_ns = MIN(window->from_ns, session->incidents[i].stall.start_ns);
	session->cpus = window->cpus;
	if (session->kind != SESSION_UNPROFILED)
		return;
	CPU_ZERO(&session->cpus);

	/*
	 * An unprofiled miss is the longest of its hour, and its samples still give it a function.
	 */
	if (window->kind != WINDOW_MISSES)
		window->kind = WINDOW_NONE;
}

bool explain_stacks(struct explanation *explanation)
{
	const struct capture *capture = explanation->capture;
	const struct window *window = &capture->manifest.window;
	struct session *session = &explanation->session;
	struct error ignored;

	read_part(explanation, CAPTURE_STACKS,
		  &(struct sink){ .sample = add_stack, .state = &explanation->stacks }, &ignored);
	traced_stacks_finish(&explanation->stacks);
	if (window->kind == WINDOW_MISSES || window->kind == WINDOW_LONGEST)
		settle_misses(session, capture->manifest.settings.miss_threshold_ns);
	if (window->flood)
		kinds_count_omitted(session);
	if (is_traced(explanation)) {
		lanes_add(&explanation->traced.index, session);
		traced_capture_free(&explanation->traced);
	}
	machine_facts_add(capture, session);
	choose_samples(explanation);
	return session->incident_count || !window_needs_stall(window);
}

/* Without a spare CPU our own processes may outrank the culprit, and are not to be blamed. */
static bool is_ours(const struct capture_settings *settings, int pid)
{
	bool ours = pid == settings->supervisor;

	for (int i = 0; i < CAPTURE_PERFS; i++)
		ours |= pid == settings->perf_pids[i];
	return pid > 0 && ours;
}

static int add_sample(void *state, const struct sample *stored, struct error *error)
{
	struct judging *judging = state;
	struct explanation *explanation = judging->explanation;
	struct sample sample = *stored;

	/* An idle CPU's sample is stored with a stack of one frame, which keeps its file. */
	sample.has_stack &= explanation->session.has_stacks != 0;
	if (!is_ours(&explanation->capture->manifest.settings, sample.pid))
		diagnosis_add(&judging->diagnosis, &sample);
	if (explanation->session.kind == SESSION_UNPROFILED ||
	    (explanation->samples.flood &&
	     !session_in_stall(&explanation->session, sample.cpu, sample.time_ns)))
		return 0;
	return session_writer_add(&explanation->writer, &sample, error);
}

static bool look_up(const void *machine, struct suspect *task)
{
	return machine_describe(machine, task);
}

int explain_samples(struct explanation *explanation, const char *beside, struct error *error)
{
	const struct capture *capture = explanation->capture;
	struct session_writer *writer = &explanation->writer;
	struct session *session = &explanation->session;
	struct judging judging = { .explanation = explanation };
	const struct sink sink = { .sample = add_sample, .state = &judging };
	bool has_rows = capture->parts[CAPTURE_SAMPLES].profile.length ||
			capture->parts[CAPTURE_STACKS].profile.length;
	struct error later;
	int result = 0;

	session_writer_init(writer, session, &explanation->symbols,
			    session->has_stacks ? COLUMNS_STACK : 0);
	if (has_rows)
		result = session_writer_begin_spool(writer, beside, error);
	diagnosis_init(&judging.diagnosis, session);
	judging.diagnosis.look_up = look_up;
	judging.diagnosis.context = &capture->machine;
	result |= read_part(explanation, CAPTURE_SAMPLES, &sink, result < 0 ? &later : error);
	if (writer->rows.out)
		result = session_writer_end_spool(writer, result, error);
	diagnosis_finish(&judging.diagnosis);
	return result;
}

void explanation_assemble(struct explanation *explanation)
{
	const struct manifest *manifest = &explanation->capture->manifest;
	const struct session *session = &explanation->session;
	struct buffer sentence = { 0 }, words = { 0 };

	/* For people who read the profile. Programs have the verdict's keys. */
	for (size_t i = 0; i < session->incident_count; i++) {
		sentence.length = 0;
		verdict_sentence(&session->incidents[i], &sentence);
		message_say(&words, session->date.string, "why: %s", buffer_string(&sentence));
		message_say(&words, session->date.string, "try: %s",
			    advice_for(session, &session->incidents[i]));
	}
	session_writer_assemble(&explanation->writer, buffer_text(&words),
				buffer_text(&manifest->counters), manifest->end_date.string,
				explanation->parts);
	buffer_free(&sentence);
	buffer_free(&words);
}

void explanation_free(struct explanation *explanation)
{
	session_writer_free(&explanation->writer);
	symbols_free(&explanation->symbols);
	session_free(&explanation->session);
}
