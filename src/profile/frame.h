/*
 * What the path of a frame means, in all the ways that perf and old profiles spell it.
 */
#pragma once

#include "profile/sample.h"
#include "symbols/build.h"

#define KERNEL_PATHNAME "<kernelmain>"

/*
 * The name of a frame that stands for calls that are missing from a stack. It has the path of its
 * callee if its caller was recovered, and otherwise none.
 */
#define GAP_NAME "[unknown calls]"

/* The start of the name of the function in which Python runs its code. */
#define PYTHON_INTERPRETER "_PyEval_EvalFrame"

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

/* The C library, the loader or the vDSO. */
bool frame_is_system_library(const struct frame *frame);

/* Not such a library, nor a stub that only jumps to another file. */
bool frame_is_own_code(const struct frame *frame);

/* Gives a frame without a name that of its build; or else the start of its function. */
void frame_name_by_build(struct frame *frame);

/* Whether it is code without a name that can be told from the rest of its file, or named later. */
static inline bool frame_has_label(const struct frame *frame)
{
	return !frame->name.length && frame->kind == FRAME_USER && frame->build &&
	       frame->build->id.string[0];
}

/* Appends "[FILE ID+0xOFFSET]", with the start of the id. An offset of 0 is left out. */
void code_label(struct text path, const struct build_id *id, uint64_t offset, struct buffer *out);

/* The frame's name; or else its label, in room; or nothing. */
struct text frame_name_or_label(const struct frame *frame, struct buffer *room);

/* The program's innermost function; the C library's if that is not known; or empty. */
struct text sample_own_function(const struct sample *sample);

/* An address within the frame's instruction. A caller's own address is where it will go on. */
static inline uint64_t sample_instruction(const struct sample *sample, const struct frame *frame)
{
	return frame->address - (frame->address && frame->address != sample->frames->address);
}

/* Whether the input gave the sample no address at all. */
static inline bool sample_is_frameless(const struct sample *sample)
{
	const struct frame *leaf = sample->frames;

	return !sample->has_stack && !leaf->address && !leaf->name.length && !leaf->path.length;
}
