/*
 * Writing protocol buffers: the two kinds of field that pprof's format is made of.
 */
#pragma once

#include "view/varint.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };

static inline void protobuf_number(struct buffer *out, unsigned field, uint64_t value)
{
	varint_append(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
	varint_append(out, value);
}

static inline void protobuf_bytes(struct buffer *out, unsigned field, struct text bytes)
{
	varint_append(out, field << WIRE_TYPE_BITS | WIRE_BYTES);
	varint_append(out, bytes.length);
	buffer_append(out, bytes);
}

/* Moves a finished message, or packed numbers, into a field. That leaves inner empty. */
static inline void protobuf_nest(struct buffer *out, unsigned field, struct buffer *inner)
{
	protobuf_bytes(out, field, buffer_text(inner));
	inner->length = 0;
}
