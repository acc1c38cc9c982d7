/*
 * Which threads are watched, as they come and go: those that --thread names; or, of some processes
 * and their descendants, the real-time ones, and until there are such the main ones.
 */
#pragma once

#include "scan/descendants.h"
#include "scan/subject.h"
#include "supervisor/detect/watched_threads.h"

/* The caller sets the context, and the patterns of the threads. It must not move. */
struct subjects {
	struct subject_context shared;
	struct watched_threads threads; /* as /proc has them */
	struct descendants family;	/* the caller adds the forks */
	bool has_realtime;

	struct hashmap by_tid; /* each is a pointer; NULL once its subject has ended */
	struct subject **all;
	size_t count;
	size_t capacity;
};

void subjects_init(struct subjects *subjects);

/* NULL unless the thread is watched. */
struct subject *subjects_find(const struct subjects *subjects, int tid);

/* Begins or ends to watch the interval's thread, as its name and priority now say. */
void subjects_add_interval(struct subjects *subjects, const struct thread_interval *interval,
			   const char *name);

void subjects_advance(struct subjects *subjects, int64_t now_ns);

/* The watch ends. */
void subjects_finish(struct subjects *subjects, int64_t now_ns);

/* Gives up the memory of the threads that have ended, and looks in /proc again. */
void subjects_refresh(struct subjects *subjects);
