/*
 * The command of a "-- CMD" form, which must behave as it would alone. It is our child, not perf's:
 * it is held before its exec while perf attaches with -p, then released. Zeroed, there is none.
 */
#pragma once

#include <limits.h>

#include "perf/perf_session.h"

struct workload {
	struct child child;
	const char *name;
	int gate_fds[2]; /* the held child waits for a byte on this pipe */
	int signal_fd;	 /* readable when workload_poll() has something to do */
};

/*
 * workload_find() and workload_release() return 0, or with an error the status that a shell gives
 * a command that cannot be run: 127 if it is not there, 126 otherwise.
 */
int workload_find(const char *name, struct error *error);

/* The file that would run, without links. False if there is none. */
bool workload_locate(const char *name, char path[PATH_MAX]);

/* Whether that file would run as another user or group, which detaches perf from it. */
bool workload_changes_ids(const char *name);

/* Appends name under each of directories, a list as in PATH. */
void workload_path_candidates(const char *directories, const char *name, struct args *paths);

/* The command as it would be typed. The caller frees it. */
char *workload_describe(const char *const *argv);

/*
 * Forks, and from now on blocks the signals that would end us. outputs are the command's standard
 * output and error, or NULL for ours. environment is as in a child_plan. argv must outlive the
 * workload.
 */
int workload_hold(struct workload *workload, const char *const *argv,
		  const char *const *environment, const struct child_stream outputs[2],
		  struct error *error);

/* Lets the command run, and returns after its exec. */
int workload_release(struct workload *workload, struct error *error);

/* Never blocks: passes on the signals that only we were sent. True while the command runs. */
bool workload_poll(struct workload *workload);

/* Blocks until the command ends, or until the deadline. Polls perf, which may be idle, meanwhile.
 */
void workload_wait(struct workload *workload, struct perf_session *perf, int64_t deadline_ns);

/* Kills the command if it is still held or running. Its status stays. */
void workload_close(struct workload *workload);

/* The command's exit status. If a signal killed it, the same signal kills us here: call it last. */
int workload_propagate_status(const struct workload *workload);
