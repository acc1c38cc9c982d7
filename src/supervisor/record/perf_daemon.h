/*
 * What the armed and the history recorder share: a sampler, a tracker and a tracer that are always
 * there, each writing a stream. They are restarted together when one dies. A recording is excerpts
 * of the streams, so it costs the perfs nothing but a flush.
 */
#pragma once

#include "supervisor/record/waiting_perfs.h"

/* Each is the operation of struct recorder_kind with that name. */
int perf_daemon_open(struct recorder *recorder, struct error *error);
int perf_daemon_begin(struct recorder *recorder, struct recording *recording, struct error *error);
void perf_daemon_poll(struct recorder *recorder, struct wakeups *wakeups);
void perf_daemon_place(struct recorder *recorder, bool restart);
void perf_daemon_close(struct recorder *recorder);

/* Kills its processes for good. The excerpts stay. */
void perf_daemon_stop(struct perf_daemon *daemon);
