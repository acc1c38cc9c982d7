/*
 * What a sample means, read from its payload and its stack. Each name is appended as raw text.
 */
#pragma once

#include "profile/sample.h"
#include "sys/buffer.h"

/* "callee < caller < ...": up to depth frames of the kernel, then as many of user space. */
void meaning_path(const struct sample *sample, size_t depth, bool kernel_only, struct buffer *name);

void meaning_function(const struct sample *sample, struct buffer *name);
void meaning_caller(const struct sample *sample, struct buffer *name);
void meaning_wait_reason(const struct sample *sample, struct buffer *name);
void meaning_waker(const struct sample *sample, struct buffer *name);
void meaning_retransmit_cause(const struct sample *sample, struct buffer *name);
void meaning_connection(const struct sample *sample, struct buffer *name);

/* Whether recording caused it: the kernel allocates a buffer for each mmap record, for one. */
bool meaning_is_perf_overhead(const struct sample *sample);

/* MEANING_UNREADABLE if perf could not print the payload. */
#define MEANING_UNREADABLE UINT64_MAX
uint64_t meaning_object_bytes(const struct sample *sample);
uint64_t meaning_page_bytes(const struct sample *sample);
