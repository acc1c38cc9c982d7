#include "perf/data/stream_reader.h"

#include <sys/param.h>
#include <unistd.h>

/* The first holds the tracepoints' formats. The second holds any other record, and stays cached. */
#define HEAD_CHUNK_BYTES ((int64_t)2 << 20)
#define CHUNK_BYTES ((int64_t)64 << 10)

static void take_record(struct stream_reader *reader, const struct excerpt *excerpt,
			const struct record *record)
{
	if (!reader->head_end && (record->time_ns || record->header.type == RECORD_FINISHED_ROUND))
		reader->head_end = reader->offset;
	if (!reader->head_end)
		datafile_learn_event(&reader->layout, record);
	reader->offset += (int64_t)record->whole.length;
	reader->newest_ns = MAX(reader->newest_ns, record->time_ns);
	if (!record->time_ns ||
	    (record->time_ns >= excerpt->from_ns && record->time_ns < excerpt->until_ns))
		reader->visit(reader->context, record);
}

bool stream_reader_next(struct stream_reader *reader, const struct excerpt *excerpt)
{
	bool in_head;
	struct record record;
	struct text bytes;
	size_t used = 0;
	int64_t left;

	if (!reader->offset)
		reader->offset = excerpt_origin(excerpt) + PIPED_HEADER_BYTES;
	if (!reader->head_end && reader->offset == excerpt->head.end) {
		reader->head_end = reader->offset;
		reader->offset = excerpt->records.start;
	}
	in_head = reader->offset < excerpt->head.end;
	left = (in_head ? excerpt->head.end : excerpt->records.end) - reader->offset;
	if (left <= 0)
		return false;
	left = MIN(left, reader->head_end ? CHUNK_BYTES : HEAD_CHUNK_BYTES);
	bytes.bytes = buffer_reserve(&reader->bytes, (size_t)left);
	left = pread(excerpt->records.fd, reader->bytes.bytes, (size_t)left, reader->offset);
	bytes.length = (size_t)MAX(left, 0);
	while (datafile_next_in(&reader->layout, bytes, &used, &record))
		take_record(reader, excerpt, &record);
	return used;
}

void stream_reader_free(struct stream_reader *reader)
{
	datafile_close(&reader->layout);
	buffer_free(&reader->bytes);
	*reader = (struct stream_reader){ reader->visit, .context = reader->context };
}
