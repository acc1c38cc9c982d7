/*
 * Reads the timeline back from a profile's messages, without what the filters leave out. The caller
 * sets disclosure, and zeroes the rest.
 */
#pragma once

#include "view/disclosure.h"

struct lane_reader {
	struct disclosure *disclosure;
	const struct session *session; /* NULL while no lane is being read */
	struct lane lane;	       /* the one being read, without its spans */
	int stall;		       /* the index of the incident whose path it is; or -1 */
	int64_t from_ns;	       /* its next span lies between these */
	int64_t until_ns;
};

enum lane_line { LANE_LINE_OTHER, LANE_LINE_HEADING, LANE_LINE_SPAN };

/*
 * A span gets what it leaves to its lane. Whatever the file says, it has a length, and follows the
 * one before.
 */
enum lane_line lane_reader_take(struct lane_reader *reader, const struct session *session,
				struct text body, struct span *span);
