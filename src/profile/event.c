#include "profile/event.h"

#include <inttypes.h>

#include "ui/log.h"

#define OTHERS_LISTED 8
#define OTHERS_LIMIT 4096

static bool is_modifiers(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!text.bytes[i] || !strchr("ukhIGHpPSDWebRX", text.bytes[i]))
			return false;
	return true;
}

/* The PMUs of a CPU's cores, of which a hybrid CPU has one for each kind of core. */
static bool is_core_pmu(struct text name)
{
	return text_is(name, "cpu") || text_starts_with(name, "cpu_") ||
	       text_starts_with(name, "armv") || text_starts_with(name, "apple_");
}

struct text event_plain_name(struct text event)
{
	const char *colon = event.length ? memrchr(event.bytes, ':', event.length) : NULL;
	struct text rest, before, inside, terms, first;

	if (colon && is_modifiers(text_between(colon + 1, text_end(event))))
		event = text_between(event.bytes, colon);
	rest = event;
	before = text_cut(&rest, '/');
	if (before.length == event.length)
		return event;
	terms = inside = text_cut(&rest, '/');
	first = text_cut(&terms, ',');
	if (is_core_pmu(before))
		return text_contains(first, "=") ? inside : event_plain_name(first);

	/* "cpu-clock/freq=99/" is an event with terms; "msr/tsc/" is a PMU and its event. */
	if (!inside.length || text_contains(first, "overwrite") ||
	    (text_contains(first, "=") && !text_starts_with(first, "event=") &&
	     !text_starts_with(first, "config")))
		return before;
	return text_between(event.bytes, text_end(inside));
}

/* A comma between slashes is one between terms. */
static struct text cut_event(struct text *list)
{
	struct text event;
	bool in_terms = false;
	size_t length = 0;

	text_skip(list, "{");
	for (; length < list->length && (in_terms || list->bytes[length] != ','); length++)
		in_terms ^= list->bytes[length] == '/';
	event = (struct text){ list->bytes, length };
	*list = text_from(*list, length);
	text_skip(list, ",");
	return text_cut(&event, '}');
}

struct text event_first(struct text list)
{
	return list.length ? cut_event(&list) : list;
}

bool event_is_several(struct text list)
{
	struct text first = event_plain_name(event_first(list));

	if (text_contains(list, "*") || text_contains(list, "?"))
		return true;
	while (list.length)
		if (!text_equal(event_plain_name(cut_event(&list)), first))
			return true;
	return false;
}

/* --event cycles matches cycles:u and cycles:k; --event cycles:u matches only itself. */
static bool is_wanted(struct text event, struct text wanted)
{
	return text_equal(event, wanted) || text_equal(event_plain_name(event), wanted);
}

bool event_picker_keeps(struct event_picker *picker, struct text event)
{
	struct text name = buffer_text(&picker->name), plain;

	if (!event.length)
		return !picker->wanted;
	if (text_equal(event, name))
		return true;
	plain = event_plain_name(event);
	if (picker->wanted ? is_wanted(event, text_of(picker->wanted)) :
			     !name.length || text_equal(plain, event_plain_name(name))) {
		if (!name.length)
			buffer_append(&picker->name, event);
		return true;
	}
	picker->others.value_size = sizeof(int64_t);
	if (picker->others.count < OTHERS_LIMIT)
		++*(int64_t *)hashmap_entry(&picker->others, picker->wanted ? event : plain);
	return false;
}

void event_picker_list_others(const struct event_picker *picker, struct buffer *out)
{
	for (size_t i = 0; i < picker->others.count && i < OTHERS_LISTED; i++) {
		int64_t samples = *(const int64_t *)hashmap_value(&picker->others, i);

		buffer_printf(out, "%s%s (%" PRId64 " sample%s)", i ? ", " : "",
			      hashmap_key(&picker->others, i).bytes, samples,
			      samples == 1 ? "" : "s");
	}
	if (picker->others.count > OTHERS_LISTED)
		buffer_printf(out, " and more");
}

void event_picker_warn(const struct event_picker *picker)
{
	struct buffer others = { 0 };

	if (picker->wanted || !picker->others.count)
		return;
	event_picker_list_others(picker, &others);
	log_warning("using only the first event, %.*s, and leaving out %s; choose with --event",
		    TEXT_ARGS(buffer_text(&picker->name)), buffer_string(&others));
	buffer_free(&others);
}

void event_picker_free(struct event_picker *picker)
{
	buffer_free(&picker->name);
	hashmap_free(&picker->others);
}
