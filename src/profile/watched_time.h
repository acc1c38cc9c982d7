/*
 * The time for which the watchdogs of a report's input were watching. They write it in pieces.
 * Where a profile lacks its last piece, the watch is known to last until its last message.
 */
#pragma once

#include "profile/blindness.h"

/* Zeroed but for its filter, it is empty. It owns its array. */
struct watched_time {
	const struct filter *filter; /* only its --since and --until apply */
	int64_t total_ns;
	bool is_least; /* some watch may have gone on for longer */
	struct blind_span *spans;
	size_t count;
	size_t capacity;

	/* Of the messages that no piece covers so far. */
	struct label first, latest;
	bool is_over;		  /* the watchdog has written its last piece */
	struct dated_span anchor; /* gives them their host and their time zone; or zeroed */
};

void watched_time_add(struct watched_time *watched, const struct dated_span *span);

/* These two take in a profile's messages: a piece, and any other. session may be NULL. */
void watched_time_read_piece(struct watched_time *watched, const struct dated_span *piece,
			     bool is_last);
void watched_time_read_date(struct watched_time *watched, struct text date, struct text body,
			    const struct session *session);

void watched_time_end_input(struct watched_time *watched);

/* How much of that host's watched time lies before a time since the epoch. */
int64_t watched_time_before(const struct watched_time *watched, const char *host, int64_t wall_ns);

void watched_time_free(struct watched_time *watched);
