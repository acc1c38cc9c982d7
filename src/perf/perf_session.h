/*
 * A perf whose command is `cat`, on pipes to us. perf starts its command once it is measuring, so
 * cat's echo says that it is; and closing the pipe ends it in good order, as our death does too,
 * even where file capabilities cancel the parent-death signal. Every version of perf can do this.
 * Nothing here blocks. Zeroed, a tether is idle.
 */
#pragma once

#include "perf/perf.h"
#include "sys/wakeups.h"

/* How long perf may take to start, to stop or to answer. */
#define PERF_TIMEOUT_NS (10 * SECOND_NS)

struct perf_session {
	struct child child;
	int64_t ready_ns; /* when it began to measure; 0 until then */
	int64_t deadline_ns;
	bool ending;
};

/* Ends a perf command line. */
void perf_session_args(struct args *args);

int perf_session_start(struct perf_session *perf, const struct args *args,
		       const struct child_plan *plan, struct error *error);

/* Notes perf's progress, and kills it if it hangs. True while it runs. */
bool perf_session_poll(struct perf_session *perf, struct wakeups *wakeups);

void perf_session_stop(struct perf_session *perf);

/* Takes the oldest "[ perf record: WORDS ]" that perf has printed, and copies the words. */
bool perf_session_next_note(struct perf_session *perf, char *words, size_t size);

/* For a perf that has ended: whether it finished its file, or else why not. */
int perf_session_result(struct perf_session *perf, struct error *error);

/* Kills it if it still runs, and leaves the tether idle. */
void perf_session_release(struct perf_session *perf);
