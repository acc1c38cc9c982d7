/*
 * The fields of incident.h's struct suspect that lies in owner after the prefix, for a message's
 * table.
 */
#pragma once

#include "profile/message.h"

/* clang-format off */
#define SUSPECT_FIELDS(owner, prefix) \
	{ FIELD("pid", FIELD_INT, owner, prefix pid) }, \
	{ FIELD("tid", FIELD_INT, owner, prefix tid) }, \
	{ FIELD("comm", FIELD_CHARS, owner, prefix comm) }, \
	{ FIELD("thread", FIELD_CHARS, owner, prefix thread) }, \
	{ FIELD("policy", FIELD_NAMED, owner, prefix policy), .names = policy_names }, \
	{ FIELD("priority", FIELD_INT, owner, prefix priority) }, \
	{ FIELD("cgroup", FIELD_CHARS, owner, prefix cgroup) }, \
	{ FIELD("container", FIELD_CHARS, owner, prefix container) }, \
	{ FIELD("nice", FIELD_SIGNED, owner, prefix nice) }, \
	{ FIELD("weight", FIELD_SIGNED, owner, prefix weight) }

/* clang-format on */
