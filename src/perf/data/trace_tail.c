#include "perf/data/trace_tail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

#define CHUNK_BYTES ((size_t)1 << 20)

static void visit_complete(struct trace_tail *tail)
{
	struct trace_events *waiting = &tail->waiting;
	size_t done = 0;

	if (!waiting->count || tail->visited_ns == tail->complete_ns)
		return;
	qsort(waiting->events, waiting->count, sizeof(*waiting->events), trace_event_by_time);
	while (done < waiting->count && waiting->events[done].time_ns <= tail->complete_ns)
		tail->visit(tail->context, &waiting->events[done++]);
	waiting->count -= done;
	memmove(waiting->events, waiting->events + done, waiting->count * sizeof(*waiting->events));
	tail->visited_ns = tail->complete_ns;
}

/* perf empties each CPU's ring in a round. No event of a round is older than the last but one. */
static void take_record(struct trace_tail *tail, const struct record *record)
{
	struct trace_events *waiting = &tail->waiting;
	struct trace_event event;

	if (record->header.type == RECORD_FINISHED_ROUND) {
		tail->complete_ns = tail->round_end_ns;
		tail->round_end_ns = tail->newest_ns;
	} else if (trace_file_decode(&tail->tracepoints, record, &event)) {
		*MEMORY_PUSH(waiting->events, waiting->count, waiting->capacity) = event;
		tail->newest_ns = MAX(tail->newest_ns, event.time_ns);
	}
}

/* Until a record that is not yet whole; or the table that follows the last, which reads as one. */
static void read_records(struct trace_tail *tail)
{
	char *room = buffer_reserve(&tail->bytes, CHUNK_BYTES);
	struct record record;
	size_t used;

	do {
		ssize_t got = pread(tail->fd, room, CHUNK_BYTES, tail->offset);
		const struct text bytes = { room, (size_t)MAX(got, 0) };

		for (used = 0; datafile_next_in(&tail->layout, bytes, &used, &record);)
			take_record(tail, &record);
		tail->offset += (off_t)used;
		visit_complete(tail);
	} while (used);
}

static bool is_replaced(const struct trace_tail *tail, const char *path)
{
	struct stat ours, named;

	return fstat(tail->fd, &ours) == 0 && stat(path, &named) == 0 &&
	       named.st_ino != ours.st_ino;
}

/* A file with a header is the first of a new perf. */
static void open_next(struct trace_tail *tail, const char *path)
{
	struct datafile first;
	struct error ignored;

	if (datafile_open_unfinished(&first, path, &ignored) == 0) {
		datafile_close(&tail->layout);
		tail->layout = first;
	}
	tail->offset = (off_t)tail->layout.header.data.offset;
	tail->fd = tail->offset ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	tail->is_open = tail->fd >= 0;
}

void trace_tail_read(struct trace_tail *tail, const char *path)
{
	if (tail->is_open && is_replaced(tail, path)) {
		read_records(tail);
		close(tail->fd);
		tail->is_open = false;
	}
	if (!tail->is_open)
		open_next(tail, path);
	if (tail->is_open)
		read_records(tail);
}
