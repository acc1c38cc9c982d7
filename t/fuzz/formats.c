/*
 * A libFuzzer target for the formats of tracepoints, and a payload read by them. The payload is
 * what follows the first NUL.
 */
#include <stdlib.h>

#include "perf/data/tracepoints.h"
#include "perf/names/masks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text payload = { (const char *)data, size };
	const struct text formats = text_cut(&payload, '\0');
	char *copy = memory_alloc(payload.length, 1);
	struct tracepoints tracepoints = { 0 };
	struct trace_event event = { 0 };
	struct masks masks = { 0 };
	struct buffer room = { 0 };

	tracepoints_learn(&tracepoints, formats);
	tracepoints_decode(&tracepoints, payload, &event);
	if (!memchr(event.name, '\0', sizeof(event.name)))
		abort();
	masks_learn_formats(&masks, formats);
	if (payload.length)
		memcpy(copy, payload.bytes, payload.length);
	masks_hide_payload(&masks, copy, payload.length);
	masks_show_payload((struct text){ copy, payload.length }, &room);
	buffer_free(&room);
	masks_free(&masks);
	tracepoints_free(&tracepoints);
	free(copy);
	return 0;
}
