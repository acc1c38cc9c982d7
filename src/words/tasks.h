/*
 * A task in words, as verdicts and breakdowns both name it. The _open functions leave the closing
 * parenthesis to the caller.
 */
#pragma once

#include "profile/incident.h"

/* "mixer (pid 812", "dsp (thread 815 of mixer, pid 812" */
void task_name_open(const struct suspect *task, struct buffer *out);

/* "build.sh (pid 812, SCHED_FIFO 50, and 37 children such as gzip" */
void task_words_open(const struct verdict *holder, struct buffer *out);

/* "servo (tid 815, SCHED_FIFO 90" */
void task_thread_open(const struct suspect *task, struct buffer *out);

/* The thread's own name, or else its process's. */
const char *task_short_name(const struct suspect *task);

/* "blocked on a mutex" */
const char *task_wait_words(const struct verdict *holder);

/* "the cpu quota of /audio, 20.0 ms in each 100 ms" */
void task_limit_words(const struct verdict *throttled, struct buffer *out);
