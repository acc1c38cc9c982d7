#include "supervisor/record/stream.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"
#include "sys/memory.h"
#include "sys/sorted.h"

#define MARK_INTERVAL_NS (200 * MILLISECOND_NS)

/* perf's limit on a command is 63 bytes. */
#define LONGEST_EVENT_NAME 54
#define NO_SUCH_EVENT "failed: can't find"

int stream_open(struct stream *stream, struct error *error)
{
	*stream = (struct stream){ .fds = { memfd_create("stream", MFD_CLOEXEC),
					    memfd_create("stream", MFD_CLOEXEC) } };
	if (stream->fds[0] < 0 || stream->fds[1] < 0)
		return error_errno(error, "cannot make a file in memory for perf");
	return 0;
}

static void drop_part(struct stream *stream, size_t index)
{
	perf_session_release(&stream->parts[index]->perf);
	free(stream->parts[index]->marks);
	free(stream->parts[index]);
	for (stream->count--; index < stream->count; index++)
		stream->parts[index] = stream->parts[index + 1];
}

void stream_close(struct stream *stream)
{
	while (stream->count)
		drop_part(stream, 0);
	file_close(&stream->fds[0]);
	file_close(&stream->fds[1]);
	args_free(&stream->events);
}

static bool has_taken_over(const struct stream_part *part)
{
	return part->whole.from_ns != NEVER_NS;
}

bool stream_can_grow(const struct stream *stream)
{
	size_t count = stream->count;

	return count && count < MOST_EXCERPTS && has_taken_over(stream->parts[count - 1]) &&
	       (count == 1 || !stream->parts[count - 2]->perf.child.running);
}

static int64_t size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 ? status.st_size : 0;
}

struct byte_range stream_file(const struct stream *stream, size_t index)
{
	return (struct byte_range){ stream->fds[index], 0, size_of(stream->fds[index]) };
}

struct stream_part *stream_add_part(struct stream *stream, const struct trace_detail *detail)
{
	const struct stream_part *current = stream_current(stream);
	struct stream_part *part = memory_alloc(1, sizeof(*part));
	int fd = stream->fds[current && current->whole.records.fd == stream->fds[0]];
	int64_t size = size_of(fd);

	part->serial = ++stream->serials;
	part->read_offset = size;
	part->whole = (struct excerpt){
		{ fd, size, 0 }, { fd, size, size }, NEVER_NS, NEVER_NS, *detail
	};
	return stream->parts[stream->count++] = part;
}

void stream_drop_newest(struct stream *stream)
{
	drop_part(stream, stream->count - 1);
}

struct stream_part *stream_current(const struct stream *stream)
{
	for (size_t i = stream->count; i--;)
		if (has_taken_over(stream->parts[i]))
			return stream->parts[i];
	return NULL;
}

static bool takes_commands(const struct stream_part *part)
{
	return part->perf.child.running && part->perf.ready_ns && part->perf.phase == PERF_RUNNING;
}

/* A command with the name of an event leaves perf's dummy event as it is. */
static void send_by_name(const struct stream *stream, struct stream_part *part, const char *verb)
{
	char command[sizeof("disable ") + LONGEST_EVENT_NAME];

	if (!stream->events.count)
		control_send(&part->perf.control, verb);
	for (size_t i = 0; i < stream->events.count; i++) {
		snprintf(command, sizeof(command), "%s %s", verb, stream->events.argv[i]);
		control_send(&part->perf.control, command);
	}
}

/*
 * The dummy event records every fork and mmap, which the tracker has already, so a continuous perf
 * turns it off. From 6.6 it is on every CPU, and disabling it after each session would interrupt
 * an isolated one.
 */
static void send_state(const struct stream *stream, struct stream_part *part)
{
	if (!takes_commands(part))
		return;
	if (stream->is_continuous) {
		control_send(&part->perf.control, "disable");
		send_by_name(stream, part, "enable");
	} else if (stream->enabled) {
		control_send(&part->perf.control, "enable");
	} else {
		send_by_name(stream, part, "disable");
	}
}

void stream_enable(struct stream *stream, bool enabled)
{
	if (stream->enabled == enabled)
		return;
	stream->enabled = enabled;
	for (size_t i = 0; i < stream->count; i++)
		send_state(stream, stream->parts[i]);
}

static void ask_for_flush(struct stream_part *part, int64_t now_ns)
{
	if (!takes_commands(part) || part->asked_ns)
		return;
	control_flush(&part->perf.control);
	part->asked_ns = now_ns;
	part->perf.deadline_ns = now_ns + PERF_TIMEOUT_NS;
}

void stream_flush(struct stream *stream, int64_t now_ns)
{
	for (size_t i = 0; i < stream->count; i++)
		ask_for_flush(stream->parts[i], now_ns);
}

static void take_over(struct stream *stream, struct stream_part *part, int64_t now_ns)
{
	struct stream_part *old = stream_current(stream);

	/* Until now only some of its events may have been enabled. */
	part->whole.from_ns = old || stream->is_continuous ? now_ns : 0;

	/* Its answers to our commands would not explain a later death. */
	*part->perf.child.last_words = '\0';
	if (!old)
		return;
	old->whole.until_ns = now_ns;
	old->asked_ns = 0;
	perf_session_stop(&old->perf);
}

/* False if perf has ended. */
static bool poll_part(struct stream *stream, struct stream_part *part, int64_t now_ns,
		      struct wakeups *wakeups)
{
	bool was_ready = part->perf.ready_ns;
	bool running;

