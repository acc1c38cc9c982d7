/*
 * Makes the results of a run in one pass over its recording: the profile, the flame graphs, the
 * page and the summary.
 */
#pragma once

#include "perf/names/own_recording.h"
#include "perf/script/script.h"
#include "run/arguments.h"
#include "run/capture.h"
#include "run/proc_threads.h"
#include "run/relay.h"

struct run_recording {
	struct results results;
	struct session session;
	enum coverage coverage;
	bool has_wakings;
	struct relay_report relay;
	struct proc_threads proc_threads;
	struct arguments arguments;
	struct own_recording own;
	pid_t command_pid;
	int64_t begin_ns; /* NEVER_NS: at the command's exec */
	int64_t end_ns;
	int command_status; /* of waitpid() */
};

/* The perf script that reads data_path. */
struct script_plan postprocess_script(const struct run_plan *plan, const char *data_path);

int postprocess(const struct run_plan *plan, struct run_recording *recording, struct error *error);
