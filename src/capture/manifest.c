#include "capture/manifest.h"

#include <stdlib.h>

#include "capture/events.h"

#define COUNTERS "counters: "
#define MOST_MESSAGE_BYTES ((size_t)16 << 20)

#define SETTING(key, type, member)                                                                 \
	{                                                                                          \
		FIELD(key, type, struct capture_settings, member)                                  \
	}

static const struct field settings_fields[] = {
	SETTING("threshold_ns", FIELD_INT64, threshold_ns),
	SETTING("miss_threshold_ns", FIELD_INT64, miss_threshold_ns),
	SETTING("period_ns", FIELD_INT64, period_ns),
	SETTING("history_ns", FIELD_INT64, history_ns),
	SETTING("duration_ns", FIELD_INT64, duration_ns),
	SETTING("traced", FIELD_CPUS, traced),
	SETTING("other_cpus", FIELD_FLAG, has_other_cpus),
	SETTING("all_sampled", FIELD_FLAG, all_sampled),
	SETTING("inlined", FIELD_FLAG, inlined),
	SETTING("supervisor", FIELD_SIGNED, supervisor),
	SETTING("sampler", FIELD_SIGNED, perf_pids[0]),
	SETTING("tracker", FIELD_SIGNED, perf_pids[1]),
	SETTING("tracer", FIELD_SIGNED, perf_pids[2]),
	{ 0 },
};

static const struct message_form settings_form = { "settings", settings_fields };

void manifest_write(const struct manifest *manifest, struct buffer *out)
{
	buffer_printf(out, CAPTURE_MAGIC "%d\n", CAPTURE_VERSION);
	message_append(out, &window_form, &manifest->window);
	message_append(out, &settings_form, &manifest->settings);
	for (size_t i = 0; i < manifest->expected.count; i++)
		message_append(out, &expect_form, &manifest->expected.argv[i]);
	session_write_head(&manifest->session, out);
	buffer_append(out, buffer_text(&manifest->counters));
	session_write_tail(&manifest->session, manifest->end_date.string, out);
}

const char *manifest_read(struct manifest *manifest, struct text line)
{
	struct text date, body;
	char *pattern = NULL;

	if (message_split(line, &date, &body)) {
		struct buffer *lines = text_starts_with(body, COUNTERS) ? &manifest->counters :
									  &manifest->messages;

		buffer_append(lines, line);
		buffer_append_byte(lines, '\n');
		text_copy(date, manifest->end_date.string, sizeof(manifest->end_date.string));
		return lines->length > MOST_MESSAGE_BYTES ? "is past the limit of 16 MiB" : NULL;
	}
	if (message_read(line, &expect_form, &pattern)) {
		args_add(&manifest->expected, pattern);
		free(pattern);
		return NULL;
	}
	if (message_read(line, &window_form, &manifest->window) ||
	    message_read(line, &settings_form, &manifest->settings))
		return NULL;
	return "is not part of a manifest";
}

static bool are_within(const int64_t *times, size_t count, int64_t least_ns)
{
	for (size_t i = 0; i < count; i++)
		if (times[i] < least_ns || times[i] >= CAPTURE_LATEST_NS)
			return false;
	return true;
}

#define ARE_WITHIN(least_ns, ...)                                                                  \
	are_within((const int64_t[]){ __VA_ARGS__ }, COUNT_OF(((const int64_t[]){ __VA_ARGS__ })), \
		   least_ns)

static bool is_sound(const struct incident *incident)
{
	const struct stall *stall = &incident->stall;
	bool is_beat = !stall_has_subject(stall);

	return ARE_WITHIN(0, stall->start_ns, stall->trigger_ns, stall->end_ns) &&
	       ARE_WITHIN(-1, stall->after_ns, stall->hog_seen_ns, incident->load.steal_ns) &&
	       stall->start_ns <= stall->end_ns && stall->cpu >= (is_beat ? 0 : -1) &&
	       stall->cpu < CPUS_MAX && !incident->share_count && !incident->link_count;
}

const char *manifest_finish(struct manifest *manifest)
{
	const struct capture_settings *settings = &manifest->settings;
	const struct window *window = &manifest->window;
	struct session *session = &manifest->session;

	session_read_messages(session, buffer_text(&manifest->messages));
	buffer_free(&manifest->messages);
	if (!window->kind || !session->kind || !settings->threshold_ns)
		return "it lacks its window, its settings or its session";
	if (!ARE_WITHIN(0, settings->threshold_ns, settings->miss_threshold_ns, settings->period_ns,
			settings->history_ns, settings->duration_ns, session->clock_ns) ||
	    !ARE_WITHIN(-CAPTURE_LATEST_NS, window->from_ns, window->search_from_ns,
			window->search_until_ns))
		return "it has a time that cannot be";
	if (session->incident_count > WINDOW_MOST_MISSES)
		return "it has more than the limit of 256 stalls";
	for (size_t i = 0; i < session->incident_count; i++)
		if (!is_sound(&session->incidents[i]))
			return "one of its stalls has a time or a CPU that cannot be, or has a breakdown";
	return NULL;
}

void manifest_free(struct manifest *manifest)
{
	args_free(&manifest->expected);
	session_free(&manifest->session);
	buffer_free(&manifest->counters);
	buffer_free(&manifest->messages);
}
