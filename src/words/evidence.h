/*
 * What a verdict rests on, in words: the mechanism, what was ruled out, and what cannot be known.
 * Each appends one phrase, or nothing. As in verdict.h, names are not yet made safe.
 */
#pragma once

#include "profile/incident.h"

/* "85% of its time, in the system call read" */
void evidence_kernel_time(const struct verdict *verdict, struct buffer *out);

/* "an RCU grace period" */
void evidence_mechanism(const struct verdict *verdict, struct buffer *out);

/* "an idle state, interrupts turned off, an NMI" */
void evidence_ruled_out(const struct verdict *verdict, struct buffer *out);

/* "no other task's I/O was in its way, as far as the trace shows" */
void evidence_unknown_party(const struct incident *incident, struct buffer *out);
