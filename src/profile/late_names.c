#include "profile/late_names.h"

#include <stdlib.h>

#include "profile/frame.h"

/* Empty if the label is no build's, or its code still has no name. */
static struct text name_of_label(const struct symbols *symbols, struct text label)
{
	const char *plus =
		text_ends_with(label, "]") ? memrchr(label.bytes, '+', label.length) : NULL;
	struct text digits = plus ? text_between(plus, text_end(label) - 1) : TEXT("");
	struct text name = TEXT("");
	struct buffer own = { 0 };
	uint64_t offset;

	if (!text_skip(&digits, "+0x") || !text_to_hex(digits, &offset))
		return name;
	for (size_t i = 0; !name.length && i < symbols->builds.count; i++) {
		struct build *build = symbols_at(symbols, i);

		own.length = 0;
		code_label(text_of(build->path), &build->id, offset, &own);
		if (build->id.string[0] && text_equal(buffer_text(&own), label))
			name = build_function(build, offset).name;
	}
	buffer_free(&own);
	return name;
}

static void name_stack(struct verdict *verdict, const struct symbols *symbols)
{
	struct buffer named = { 0 };

	for (const char *at = verdict->stack, *end; at;
	     at = end ? end + strlen(STACK_ARROW) : NULL) {
		struct text frame, name;

		end = strstr(at, STACK_ARROW);
		frame = end ? text_between(at, end) : text_of(at);
		name = name_of_label(symbols, frame);
		buffer_append(&named, name.length ? name : frame);
		buffer_append(&named, end ? TEXT(STACK_ARROW) : TEXT(""));
	}
	free(verdict->stack);
	verdict->stack = (char *)buffer_string(&named);
}

static void name_verdict(struct verdict *verdict, const struct symbols *symbols)
{
	struct buffer label = { 0 };
	struct text name;

	if (verdict->stack && strstr(verdict->stack, "+0x"))
		name_stack(verdict, symbols);
	if (verdict->function || verdict->unnamed.offset <= 0)
		return;
	verdict_code(verdict, &label);
	name = name_of_label(symbols, buffer_text(&label));
	if (name.length)
		verdict->function = text_duplicate(name);
	buffer_free(&label);
}

void late_names_add(struct session *session, const struct symbols *symbols)
{
	for (size_t index = 0; index < session->incident_count; index++) {
		struct incident *incident = &session->incidents[index];

		name_verdict(&incident->verdict, symbols);
		for (size_t i = 0; i < incident->share_count; i++)
			name_verdict(&incident->shares[i].holder, symbols);
		for (size_t i = 0; i < incident->link_count; i++)
			name_verdict(&incident->links[i].holder, symbols);
	}
}
