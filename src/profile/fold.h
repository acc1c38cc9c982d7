/*
 * Processes and frames under the names that the usual collapsers, FlameGraph's and inferno's, give
 * them in folded stacks. No name holds a ';'; otherwise they are raw, untrusted bytes.
 */
#pragma once

#include "profile/sample.h"
#include "sys/buffer.h"

#define KERNEL_MARK "_[k]"
#define INLINED_MARK "_[i]"
#define JIT_MARK "_[j]"

enum {
	FOLD_PID = 1,	      /* "comm-PID" */
	FOLD_TID = 2,	      /* "comm-PID/TID" */
	FOLD_MARK_KERNEL = 4, /* KERNEL_MARK after kernel and module frames */
	FOLD_MARK_JIT = 8,    /* JIT_MARK */
	FOLD_FILES = 16,      /* a sample without a stack is "process;file;function" */
};

/* Appends the root of the sample's stack, which is named after the thread. */
void fold_process(struct buffer *out, const struct sample *sample, unsigned options);

/*
 * Appends ';' and the name of one of the sample's frames, without its parameters; "[libc.so.6]"
 * for one that has none. A JIT's "outer->inner" gives two names, and a few frames give none.
 */
void fold_frame(struct buffer *out, const struct sample *sample, const struct frame *frame,
		unsigned options);

/* Appends "process;root;...;leaf". */
void fold_sample(struct buffer *out, const struct sample *sample, unsigned options);

/* Takes the next name from a folded stack; takes off its kernel mark, and says if it had one. */
struct text fold_next(struct text *rest, bool *kernel);
