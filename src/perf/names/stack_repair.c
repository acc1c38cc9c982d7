#include "perf/names/stack_repair.h"

#include <stdlib.h>

#include "symbols/elf_symbols.h"

/* A frame can be followed by a gap and by the caller that was missed. */
#define MOST_GROWTH 3

/* What lies between a frame and the next one that the walk found. */
struct link {
	bool has_gap;
	bool is_last;	     /* the walk went on through data, so the further frames are false */
	struct frame caller; /* that was missed; without a build if there is none */
};

/* A caller's address is that after its call, which may be the end of its function. */
static uint64_t instruction_of(const struct frame *frame, bool is_innermost)
{
	return frame->address - !is_innermost;
}

/* Without elfutils, only perf names code, and it has not seen this frame. */
static struct text symbol_of(struct stack_repair *repair, const struct callee *function)
{
	const uint64_t key[] = { (uintptr_t)function->build, (uint64_t)function->code.offset };
	struct text *symbol;

	repair->symbols.value_size = sizeof(*symbol);
	symbol = hashmap_entry(&repair->symbols, HASHMAP_KEY(key));
	if (!symbol->bytes)
		*symbol = elf_symbols_function(&function->build->program, key[1]).name;
	return *symbol;
}

static struct frame frame_in(struct stack_repair *repair, const struct callee *function,
			     uint64_t return_address)
{
	struct build *build = function->build;
	const struct code_name code = build_function(build, (uint64_t)function->code.offset);
	const struct text name = code.name.length ? code.name : symbol_of(repair, function);

	return (struct frame){
		text_of(build->path), name,
		return_address,	      FRAME_USER,
		.build = build,	      .function_offset = name.length ? 0 : code.function_offset
	};
}

/* The frame's function is known to keep no frame pointer, or else only may keep none. */
static struct link find_link(struct stack_repair *repair, const struct frame *frame,
			     uint64_t instruction, bool is_known)
{
	const struct callee called = callees_of_frame(&repair->callees, frame + 1);
	uint64_t return_address = 0;
	size_t calls;
	bool is_same;

	if (called.kind == CALL_NONE && is_known)
		return (struct link){ .has_gap = true, .is_last = true };
	if (!called.build)
		return (struct link){ .has_gap = is_known || frame_is_system_library(frame) };

	/* If that call was of this very function, nothing was missed, unless it calls itself. */
	is_same = callee_holds(&called, frame->build, instruction);
	if (is_same && !is_known)
		return (struct link){ 0 };
	calls = callees_count_calls(&repair->callees, &called, frame->build, instruction,
				    &return_address);
	if (is_same && !calls)
		return (struct link){ 0 };

	/* If it is not known which call it was, the frame stands at the function's start. */
	if (calls != 1)
		return_address = (uint64_t)called.code.offset + 1;
	return (struct link){ .has_gap = !calls,
			      .caller = frame_in(repair, &called, return_address) };
}

static bool starts_thread(const struct frame *frame)
{
	return text_starts_with(frame->name, "__libc_start") ||
	       text_is(frame->name, "start_thread");
}

static struct link link_after(struct stack_repair *repair, const struct frame *frame,
			      bool is_innermost, bool is_root)
{
	const uint64_t instruction = instruction_of(frame, is_innermost);
	const enum unwinding unwinding = build_unwinding(frame->build, instruction);
	const bool is_known = unwinding == UNWINDING_BY_TABLE_ONLY;

	/* Where the tables do not tell, only the innermost function is suspected. */
	if (!is_known && !(is_innermost && unwinding <= UNWINDING_POSSIBLE))
		return (struct link){ 0 };

	/* The C library calls main() and each thread, and nothing is missed beyond those. */
	if (starts_thread(frame) && !is_innermost)
		return (struct link){ .is_last = true };
	if (is_root)
		return (struct link){ .has_gap = is_innermost || !frame_is_system_library(frame) };

	/* An address outside every file is shown as unknown, and so is a gap already. */
	if (!frame[1].path.length)
		return (struct link){ 0 };
	return find_link(repair, frame, instruction, is_known);
}

/* Calls within the C library are of little interest, once the function that called it is known. */
static bool lacks_function(const struct frame *frame, const struct link *link, bool is_innermost,
			   bool is_root)
{
	const bool in_library = frame_is_system_library(frame) || starts_thread(frame);

	if (!is_root && !frame[1].path.length)
		return is_innermost ||
		       (!in_library && build_unwinding(frame->build, frame->address - 1) !=
					       UNWINDING_BY_FRAME_POINTER);
	return link->has_gap && !(in_library && link->caller.build);
}

const struct frame *stack_repair(struct stack_repair *repair, struct sample *sample)
{
	const struct frame *end = sample->frames + sample->depth, *lacking = NULL;
	bool is_innermost = true;
	struct frame *out;

	if (sample->depth > SAMPLE_DEPTH_LIMIT / MOST_GROWTH)
		return NULL;
	frame_array_reserve(&repair->frames, sample->depth * MOST_GROWTH);
	out = repair->frames.frames;
	for (const struct frame *frame = sample->frames; frame < end; frame++) {
		struct link link = { 0 };

		*out++ = *frame;
		if (frame->kind != FRAME_USER || frame->inlined)
			continue;
		if (frame->build && frame->build->program.bytes.length) {
			link = link_after(repair, frame, is_innermost, frame + 1 == end);
			if (!lacking &&
			    lacks_function(frame, &link, is_innermost, frame + 1 == end))
				lacking = out - 1;
		}
		if (link.has_gap)
			*out++ = (struct frame){ .path = link.caller.build ? frame->path : TEXT(""),
						 .name = TEXT(GAP_NAME) };
		if (link.caller.build)
			*out++ = link.caller;
		if (link.is_last)
			break;
		is_innermost = false;
	}
	sample->frames = repair->frames.frames;
	sample->depth = (size_t)(out - repair->frames.frames);
	return lacking;
}

void stack_repair_free(struct stack_repair *repair)
{
	callees_free(&repair->callees);
	hashmap_free(&repair->symbols);
	free(repair->frames.frames);
}
