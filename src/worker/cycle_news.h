/*
 * A worker's job of writing the watched threads' figures.
 */
#pragma once

#include "supervisor/record/job.h"

/* Appends a message for each thread in the job's table, and logs them if the job says so. */
void cycle_news_write(const struct job *job, struct buffer *lines);
