/*
 * What the path of a frame means, in all the ways that perf and old profiles spell it.
 */
#pragma once

#include "profile/sample.h"

#define KERNEL_PATHNAME "<kernelmain>"

/* Storage for a module's name, in brackets. */
struct pathname_room {
	char bytes[80];
};

/* A reader's reusable array. Zeroed, it is empty; its owner frees frames. */
struct frame_array {
	struct frame *frames;
	size_t capacity;
};

/* Reserves count frames, at most SAMPLE_DEPTH_LIMIT, and returns the end of them. */
struct frame *frame_array_reserve(struct frame_array *array, size_t count);

/* By its path; by its address where the path is unknown. */
enum frame_kind frame_kind_of(struct text path, uint64_t address);

/*
 * The profile format's pathname: the mapped file, "<kernelmain>" or "[module]"; empty if unknown.
 * The result may point into room.
 */
struct text frame_pathname(const struct frame *frame, struct pathname_room *room);

/* The same for the sampled frame, which for pid 0 has none. */
struct text sample_pathname(const struct sample *sample, struct pathname_room *room);

/* Readers give adjacent frames of one file the same pointer, which saves the memcmp(). */
static inline bool frame_shares_path(const struct frame *a, const struct frame *b)
{
	return a->path.length == b->path.length &&
	       (a->path.bytes == b->path.bytes || text_equal(a->path, b->path));
}

/* Whether it is code that a runtime compiled, and told perf about. */
bool frame_is_jit(const struct frame *frame);

/* Whether the input gave the sample no address at all. */
static inline bool sample_is_frameless(const struct sample *sample)
{
	const struct frame *leaf = sample->frames;

	return !sample->has_stack && !leaf->address && !leaf->name.length && !leaf->path.length;
}
