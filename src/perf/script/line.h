/*
 * The two kinds of line that perf script prints, taken apart: the head of a record, and a frame.
 * Any of their fields may be missing, so each is told by its shape and, failing that, its width.
 */
#pragma once

#include "profile/sample.h"

/* Empty texts and negative numbers were not printed. */
struct script_head {
	struct text comm; /* of the thread */
	int pid;	  /* only where both ids were printed */
	int tid;
	int cpu;
	int64_t time_ns;
	bool has_ids; /* which may be -1 */
	bool has_period;
	uint64_t period;
	struct text event;
	struct text rest; /* a payload, a frame, both, or "PERF_RECORD_..."; with its padding */
};

/* What the frame functions return; 0 if there is no frame. */
enum {
	FRAME_FOUND = 1,
	FRAME_HAS_FILE = 2,   /* "(...)" was printed, even if it says unknown */
	FRAME_IS_PADDED = 4,  /* the address has perf's width, so it is no word such as "add" */
	FRAME_HAS_OFFSET = 8, /* the address is from "(FILE+0x...)" */
};

/* A head with a time in it, which little else can be mistaken for. */
bool script_line_timed_head(struct text line, struct script_head *head);

/* Whatever a line without a time would mean as a head. It takes more to show that it is one. */
void script_line_untimed_head(struct text line, struct script_head *head);

/*
 * "ADDRESS [SYMBOL[+0xOFFSET]] [(FILE)]", after any indentation. Leaves the kind unset. If the file
 * is likely_path, which may be empty, the frame gets that very text, and sooner.
 */
unsigned script_line_frame(struct text line, struct text likely_path, struct frame *frame);

/* Finds the frame that ends the rest of a head, and leaves in rest what stands before it. */
unsigned script_line_last_frame(struct text *rest, struct frame *frame);

/* What -F +srcline and +srccode print under a frame. */
bool script_line_is_source(struct text line);
