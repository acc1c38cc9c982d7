/*
 * Parses the two kinds of line that perf script prints: the head (first line) of a record, and a
 * frame. Any field may be missing, so each is recognised by its shape or, failing that, its width.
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
	FRAME_IS_PADDED = 4,  /* the address has perf's width, unlike a word such as "add" */
	FRAME_HAS_OFFSET = 8, /* the address is from "(FILE+0x...)" */
};

/* Parses a head that has a timestamp, which identifies it reliably. False if there is none. */
bool script_line_timed_head(struct text line, struct script_head *head);

/* Parses any line as a head without a timestamp. The caller must decide whether it is one. */
void script_line_untimed_head(struct text line, struct script_head *head);

/*
 * "ADDRESS [SYMBOL[+0xOFFSET]] [(FILE)]", after any indentation. Leaves the kind unset. If the file
 * is likely_path, which may be empty, parsing is faster and the frame shares that text.
 */
unsigned script_line_frame(struct text line, struct text likely_path, struct frame *frame);

/* Parses the frame at the end of a head's rest, and removes it from rest. */
unsigned script_line_last_frame(struct text *rest, struct frame *frame);

/* What -F +srcline and +srccode print under a frame. */
bool script_line_is_source(struct text line);
