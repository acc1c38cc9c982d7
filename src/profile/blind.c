#include "profile/blind.h"

const char *const blind_reason_names[] = {
	"unknown", "start", "perf", "lost", "reader", "shed", "budget", "queue", NULL,
};

static const struct field blind_fields[] = {
	{ FIELD("start_ns", FIELD_INT64, struct blind_span, start_ns) },
	{ FIELD("end_ns", FIELD_INT64, struct blind_span, end_ns) },
	{ FIELD("reason", FIELD_NAMED, struct blind_span, reason), .names = blind_reason_names },
	{ FIELD("wall_ns", FIELD_INT64, struct blind_span, wall_ns) },
	{ FIELD("host", FIELD_CHARS, struct blind_span, host) },
	{ 0 },
};

static const struct field watched_fields[] = {
	{ FIELD("start_ns", FIELD_INT64, struct watched_piece, span.start_ns) },
	{ FIELD("end_ns", FIELD_INT64, struct watched_piece, span.end_ns) },
	{ FIELD("wall_ns", FIELD_INT64, struct watched_piece, span.wall_ns) },
	{ FIELD("host", FIELD_CHARS, struct watched_piece, span.host) },
	{ FIELD("last", FIELD_FLAG, struct watched_piece, is_last) },
	{ 0 },
};

const struct message_form watched_form = { "watched", watched_fields };
const struct message_form blind_form = { "blind", blind_fields };
