/*
 * A verdict in words, the same wherever it is shown. The words hold untrusted names
 * as they are: whoever shows them makes them safe.
 */
#pragma once

#include "profile/filter.h"

/* Each appends one phrase, or nothing if the incident lacks the facts for it. */

/* "2.00 s", "at least 2.00 s" */
void verdict_length(const struct stall *stall, struct buffer *out);

/* "mixer (pid 812, SCHED_FIFO 50, 98% of 1994 samples)" */
void verdict_culprit(const struct verdict *verdict, struct buffer *out);

/* "kept the disk busy" */
void verdict_act(const struct verdict *verdict, struct buffer *out);

/* "mix_block in /usr/lib/libdsp.so.2" */
void verdict_function(const struct verdict *verdict, struct buffer *out);

/* Why its function has no name, and what would give it one. */
void verdict_missing_name(const struct verdict *verdict, struct buffer *out);

/* Why a normal task won: "at nice -20 it weighs 87 times as much as a normal task" */
void verdict_reason(const struct verdict *verdict, struct buffer *out);

/* "sshd (pid 400), kworker/1:0 (pid 25) and 3 more" */
void verdict_victims(const struct incident *incident, struct buffer *out);

/* "session 3, 2026-01-05 08:15:40 on rack4". The date is the stall's, unless that is NULL. */
void verdict_session(const struct session *session, const struct stall *stall, struct buffer *out);

/* "cpu 1 starved for 2.00 s", "servo (tid 815, SCHED_FIFO 90) was 4.21 ms late on cpu 3" */
void verdict_headline(const struct incident *incident, struct buffer *out);

/* "cpu 1 starved for 2.00 s by a real-time task: CULPRIT in mix_block" */
void verdict_sentence(const struct incident *incident, struct buffer *out);

/* "a real-time task" */
const char *verdict_cause(const struct verdict *verdict);

/* The cause; or with a chain, "it waited for logger, which mapper kept off the CPU" */
void verdict_explanation(const struct incident *incident, struct buffer *out);

/* "12 more stalls, the longest 80.0 us, were counted and not explained" */
void verdict_omitted(const struct session *session, struct buffer *out);

/* "and 40 more of this kind, 120 ms in all" */
void verdict_alike(const struct incident *incident, struct buffer *out);

/* How many of the stalls that a session omits are not like one that it has. */
int64_t verdict_unexplained_count(const struct session *session);

/* As verdict_omitted(), of only those: for a report that gives each incident's alike stalls. */
void verdict_unexplained(const struct session *session, struct buffer *out);

/* How late a real-time heartbeat woke, in a stall that may have begun before it was due; or -1. */
int64_t verdict_beat_late_ns(const struct incident *incident);

/* False where the culprit was merely the busiest task. */
bool verdict_blames_culprit(const struct verdict *verdict);

/* Nothing starved: poor-perf itself was kept from watching. */
static inline bool verdict_is_unwatched_time(const struct incident *incident)
{
	return incident->verdict.cause == CAUSE_SELF && !incident->stall.source;
}

bool verdict_is_victim(const struct incident *incident, const struct suspect *task);

/* The session's longest stall that passes the filter; or NULL. */
const struct incident *verdict_longest(const struct filter *filter, const struct session *session);
