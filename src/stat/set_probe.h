/*
 * "poor-perf-probe SET [PERF]": the converter finds a set's events for the supervisor, which so
 * needs neither the sets nor a reader of perf stat's output. Standard output gets perf stat's
 * options, a word on each line. Standard error gets the warnings, or the reason for a failure.
 */
#pragma once

#define SET_PROBE_NAME PACKAGE_NAME "-probe"

/* The last word, if the set is counted by socket and not by CPU. */
#define SET_PROBE_PER_SOCKET "--per-socket"

/* Any pipe holds this much, so the probe can end before its output is read. */
#define SET_PROBE_MOST_BYTES 4096

/* The exit status if the set's name is at fault. */
#define SET_PROBE_BAD_SET 2

int set_probe_main(const char *set_name, const char *perf);
