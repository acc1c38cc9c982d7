#include "perf/data/unpipe.h"

#include <stdlib.h>
#include <unistd.h>

#include "perf/data/features.h"
#include "perf/data/stream_reader.h"
#include "sys/memory.h"

#define FEATURE_BITS 64

struct contents {
	struct event {
		struct buffer attributes;
		struct buffer ids; /* of every perf */
	} * events;
	size_t event_count, event_capacity;
	size_t next_event; /* of the perf whose head is being read */
	struct buffer features[FEATURE_BITS];
	FILE *stream;
	bool is_last; /* that perf */
};

static void set_feature(struct contents *contents, uint64_t feature, struct text bytes)
{
	if (feature >= FEATURE_BITS)
		return;
	contents->features[feature].length = 0;
	buffer_append(&contents->features[feature], bytes);
}

static void learn_head(void *context, const struct record *record)
{
	struct contents *contents = context;
	struct text attributes, ids;
	uint64_t feature;

	if (datafile_split_attr(record, &attributes, &ids)) {
		if (contents->next_event == contents->event_count)
			buffer_append(&MEMORY_PUSH(contents->events, contents->event_count,
						   contents->event_capacity)
					       ->attributes,
				      attributes);
		buffer_append(&contents->events[contents->next_event++].ids, ids);
	} else if (record->header.type == RECORD_TRACING_DATA) {
		set_feature(contents, FEATURE_TRACING_DATA, record->body);
	} else if (record->header.type == RECORD_FEATURE && record->body.length > sizeof(feature)) {
		memcpy(&feature, record->body.bytes, sizeof(feature));
		set_feature(contents, feature, text_from(record->body, sizeof(feature)));
	}
}

/*
 * Of perf's own records only the rounds are still needed. Those without a time, such as the
 * kernel's mappings, come from the last perf, which knows most.
 */
static void write_record(void *context, const struct record *record)
{
	const struct contents *contents = context;

	if (record->header.type == RECORD_FINISHED_ROUND ||
	    (record->header.type < RECORD_FIRST_OF_PERF && (record->time_ns || contents->is_last)))
		fwrite(record->whole.bytes, 1, record->whole.length, contents->stream);
}

static struct file_section put(struct text bytes, FILE *stream)
{
	const struct file_section place = { (uint64_t)ftello(stream), bytes.length };

	if (bytes.length)
		fwrite(bytes.bytes, 1, bytes.length, stream);
	return place;
}

/* All ids come first, then each event's attributes with the place of its ids. */
static void write_events(const struct contents *contents, struct datafile_header *header)
{
	struct buffer table = { 0 };

	for (size_t i = 0; i < contents->event_count; i++) {
		const struct event *event = &contents->events[i];
		const struct file_section ids = put(buffer_text(&event->ids), contents->stream);

		buffer_append(&table, buffer_text(&event->attributes));
		buffer_append(&table, BYTES_OF(ids));
		header->attr_size = event->attributes.length + sizeof(ids);
	}
	header->attrs = put(buffer_text(&table), contents->stream);
	buffer_free(&table);
}

/* The places of all features come first. */
static void write_features(const struct contents *contents, struct datafile_header *header)
{
	struct file_section place = { header->data.offset + header->data.size, 0 };

	for (int bit = 0; bit < FEATURE_BITS; bit++) {
		if (!contents->features[bit].length)
			continue;
		header->features[0] |= UINT64_C(1) << bit;
		place.offset += sizeof(place);
	}
	for (int bit = 0; bit < FEATURE_BITS; bit++) {
		place.offset += place.size;
		place.size = contents->features[bit].length;
		if (place.size)
			put(BYTES_OF(place), contents->stream);
	}
	for (int bit = 0; bit < FEATURE_BITS; bit++)
		put(buffer_text(&contents->features[bit]), contents->stream);
}

static void free_contents(struct contents *contents)
{
	for (size_t i = 0; i < contents->event_count; i++) {
		buffer_free(&contents->events[i].attributes);
		buffer_free(&contents->events[i].ids);
	}
	for (int bit = 0; bit < FEATURE_BITS; bit++)
		buffer_free(&contents->features[bit]);
	free(contents->events);
}

void unpipe_write(const struct excerpt *excerpts, size_t count, FILE *stream)
{
	static const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	struct datafile_header header = { .size = sizeof(header) };
	struct contents contents = { .stream = stream };
	struct stream_reader reader = { learn_head, .context = &contents };

	for (size_t i = 0; i < count; i++, stream_reader_free(&reader)) {
		contents.next_event = 0;
		while (!reader.head_end && stream_reader_next(&reader, &excerpts[i]))
			;
	}

	/* The magic is a number, and so shows the byte order. */
	if (pread(excerpts->records.fd, header.magic, sizeof(header.magic),
		  excerpt_origin(excerpts)) < 0)
		header.size = 0;
	put(BYTES_OF(header), stream);
	write_events(&contents, &header);

	/* A file without any record would count as unfinished. */
	header.data = put(BYTES_OF(round), stream);
	reader.visit = write_record;
	for (size_t i = 0; i < count; i++, stream_reader_free(&reader)) {
		contents.is_last = i + 1 == count;
		while (stream_reader_next(&reader, &excerpts[i]))
			;
	}
	header.data.size = (uint64_t)ftello(stream) - header.data.offset;
	write_features(&contents, &header);
	if (fseek(stream, 0, SEEK_SET) == 0)
		put(BYTES_OF(header), stream);
	free_contents(&contents);
}
