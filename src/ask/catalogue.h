/*
 * `poor-perf ask` without a question: all of them, and whether this machine can answer each.
 */
#pragma once

void catalogue_print(const char *perf);
