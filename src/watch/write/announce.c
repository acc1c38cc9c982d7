#include "watch/write/announce.h"

#include "ui/log.h"
#include "view/advice.h"
#include "view/breakdown.h"
#include "view/verdict.h"

void announce_verdict(const struct incident *incident, const char *reason)
{
	struct buffer words = { 0 };

	verdict_sentence(incident, &words);
	if (incident->share_count) {
		buffer_append(&words, TEXT("; "));
		breakdown_summary(incident, &words);
	}
	if (reason)
		buffer_printf(&words, " (not profiled: %s)", reason);
	log_warning("%s", buffer_string(&words));
	buffer_free(&words);
}

static void announce_profiled(const struct session *session, const struct incident *incident)
{
	struct buffer victims = { 0 };

	announce_verdict(incident, NULL);
	verdict_victims(incident, &victims);
	if (incident->verdict.stack)
		log_info("  stack: %s", incident->verdict.stack);
	if (victims.length)
		log_info("  victims: %s", buffer_string(&victims));
	log_info("  try: %s", advice_for(session, incident));
	buffer_free(&victims);
}

void announce_session(const struct session *session)
{
	for (size_t i = 0; i < session->incident_count; i++)
		if (session->kind == SESSION_UNPROFILED)
			announce_verdict(&session->incidents[i], session->failure);
		else
			announce_profiled(session, &session->incidents[i]);
}

void announce_in_profile(const struct session *session, struct buffer *out)
{
	struct buffer sentence = { 0 };

	for (size_t i = 0; i < session->incident_count; i++) {
		sentence.length = 0;
		verdict_sentence(&session->incidents[i], &sentence);
		message_say(out, session->wall_ns, "why: %s", buffer_string(&sentence));
		message_say(out, session->wall_ns, "try: %s",
			    advice_for(session, &session->incidents[i]));
	}
	buffer_free(&sentence);
}
