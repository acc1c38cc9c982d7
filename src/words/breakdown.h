/*
 * A stall's breakdown in words. As in verdict.h, names are not yet made safe.
 */
#pragma once

#include "profile/incident.h"

/* The indexes of the shares, longest first. The caller frees the array. */
size_t *breakdown_order(const struct incident *incident);

/* "mixer", "irq 34 (eth0-rx-0)", "timer" */
void breakdown_share_name(const struct share *share, struct buffer *out);

/* "mixer (pid 812, SCHED_FIFO 50)  in mix_block", "irq 34 (eth0-rx-0)" */
void breakdown_share(const struct share *share, struct buffer *out);

/* "1.21 s mixer, 14.0 ms irq local_timer": the few largest; nothing without a breakdown. */
void breakdown_summary(const struct incident *incident, struct buffer *out);

/* How many shares, in that order, are worth showing one by one. */
size_t breakdown_count_notable(const struct incident *incident, const size_t *order);

/* Calls print for each row that is worth showing, with its time and its words. */
void breakdown_rows(const struct incident *incident,
		    void (*print)(void *context, const char *time, struct buffer *words),
		    void *context);
