#include "view/picture/facts.h"

#include <stdlib.h>

#include "ui/json.h"
#include "view/advice.h"
#include "view/breakdown.h"
#include "view/verdict.h"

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

	buffer_append(words, text_of(incident->verdict.stack));
	add_detail(details, "Stack", words);
	breakdown_summary(incident, words);
	add_detail(details, "Breakdown", words);
	verdict_victims(incident, words);
	add_detail(details, "Kept waiting", words);
	buffer_append(words, text_of(advice_for(session, incident)));
	add_detail(details, "What to try", words);
	return details;
}

static json_t *facts_of_incident(const struct session *session, const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	json_t *facts =
		json_pack("{si so so so sb}", "cpu", stall->cpu, "start_ns",
			  json_known(stall->start_ns), "trigger_ns", json_known(stall->trigger_ns),
			  "end_ns", json_known(stall->end_ns), "ongoing", stall->ongoing > 0);
	struct buffer words = { 0 };

	if (verdict_blames_culprit(&incident->verdict))
		verdict_culprit(&incident->verdict, &words);
	if (!words.length)
		buffer_append(&words, text_of(verdict_cause(&incident->verdict)));
	json_object_set_new(facts, "culprit", move_to_json(&words));
	verdict_sentence(incident, &words);
	json_object_set_new(facts, "sentence", move_to_json(&words));
	json_object_set_new(facts, "details", details_of(session, incident, &words));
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
		{ "failure", text_of(session->failure) },
	};
	json_t *incidents = json_array();
	json_t *facts = json_pack("{si so so sb so}", "number", session->number, "frequency_hz",
				  json_known(session->frequency_hz), "lost_samples",
				  json_known(session->lost_samples), "cut_short",
				  session->cut_short, "incidents", incidents);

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
