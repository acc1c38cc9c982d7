/*
 * What a waiting perf writes, kept in memory. perf appends to a file in memory, so it never waits
 * for a reader, and reading never pauses it. Old records are discarded by punching holes.
 *
 * A perf cannot change its filters or read /proc again. So it is replaced by another, which takes
 * over once it records too; each is one part of the stream. The caller gives the time.
 *
 * perf empties its rings whenever it wakes, so any word on its control channel flushes them, and
 * the flush is done once perf has read a second word. While events keep coming perf reads no word,
 * and its rounds show how far the file is complete.
 *
 * A write to a file in memory holds locks that a reader or a punched hole waits for, and an
 * idle-class perf can hold them for long. So the session loop only asks for the file's size, and
 * knows only offsets.
 */
#pragma once

#include "perf/data/excerpt.h"
#include "perf/perf_session.h"

/* No record before the offset is later than the time. */
struct stream_mark {
	int64_t time_ns;
	int64_t offset;
};

struct stream_part {
	int serial;
	struct perf_session perf;
	struct excerpt whole; /* from_ns is NEVER_NS until it has taken over */
	int64_t asked_ns;     /* perf was told to flush then, and has not; or 0 */
	int64_t flushed_ns;   /* all until then is in the file */
	bool is_kept_whole;   /* each record needs those before it, so it gets no marks */
	int64_t read_offset;
	struct stream_mark *marks;
	size_t mark_count;
	size_t mark_capacity;
};

struct stream {
	int fds[2];				  /* the parts take turns */
	struct stream_part *parts[MOST_EXCERPTS]; /* oldest first */
	size_t count;
	int serials;
	bool is_continuous; /* its perfs start disabled, and are enabled once, for good */
	bool enabled;	    /* by stream_enable() */
	struct args events; /* to switch one by one; or empty, to switch all at once */
};

int stream_open(struct stream *stream, struct error *error);

/* Also waits for its perfs. */
void stream_close(struct stream *stream);

/* All that one of its two files has. */
struct byte_range stream_file(const struct stream *stream, size_t index);

/* Whether a part can be added: the stream has room, and at most one perf, which has taken over. */
bool stream_can_grow(const struct stream *stream);

/* The caller then starts its perf, on the file of its records. */
struct stream_part *stream_add_part(struct stream *stream, const struct trace_detail *detail);

/* For a part that has not taken over. Its perf must have ended. */
void stream_drop_newest(struct stream *stream);

/* The part that counts now; NULL until the first has started. */
struct stream_part *stream_current(const struct stream *stream);

/* Follows the perfs. Returns a part whose perf has ended although it was needed; or NULL. */
struct stream_part *stream_poll(struct stream *stream, int64_t now_ns, struct wakeups *wakeups);

/* For perfs that start disabled. Does nothing if they are so already. */
void stream_enable(struct stream *stream, bool enabled);

/* Has the perfs write what they have. One that takes PERF_TIMEOUT_NS over that is killed. */
void stream_flush(struct stream *stream, int64_t now_ns);

/* Whether the files have everything until then. */
bool stream_covers(const struct stream *stream, int64_t time_ns);

/* For how long a perf has owed us a flush. */
int64_t stream_lag_ns(const struct stream *stream, int64_t now_ns);

/* Takes in what has been learnt by reading a part. All records until complete_ns were there. */
void stream_note_read(struct stream_part *part, int64_t head_end, struct stream_mark mark,
		      int64_t complete_ns);

/* The part's records from that time on, and a few older ones. */
struct excerpt stream_part_since(const struct stream_part *part, int64_t from_ns);

/* The same for each part that has any. Returns their number. */
int stream_since(const struct stream *stream, int64_t from_ns,
		 struct excerpt excerpts[MOST_EXCERPTS]);

/* Gives up what is older than that, and the oldest of the rest beyond so many bytes of a part. */
void stream_forget(struct stream *stream, int64_t before_ns, int64_t most_bytes);

/* Kills the perfs, without waiting for them. */
void stream_halt(struct stream *stream);

/* After that: whether they have ended. The stream then has no parts. */
bool stream_is_gone(struct stream *stream);

/* Empties the files of a stream without parts. No excerpt of them may be in use. */
void stream_empty(const struct stream *stream);
