/*
 * What tells one build of a file from another: its GNU build id in hex, or "sum:" and a checksum
 * for a file without one. Empty if it is not known.
 */
#pragma once

#include "sys/text.h"

#define CHECKSUM_PREFIX "sum:"

struct build_id {
	char string[65];
};

struct build_id build_id_of_bytes(struct text bytes);

/* From a series of ELF notes, as in a note segment or in /sys/kernel/notes. */
struct build_id build_id_of_notes(struct text notes, bool swapped);

/* False if either is unknown. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Whether it is a GNU build id, by which debug files are filed. It may come from a profile. */
bool build_id_is_gnu(const struct build_id *id);
