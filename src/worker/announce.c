#include "worker/announce.h"

#include "ui/log.h"
#include "words/advice.h"
#include "words/breakdown.h"
#include "words/chain.h"
#include "words/evidence.h"
#include "words/verdict.h"

/* Of more misses than this in a session, only the longest is logged. */
#define MISSES_LOGGED 8

static void announce_verdict(const struct session *session, const struct incident *incident)
{
	struct buffer words = { 0 };

	verdict_sentence(incident, &words);
	if (incident->share_count) {
		buffer_append(&words, TEXT("; "));
		breakdown_summary(incident, &words);
	}
	if (session->kind == SESSION_UNPROFILED && session->failure)
		buffer_printf(&words, " (not profiled: %s)", session->failure);
	log_warning("%s", buffer_string(&words));
	buffer_free(&words);
}

static void announce_profiled(const struct session *session, const struct incident *incident)
{
	struct buffer words = { 0 };

	announce_verdict(session, incident);
	verdict_missing_name(&incident->verdict, &words);
	if (words.length)
		log_info("  names: %s", buffer_string(&words));
	words.length = 0;
	verdict_victims(incident, &words);
	if (incident->verdict.stack)
		log_info("  stack: %s", incident->verdict.stack);
	if (words.length)
		log_info("  victims: %s", buffer_string(&words));
	words.length = 0;
	chain_words(incident, &words);
	if (words.length)
		log_info("  chain: %s", buffer_string(&words));
	words.length = 0;
	evidence_mechanism(&incident->verdict, &words);
	if (words.length)
		log_info("  mechanism: %s", buffer_string(&words));
	log_info("  try: %s", advice_for(session, incident));
	buffer_free(&words);
}

void announce_session(const struct session *session)
{
	const struct incident *longest = verdict_longest(&(struct filter){ 0 }, session);
	bool many = session->incident_count > MISSES_LOGGED && longest->stall.source;
	struct buffer omitted = { 0 };

	for (size_t i = 0; i < session->incident_count; i++) {
		const struct incident *incident = &session->incidents[i];

		if (session->kind == SESSION_UNPROFILED)
			announce_verdict(session, incident);
		else if (!many || incident == longest)
			announce_profiled(session, incident);
	}
	if (many)
		log_info("the session explains %zu shorter stalls too",
			 session->incident_count - 1);
	verdict_omitted(session, &omitted);
	if (omitted.length)
		log_warning("%s", buffer_string(&omitted));
	buffer_free(&omitted);
}
