/*
 * Writes folded stacks, naming processes and frames as FlameGraph's and inferno's collapsers do.
 * No name holds a ';'; otherwise they are raw, untrusted bytes.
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
	FOLD_LABELS = 32,     /* code without a name has its label, and not only its file */
	FOLD_AS_READ = 64,    /* folded stacks that had no process get none */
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

/* Cuts the next name off a folded stack. Strips KERNEL_MARK, and sets *kernel if it was there. */
struct text fold_next(struct text *rest, bool *kernel);
