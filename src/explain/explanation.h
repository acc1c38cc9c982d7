/*
 * From a capture to a session, in three steps and a last one that gives the text. Nothing but the
 * capture decides the result: no clock, no /proc, no cgroup and no program's file is read.
 *
 * Naming code is slow, so a capture has only the stacks and samples that are needed. The first two
 * steps each say what the next needs. The worker adds that to the capture in between; a capture
 * from a directory has it already.
 */
#pragma once

#include "capture/capture.h"
#include "explain/stalls.h"
#include "perf/session_writer.h"
#include "verdict/traced_stacks.h"

/* It must not move once it has begun. */
struct explanation {
	const struct capture *capture;
	struct session session;
	int refused_lines; /* late lines that named no thread */

	struct traced_stacks stacks; /* after the first step, its times are those that are needed */
	struct window samples;	     /* after the second, those that are needed; or of no kind */
	struct text parts[SESSION_PARTS]; /* at the end, the session's lines */

	struct traced_capture traced;
	struct symbols symbols;
	struct session_writer writer;
};

/* Finds the stalls in the trace, and gives each its breakdown. */
void explain_stalls(struct explanation *explanation, const struct capture *capture);

/* Names the breakdowns' functions. False if no stall is left, in a window that needs one. */
bool explain_stacks(struct explanation *explanation);

/*
 * Makes the rows and the verdicts. The verdicts are made even if this fails. The rows wait in a
 * temporary file in the directory of the path beside, or else in $TMPDIR.
 */
int explain_samples(struct explanation *explanation, const char *beside, struct error *error);

void explanation_assemble(struct explanation *explanation);

void explanation_free(struct explanation *explanation);
