#include "view/picture/columns.h"

#include <stdlib.h>

#include "sys/clock.h"
#include "ui/display.h"
#include "view/varint.h"

#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

/* The last digits of a time do not compress, so above this many rows times are microseconds. */
#define EXACT_TIMES_MOST_ROWS 250000

struct column_row {
	int64_t time_ns;
	uint64_t amount;
	uint32_t context;
	uint32_t node;
};

/* A context is the fields that many samples share, packed in this order. Unknown is 0. */
enum { PID, TID, CPU, STATE, COMM, THREAD, EVENT, UNIT, CONTEXT_FIELDS };

static uint32_t plus_one_or_zero(int number)
{
	return number < 0 ? 0 : (uint32_t)number + 1;
}

void columns_add(struct columns *columns, const struct sample *sample, uint64_t amount,
		 const struct meter *meter)
{
	uint32_t context[CONTEXT_FIELDS] = {
		[PID] = plus_one_or_zero(sample->pid),
		[TID] = plus_one_or_zero(sample->tid),
		[CPU] = plus_one_or_zero(sample->cpu),
		[STATE] = sample->state,
		[COMM] = hashmap_add(&columns->strings, sample->comm),
		[THREAD] = hashmap_add(&columns->strings, sample->thread),
		[EVENT] = hashmap_add(&columns->strings, text_of(meter->event)),
		[UNIT] = hashmap_add(&columns->strings, text_of(meter->unit)),
	};

	columns->tree.keeps_files = true;
	*MEMORY_PUSH(columns->rows, columns->row_count, columns->row_capacity) =
		(struct column_row){
			.time_ns = sample->time_ns,
			.amount = amount,
			.context = hashmap_add(&columns->contexts, HASHMAP_KEY(context)),
			.node = calltree_locate(&columns->tree, sample),
		};
}

static void pack_labels(struct columns *columns, struct buffer *out)
{
	varint_append(out, columns->tree.labels.count);
	for (uint32_t id = 0; id < columns->tree.labels.count; id++) {
		struct call_label label = calltree_label(&columns->tree, id);

		varint_append(out, hashmap_add(&columns->strings, label.name));
		varint_append(out, hashmap_add(&columns->strings, label.file));
		varint_append(out, label.kind);
		varint_append(out, label.resolved);
	}
}

/* Safe text holds no NUL, so NULs can separate the strings. */
void columns_pack_strings(const struct hashmap *strings, struct buffer *out)
{
	struct buffer joined = { 0 };

	for (size_t id = 0; id < strings->count; id++) {
		display_append(&joined, hashmap_key(strings, id));
		buffer_append_byte(&joined, '\0');
	}
	varint_append(out, joined.length);
	buffer_append(out, buffer_text(&joined));
	buffer_free(&joined);
}

/* The tree's shape is stored as the number of levels to go up before each node. */
static void pack_tree(const struct call *calls, struct buffer *out)
{
	varint_append(out, calls->end);
	for (size_t i = 0; i < calls->end; i++)
		varint_append(out, i ? calls[i - 1].depth + 1 - calls[i].depth : 0);
	for (size_t i = 0; i < calls->end; i++)
		varint_append(out, calls[i].label);
}

static void pack_contexts(const struct hashmap *contexts, struct buffer *out)
{
	varint_append(out, contexts->count);
	for (size_t id = 0; id < contexts->count; id++) {
		uint32_t context[CONTEXT_FIELDS];

		memcpy(context, hashmap_key(contexts, id).bytes, sizeof(context));
		for (size_t field = 0; field < CONTEXT_FIELDS; field++)
			varint_append(out, context[field]);
	}
}

static void pack_times(const struct columns *columns, struct buffer *out)
{
	uint64_t tick_ns = columns->row_count > EXACT_TIMES_MOST_ROWS ? MICROSECOND_NS : 1;
	struct buffer backwards = { 0 };
	uint64_t last = 0;

	varint_append(out, tick_ns);
	for (size_t i = 0; i < columns->row_count; i++) {
		int64_t time_ns = columns->rows[i].time_ns;
		uint64_t ticks = time_ns < 0 ? 0 : (uint64_t)time_ns / tick_ns + 1;

		varint_append(out, ticks < last ? last - ticks : ticks - last);
		varint_append(&backwards, ticks < last);
		last = ticks;
	}
	buffer_append(out, buffer_text(&backwards));
	buffer_free(&backwards);
}

static void pack_rows(const struct columns *columns, const struct call *calls, struct buffer *out)
{
	uint32_t *index_of = memory_alloc(calls->end, sizeof(*index_of));

	for (uint32_t i = 0; i < calls->end; i++)
		index_of[calls[i].node] = i;
	varint_append(out, columns->row_count);
	pack_times(columns, out);
	for (size_t i = 0; i < columns->row_count; i++)
		varint_append(out, columns->rows[i].amount);
	for (size_t i = 0; i < columns->row_count; i++)
		varint_append(out, columns->rows[i].context);
	for (size_t i = 0; i < columns->row_count; i++)
		varint_append(out, index_of[columns->rows[i].node]);
	free(index_of);
}

static bool deflate_in_place(struct buffer *bytes)
{
#ifdef HAVE_ZLIB
	struct buffer deflated = { 0 };
	uLongf length = compressBound(bytes->length);

	/* Higher levels take several times as long on these columns, and gain a few percent. */
	if (compress2((Bytef *)buffer_reserve(&deflated, length), &length,
		      (const Bytef *)bytes->bytes, bytes->length, 3) != Z_OK)
		memory_exhausted();
	deflated.length = length;
	buffer_free(bytes);
	*bytes = deflated;
	return true;
#else
	(void)bytes;
	return false;
#endif
}

static void append_base64(struct buffer *out, struct text data)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < data.length; at += 3) {
		size_t taken = data.length - at < 3 ? data.length - at : 3;
		char group[4] = { '=', '=', '=', '=' };
		uint32_t bits = 0;

		for (size_t i = 0; i < taken; i++)
			bits |= (uint32_t)(unsigned char)data.bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= taken; i++)
			group[i] = digits[bits >> (18 - 6 * i) & 63];
		buffer_append(out, HASHMAP_KEY(group));
	}
}

bool columns_pack(struct columns *columns, struct buffer *out)
{
	struct call *calls = calltree_flatten(&columns->tree);
	struct buffer labels = { 0 }, packed = { 0 };
	bool deflated;

	/* The strings come first in the output, but packing the labels adds to them. */
	pack_labels(columns, &labels);
	columns_pack_strings(&columns->strings, &packed);
	buffer_append(&packed, buffer_text(&labels));
	pack_tree(calls, &packed);
	pack_contexts(&columns->contexts, &packed);
	pack_rows(columns, calls, &packed);
	buffer_append(&packed, buffer_text(&columns->timelines));

	deflated = deflate_in_place(&packed);
	append_base64(out, buffer_text(&packed));
	buffer_free(&labels);
	buffer_free(&packed);
	free(calls);
	return deflated;
}

void columns_free(struct columns *columns)
{
	calltree_free(&columns->tree);
	hashmap_free(&columns->strings);
	hashmap_free(&columns->contexts);
	buffer_free(&columns->timelines);
	free(columns->rows);
}
