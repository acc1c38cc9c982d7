#include "input/warnings.h"

#include <stdio.h>

#include "ui/log.h"

static void affected_add(struct affected *affected, const struct session *session, bool applies)
{
	if (applies && !affected->count++)
		*affected = (struct affected){ 1, session->input, session->number };
}

static void affected_warn(const struct affected *affected, const char *what, const char *why)
{
	char more[64] = "";

	if (!affected->count)
		return;
	if (affected->count > 1)
		snprintf(more, sizeof(more), " (and %zu more)", affected->count - 1);
	log_warning("%s: session %d%s %s%s", affected->input, affected->number, more, what, why);
}

void session_warnings_add(struct session_warnings *warnings, const struct input_spec *spec,
			  const struct session *session)
{
	if (!filter_keeps_session(&spec->filter, session))
		return;
	if (!warnings->limit.length)
		session_describe_size_limit(session, &warnings->limit);
	if (!warnings->stacks.length && !spec->leaves_only)
		stack_faults_describe(&session->stack_faults, &warnings->stacks);
	if (!session->number)
		return;
	if (!warnings->failure.length)
		buffer_append(&warnings->failure, text_of(session->failure));

	/* One without a date is a perf.data, whose reader has said so. */
	affected_add(&warnings->cut, session, session->cut_short && session->date.string[0]);
	affected_add(&warnings->failed, session, session->failure && !spec->allows_no_samples);
	affected_add(&warnings->lossy, session, session->lost_samples > 0);
	affected_add(&warnings->mixed, session, session->mixes_events);
	warnings->lost += session->lost_samples > 0 ? (double)session->lost_samples : 0;
}

void session_warnings_log(struct session_warnings *warnings)
{
	char loss[64];

	snprintf(loss, sizeof(loss), "lost %.0f sample%s", warnings->lost,
		 warnings->lost == 1 ? "" : "s");
	affected_warn(&warnings->cut, "was cut short: ", "it has no \"done\"");
	affected_warn(&warnings->failed, "failed: ", buffer_string(&warnings->failure));
	affected_warn(&warnings->lossy, loss, "; a lower frequency loses fewer");
	affected_warn(&warnings->mixed, "has rows of several events, which it does not tell apart",
		      "; its counts are sums of them all, so record it again");
	log_warnings(buffer_text(&warnings->limit));
	log_warnings(buffer_text(&warnings->stacks));
}

void session_warnings_free(struct session_warnings *warnings)
{
	buffer_free(&warnings->failure);
	buffer_free(&warnings->limit);
	buffer_free(&warnings->stacks);
}
