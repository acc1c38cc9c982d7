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
#define TETHER_PATIENCE_NS (10 * SECOND_NS)

struct tether {
	struct child child;
	int64_t ready_ns; /* when it began to measure; 0 until then */
	int64_t deadline_ns;
	bool ending;
};

/* Ends a perf command line. */
void tether_args(struct args *args);

int tether_start(struct tether *tether, const struct args *args, const struct child_plan *plan,
		 struct error *error);

/* Notes perf's progress, and kills it if it hangs. True while it runs. */
bool tether_tend(struct tether *tether, struct wakeups *wakeups);

void tether_end(struct tether *tether);

/* Takes the oldest "[ perf record: WORDS ]" that perf has printed, and copies the words. */
bool tether_hear(struct tether *tether, char *words, size_t size);

/* For a perf that has ended: whether it finished its file, or else why not. */
int tether_result(struct tether *tether, struct error *error);

/* Kills it if it still runs, and leaves the tether idle. */
void tether_release(struct tether *tether);
