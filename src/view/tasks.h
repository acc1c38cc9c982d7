/*
 * A task in words, as verdicts and breakdowns both name it. Each leaves its parenthesis open.
 */
#pragma once

#include "profile/incident.h"

/* "mixer (pid 812, thread 815 dsp" */
void task_name_open(const struct suspect *task, struct buffer *out);

/* "build.sh (pid 812, SCHED_FIFO 50, and 37 children such as gzip" */
void task_words_open(const struct verdict *holder, struct buffer *out);
