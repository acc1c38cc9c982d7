/*
 * The watchdog's --stat SET: the perf stat command that runs beside each recording. The converter
 * finds the set's events, once, at the start.
 */
#pragma once

#include "sys/args.h"
#include "sys/cpus.h"

struct session_counters {
	const char *perf;
	bool per_socket;
	struct args events; /* its owner frees them */
};

/* Checks that this machine can count the set, and waits for that. perf is --perf, or NULL. */
int session_counters_prepare(struct session_counters *counters, int converter_fd,
			     const char *set_name, const char *perf, struct error *error);

/* The whole command. */
void session_counters_args(const struct session_counters *counters, const cpu_set_t *cpus,
			   const char *path, struct args *args);
