/*
 * What every worker does, in the converter or not: it settles in, and appends its session to the
 * output, waiting and retrying for as long as the supervisor's patience allows.
 */
#pragma once

#include "supervisor/jobs/handoff.h"

struct delivery {
	const struct assignment *assignment;
	struct outcome *outcome;

	/* Logs the verdicts. They are due before the write only if that has to wait. */
	void (*announce)(struct delivery *delivery);

	/* Keeps the recording, and adds where to the error. */
	void (*rescue)(struct delivery *delivery, struct error *error);

	bool blocked;
};

/* Makes the calling process a normal one that only the supervisor ends. */
void delivery_become_worker(void);

/* Logs the error, and has the supervisor count it. */
void delivery_report_failure(const struct delivery *delivery, const struct error *error);

/* Has the verdicts logged, unless that has been done, and marks the outcome as judged. */
void delivery_announce(struct delivery *delivery);

/* Sets the outcome's written. */
void delivery_write(struct delivery *delivery, const struct text *parts, size_t count);

/* Appends all that is written of a job without a session. */
void delivery_news(const struct job *job, struct buffer *lines);
