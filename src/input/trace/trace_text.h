/*
 * Reads a trace of the scheduler from text. Lines that cannot be read are counted in lines.
 */
#pragma once

#include "explain/imported_trace.h"
#include "profile/lines.h"

int trace_text_read_ftrace(struct lines *lines, struct imported_trace *trace, struct error *error);
int trace_text_read_script(struct lines *lines, struct imported_trace *trace, struct error *error);
