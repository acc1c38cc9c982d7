#include "view/picture/facts.h"

#include <stdlib.h>

#include "profile/columns.h"
#include "ui/json.h"
#include "words/advice.h"
#include "words/breakdown.h"
#include "words/chain.h"
#include "words/cycles.h"
#include "words/tasks.h"
#include "words/verdict.h"

#ifdef HAVE_JANSSON

/* Makes a JSON string of words, and empties the buffer. */
static json_t *move_to_json(struct buffer *words)
{
	json_t *string = json_text(buffer_text(words));

	words->length = 0;
	return string;
}

static void add_detail(json_t *details, const char *label, struct buffer *words)
{
	if (words->length)
		json_array_append_new(details, json_pack("[so]", label, move_to_json(words)));
}

static json_t *details_of(const struct session *session, const struct incident *incident,
			  struct buffer *words)
{
	json_t *details = json_array();

	verdict_alike(incident, words);
	add_detail(details, "Alike", words);
	chain_words(incident, words);
	add_detail(details, "Chain", words);
	buffer_append(words, text_of(incident->verdict.stack));
	add_detail(details, "Stack", words);
	verdict_victims(incident, words);
	add_detail(details, "Kept waiting", words);
	buffer_append(words, text_of(advice_for(session, incident)));
	add_detail(details, "What to try", words);
	if (incident->share_count && !incident->exact)
		buffer_append(words, TEXT("not exact: the trace does not cover all of the stall"));
	add_detail(details, "Note", words);
	return details;
}

static json_t *breakdown_of(const struct incident *incident, struct buffer *words)
{
	size_t *order = breakdown_order(incident);
	const size_t notable = breakdown_count_notable(incident, order);
	json_t *shares = json_array();
	int64_t rest_ns = 0;

	for (size_t i = 0; i < notable; i++) {
		const struct share *share = &incident->shares[order[i]];
		json_t *facts = json_pack("{ss sI}", "kind", share_kind_names[share->kind], "ns",
					  (json_int_t)MAX(share->ns, 0));

		breakdown_share_name(share, words);
		json_object_set_new(facts, "name", move_to_json(words));
		breakdown_share(share, words);
		json_object_set_new(facts, "words", move_to_json(words));
		json_array_append_new(shares, facts);
	}
	for (size_t i = notable; i < incident->share_count; i++)
		rest_ns += MIN(MAX(incident->shares[order[i]].ns, 0), INT64_MAX - rest_ns);
	if (rest_ns)
		json_array_append_new(shares, json_pack("{ss sI ss ss}", "kind", "other", "ns",
							(json_int_t)rest_ns, "name", "the rest",
							"words", "smaller shares"));
	free(order);
	return shares;
}

/* When it began, whose it was and why. */
static json_t *ranking_facts(const struct session *session, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	const int64_t wall_ns = session_wall_ns(session, stall->start_ns);
	const char *subject = stall_has_subject(stall) ? task_short_name(&incident->subject) : "";

	/* clang-format off */
	return json_pack("{so si sb si so ss}",
		"date", json_text(text_of(session_date(session, stall->start_ns).string)),
		"date_ms", (int)(MAX(wall_ns, 0) % SECOND_NS / MILLISECOND_NS),
		"is_miss", stall_has_subject(stall),
		"tid", stall->tid,
		"subject", json_text(text_of(subject)),
		"cause", cause_names[incident->verdict.cause]);
	/* clang-format on */
}

static json_t *facts_of_late_cycle(const struct session *session, const struct incident *incident)
{
	const struct cycle_facts *cycle = &incident->cycle;
	const int64_t wall_ns = session_wall_ns(session, incident->stall.start_ns);

	return json_pack("{so so so so}", "epoch_ms",
			 json_known(wall_ns < 0 ? -1 : wall_ns / MILLISECOND_NS), "deadline_ns",
			 json_known(cycle->deadline_ns), "usual_ns", json_known(cycle->usual_ns),
			 "usual_asleep_ns", json_known(cycle->usual_asleep_ns));
}

static json_t *facts_of_incident(const struct session *session, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	json_t *facts =
		json_pack("{si so so so sb}", "cpu", stall->cpu, "start_ns",
			  json_known(stall->start_ns), "trigger_ns", json_known(stall->trigger_ns),
			  "end_ns", json_known(stall->end_ns), "ongoing", stall->ongoing > 0);
	json_t *ranking = ranking_facts(session, incident);
	struct buffer words = { 0 };

	json_object_update(facts, ranking);
	json_decref(ranking);
	if (verdict_blames_culprit(&incident->verdict))
		verdict_code(&incident->verdict, &words);
	json_object_set_new(facts, "function", move_to_json(&words));
	if (verdict_blames_culprit(&incident->verdict))
		verdict_culprit(&incident->verdict, &words);
	if (!words.length)
		buffer_append(&words, text_of(verdict_cause(&incident->verdict)));
	json_object_set_new(facts, "culprit", move_to_json(&words));
	verdict_sentence(incident, &words);
	json_object_set_new(facts, "sentence", move_to_json(&words));
	verdict_explanation(incident, &words);
	json_object_set_new(facts, "explanation", move_to_json(&words));
	json_object_set_new(facts, "index", json_integer(incident - session->incidents));
	if (stall->source == SOURCE_CYCLE && !stall->withdrawn)
		json_object_set_new(facts, "cycle", facts_of_late_cycle(session, incident));
	json_object_set_new(facts, "alike", json_integer(incident->alike));
	json_object_set_new(facts, "details", details_of(session, incident, &words));
	json_object_set_new(facts, "breakdown", breakdown_of(incident, &words));
	buffer_free(&words);
	return facts;
}

