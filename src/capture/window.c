#include "capture/window.h"

static const char *const kind_names[] = { "", "stalls", "longest", "misses", "screening", NULL };

static const struct field fields[] = {
	{ FIELD("kind", FIELD_NAMED, struct window, kind), .names = kind_names },
	{ FIELD("cpus", FIELD_CPUS, struct window, cpus) },
	{ FIELD("from_ns", FIELD_SIGNED, struct window, from_ns) },
	{ FIELD("until_ns", FIELD_SIGNED, struct window, until_ns) },
	{ FIELD("search_from_ns", FIELD_SIGNED, struct window, search_from_ns) },
	{ FIELD("search_until_ns", FIELD_SIGNED, struct window, search_until_ns) },
	{ FIELD("flood", FIELD_FLAG, struct window, flood) },
	{ 0 },
};

const struct message_form window_form = { "window", fields };

static const struct field expect_fields[] = {
	{ "name", FIELD_STRING, .size = sizeof(char *) },
	{ 0 },
};

const struct message_form expect_form = { "expect", expect_fields };
