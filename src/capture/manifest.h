/*
 * The first file of a capture: its version, its window, the watchdog's settings, and the session as
 * the supervisor left it, with each trigger and snapshot and nothing explained.
 */
#pragma once

#include "capture/window.h"
#include "profile/session.h"
#include "sys/args.h"

#define CAPTURE_VERSION 1

/* The version follows, on the manifest's first line. */
#define CAPTURE_MAGIC PACKAGE_NAME " capture, version "

#define CAPTURE_PERFS 3

struct capture_settings {
	int64_t threshold_ns; /* of a normal heartbeat */
	int64_t miss_threshold_ns;
	int64_t period_ns;
	int64_t history_ns;
	int64_t duration_ns;
	cpu_set_t traced; /* empty if there is no trace */
	bool has_other_cpus;
	bool all_sampled; /* no CPU was only traced */
	bool inlined;
	int supervisor;
	int perf_pids[CAPTURE_PERFS];
};

/* Zeroed, it is ready for manifest_read(). */
struct manifest {
	struct window window;
	struct capture_settings settings;
	struct args expected; /* patterns of names */
	struct session session;
	struct buffer counters; /* the messages of --stat */
	struct label end_date;	/* of the session's last lines */

	struct buffer messages; /* only while it is read */
};

void manifest_write(const struct manifest *manifest, struct buffer *out);

/* Takes in one of the lines after the first. Returns NULL, or what is wrong with it. */
const char *manifest_read(struct manifest *manifest, struct text line);

/* After the last line. Returns NULL, or what is wrong with the whole. */
const char *manifest_finish(struct manifest *manifest);

void manifest_free(struct manifest *manifest);