	if (part->asked_ns && control_was_read(&part->perf.control)) {
		part->flushed_ns = MAX(part->flushed_ns, part->asked_ns);
		part->asked_ns = 0;
		part->perf.deadline_ns = NEVER_NS;
	}
	running = perf_session_poll(&part->perf, wakeups);
	part->whole.records.end = size_of(part->whole.records.fd);
	if (!running)
		return false;
	if (!was_ready && (stream->enabled || stream->is_continuous))
		send_state(stream, part);

	/* perf has names of its own for some events, such as those of a hybrid CPU. */
	if (stream->events.count && strstr(part->perf.child.last_words, NO_SUCH_EVENT)) {
		args_free(&stream->events);
		send_state(stream, part);
	}
	if (part->perf.ready_ns && control_settled(&part->perf.control) && !has_taken_over(part))
		take_over(stream, part, now_ns);
	return true;
}

struct stream_part *stream_poll(struct stream *stream, int64_t now_ns, struct wakeups *wakeups)
{
	for (size_t i = 0; i < stream->count; i++) {
		struct stream_part *part = stream->parts[i];

		if (part->flushed_ns == NEVER_NS || poll_part(stream, part, now_ns, wakeups))
			continue;
		if (part->whole.until_ns == NEVER_NS)
			return part;
		part->flushed_ns = NEVER_NS;
		perf_session_release(&part->perf);
	}
	return NULL;
}

bool stream_covers(const struct stream *stream, int64_t time_ns)
{
	for (size_t i = 0; i < stream->count; i++) {
		const struct stream_part *part = stream->parts[i];

		if (part->whole.from_ns <= time_ns &&
		    part->flushed_ns < MIN(time_ns, part->whole.until_ns))
			return false;
	}
	return true;
}

int64_t stream_lag_ns(const struct stream *stream, int64_t now_ns)
{
	const struct stream_part *part = stream_current(stream);

	return part && part->asked_ns ? now_ns - MAX(part->asked_ns, part->flushed_ns) : 0;
}

void stream_note_read(struct stream_part *part, int64_t head_end, struct stream_mark mark,
		      int64_t complete_ns)
{
	/* While events keep coming perf takes no command, and is not hung. */
	if (complete_ns > part->flushed_ns) {
		part->flushed_ns = complete_ns;
		if (part->asked_ns)
			part->perf.deadline_ns = MAX(part->asked_ns, complete_ns) + PERF_TIMEOUT_NS;
	}
	part->read_offset = MAX(part->read_offset, mark.offset);
	if (!head_end)
		return;
	part->whole.head.end = head_end;
	part->whole.records.start = MAX(part->whole.records.start, head_end);
	if (part->is_kept_whole)
		return;
	if (!part->mark_count ||
	    mark.time_ns >= part->marks[part->mark_count - 1].time_ns + MARK_INTERVAL_NS)
		*MEMORY_PUSH(part->marks, part->mark_count, part->mark_capacity) = mark;
}

static size_t marks_before(const struct stream_part *part, int64_t time_ns)
{
	return sorted_count_up_to(part->marks, part->mark_count, sizeof(*part->marks),
				  (uint64_t)MAX(time_ns - 1, 0));
}

struct excerpt stream_part_since(const struct stream_part *part, int64_t from_ns)
{
	size_t earlier = marks_before(part, from_ns);
	struct excerpt excerpt = part->whole;

	if (earlier)
		excerpt.records.start = part->marks[earlier - 1].offset;
	return excerpt;
}

int stream_since(const struct stream *stream, int64_t from_ns,
		 struct excerpt excerpts[MOST_EXCERPTS])
{
	int count = 0;

	for (size_t i = 0; i < stream->count; i++)
		if (has_taken_over(stream->parts[i]) && stream->parts[i]->whole.until_ns > from_ns)
			excerpts[count++] = stream_part_since(stream->parts[i], from_ns);

	/* It recorded before it took over, and no other excerpt has that time. */
	if (count && !stream->is_continuous)
		excerpts->from_ns = 0;
	return count;
}

void stream_forget(struct stream *stream, int64_t before_ns, int64_t most_bytes)
{
	while (stream->count > 1 && stream->parts[0]->flushed_ns == NEVER_NS &&
	       stream->parts[0]->whole.until_ns < before_ns)
		drop_part(stream, 0);
	for (size_t i = 0; i < stream->count; i++) {
		struct stream_part *part = stream->parts[i];
		struct byte_range *records = &part->whole.records;
		size_t old = marks_before(part, before_ns);

		if (old)
			records->start = part->marks[old - 1].offset;
		for (; old < part->mark_count && records->end - records->start > most_bytes; old++)
			records->start = part->marks[old].offset;
		part->mark_count -= old;
		if (old)
			memmove(part->marks, part->marks + old,
				part->mark_count * sizeof(*part->marks));
	}
}

void stream_halt(struct stream *stream)
{
	for (size_t i = 0; i < stream->count; i++)
		child_abandon(&stream->parts[i]->perf.child);
	stream->enabled = false;
}

bool stream_is_gone(struct stream *stream)
{
	for (size_t i = stream->count; i--;)
		if (!child_poll(&stream->parts[i]->perf.child))
			drop_part(stream, i);
	return !stream->count;
}

void stream_empty(const struct stream *stream)
{
	for (size_t i = 0; i < COUNT_OF(stream->fds); i++)
		if (ftruncate(stream->fds[i], 0) == 0)
			lseek(stream->fds[i], 0, SEEK_SET);
}