static json_t *facts_of_busiest(const struct verdict *busiest)
{
	struct buffer words = { 0 };
	json_t *string;

	verdict_culprit(busiest, &words);
	string = move_to_json(&words);
	buffer_free(&words);
	return string;
}

json_t *facts_of_session(const struct session *session)
{
	const struct cpus_label cpus = cpus_format(&session->cpus);
	const struct {
		const char *key;
		struct text value;
	} texts[] = {
		{ "input", text_basename(text_of(session->input)) },
		{ "date", text_of(session->date.string) },
		{ "trigger", text_of(session_kind_name(session->kind)) },
		{ "cpus", text_of(cpus.string) },
		{ "host", text_of(session->host) },
		{ "kernel", text_of(session->kernel) },
		{ "command", text_of(session->command) },
		{ "event", text_of(session->event) },
		{ "note", text_of(session->note) },
		{ "failure", text_of(session->failure) },
	};
	json_t *incidents = json_array();
	json_t *facts = json_pack("{si so so sb so}", "number", session->number, "frequency_hz",
				  json_known(session->frequency_hz), "lost_samples",
				  json_known(session->lost_samples), "cut_short",
				  session->cut_short, "incidents", incidents);

	json_object_set_new(facts, "unexplained", json_integer(verdict_unexplained_count(session)));
	json_object_set_new(facts, "busiest",
			    session->incident_count ? json_null() :
						      facts_of_busiest(&session->busiest));
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		json_object_set_new(facts, texts[i].key, json_text(texts[i].value));
	for (size_t i = 0; i < session->incident_count; i++)
		json_array_append_new(incidents,
				      facts_of_incident(session, &session->incidents[i]));
	return facts;
}

json_t *facts_of_cycles(const struct cycle_figures *figures, const struct cycle_times *times)
{
	const int64_t epoch_ms = figures->wall_ns < 0 ? -1 : figures->wall_ns / MILLISECOND_NS;
	struct buffer words = { 0 };
	json_t *facts;

	cycles_words_figures(figures, &words);
	/* clang-format off */
	facts = json_pack("{si so so so so so so so so so so so}",
		"tid", figures->thread.tid,
		"name", json_text(text_of(task_short_name(&figures->thread))),
		"host", json_text(text_of(figures->host)),
		"summary", move_to_json(&words),
		"epoch_ms", json_known(epoch_ms),
		"start_ns", json_known(figures->start_ns),
		"end_ns", json_known(figures->end_ns),
		"deadline_ns", json_known(figures->deadline_ns),
		"misses", json_known(figures->misses),
		"slot_ns", json_known(times->slot_ns),
		"slots", json_text(text_of(times->slots)),
		"histogram", json_text(text_of(times->histogram)));
	/* clang-format on */
	buffer_free(&words);
	return facts;
}

static void append_ranges(const char *option, const struct ranges *ranges, struct buffer *words)
{
	if (ranges->count)
		buffer_printf(words, " %s", option);
	for (size_t i = 0; i < ranges->count; i++) {
		buffer_printf(words, "%c%d", i ? ',' : ' ', ranges->ranges[i].first);
		if (ranges->ranges[i].last != ranges->ranges[i].first)
			buffer_printf(words, "-%d", ranges->ranges[i].last);
	}
}

static void append_option(const char *option, const char *value, struct buffer *words)
{
	if (value && *value)
		buffer_printf(words, strchr(value, ' ') ? " %s '%s'" : " %s %s", option, value);
}

json_t *facts_of_filter(const struct filter *filter, const char *event)
{
	struct buffer words = { 0 };
	json_t *string;

	append_ranges("--session", &filter->sessions, &words);
	append_ranges("--cpu", &filter->cpus, &words);
	append_ranges("--pid", &filter->pids, &words);
	append_ranges("--tid", &filter->tids, &words);
	append_option("--comm", filter->comm, &words);
	for (unsigned state = 0; state_names[state]; state++)
		if (filter->states >> state & 1)
			buffer_printf(&words, "%s%s",
				      filter->states % (1U << state) ? "," : " --state ",
				      state_names[state]);
	append_option("--since", filter->since.date.string, &words);
	append_option("--until", filter->until.date.string, &words);
	buffer_append(&words, text_of(filter->stall_only ? " --stall-only" : ""));
	append_ranges("--stall", &filter->stalls, &words);
	if (filter->has_length)
		append_option("--longer-than", clock_duration(filter->longer_than_ns).string,
			      &words);
	buffer_append(&words, text_of(filter->realtime ? " --realtime" : ""));
	append_option("--event", event, &words);
	string = json_text(text_trim(buffer_text(&words)));
	buffer_free(&words);
	return string;
}

void facts_print(json_t *value, FILE *out)
{
	char *json = json_dumps(value, JSON_COMPACT);

	if (!json)
		memory_exhausted();
	for (const char *at = json; *at; at++)
		if (*at == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*at, out);
	free(json);
	json_decref(value);
}

#endif
