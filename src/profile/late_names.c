#include "profile/late_names.h"

#include <stdlib.h>

#include "profile/frame.h"

static void index_new_builds(struct late_names *names)
{
	struct buffer label = { 0 };

	names->latest.value_size = sizeof(uint32_t);
	while (names->count < names->symbols->builds.count) {
		const struct build *build = symbols_at(names->symbols, names->count);
		uint32_t *earlier = MEMORY_PUSH(names->earlier, names->count, names->capacity);
		uint32_t *latest;

		if (!build->id.string[0])
			continue;
		label.length = 0;
		code_label(text_of(build->path), &build->id, 0, &label);
		label.length -= strlen("]");
		latest = hashmap_entry(&names->latest, buffer_text(&label));
		*earlier = *latest;
		*latest = (uint32_t)names->count;
	}
	buffer_free(&label);
}

/* Empty if the label is no build's, or its code still has no name. */
static struct text name_of_label(struct late_names *names, struct text label)
{
	const char *plus =
		text_ends_with(label, "]") ? memrchr(label.bytes, '+', label.length) : NULL;
	struct text digits = plus ? text_between(plus, text_end(label) - 1) : TEXT("");
	struct text name = TEXT("");
	uint64_t offset;
	uint32_t id;

	if (!text_skip(&digits, "+0x") || !text_to_hex(digits, &offset))
		return name;
	index_new_builds(names);
	id = hashmap_find(&names->latest, text_between(label.bytes, plus));
	if (id == HASHMAP_ABSENT)
		return name;
	for (uint32_t number = *(uint32_t *)hashmap_value(&names->latest, id);
	     number && !name.length; number = names->earlier[number - 1])
		name = build_function(symbols_at(names->symbols, number - 1), offset).name;
	return name;
}

static void name_stack(struct verdict *verdict, struct late_names *names)
{
	struct buffer named = { 0 };

	for (const char *at = verdict->stack, *end; at;
	     at = end ? end + strlen(STACK_ARROW) : NULL) {
		struct text frame, name;

		end = strstr(at, STACK_ARROW);
		frame = end ? text_between(at, end) : text_of(at);
		name = name_of_label(names, frame);
		buffer_append(&named, name.length ? name : frame);
		buffer_append(&named, end ? TEXT(STACK_ARROW) : TEXT(""));
	}
	free(verdict->stack);
	verdict->stack = (char *)buffer_string(&named);
}

static void name_verdict(struct verdict *verdict, struct late_names *names)
{
	struct buffer label = { 0 };
	struct text name;

	if (verdict->stack && strstr(verdict->stack, "+0x"))
		name_stack(verdict, names);
	if (verdict->function || verdict->unnamed.offset <= 0)
		return;
	verdict_code(verdict, &label);
	name = name_of_label(names, buffer_text(&label));
	if (name.length)
		verdict->function = text_duplicate(name);
	buffer_free(&label);
}

void late_names_add(struct late_names *names, struct session *session)
{
	for (size_t index = 0; index < session->incident_count; index++) {
		struct incident *incident = &session->incidents[index];

		name_verdict(&incident->verdict, names);
		for (size_t i = 0; i < incident->share_count; i++)
			name_verdict(&incident->shares[i].holder, names);
		for (size_t i = 0; i < incident->link_count; i++)
			name_verdict(&incident->links[i].holder, names);
	}
}

void late_names_free(struct late_names *names)
{
	hashmap_free(&names->latest);
	free(names->earlier);
	*names = (struct late_names){ .symbols = names->symbols };
}
