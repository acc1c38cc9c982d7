/*
 * A libFuzzer target for what is written to the control FIFO, in pieces that come slowly or at
 * once. Only a line with a thread and two times may become a miss.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "supervisor/detect/control_lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take(void *context, const struct trigger *trigger)
{
	(void)context;
	if (trigger->kind == TRIGGER_MISS && (trigger->tid <= 0 || trigger->from_ns < 0))
		abort();
}

static void refuse(void *context, struct text line, const char *reason)
{
	(void)context, (void)reason;
	if (text_contains(line, "\n"))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct control_lines lines = { take, .refuse = refuse };
	size_t piece_bytes = 1 + size % 97;
	int64_t now_ns = 0;

	for (size_t at = 0; at < size; at += piece_bytes) {
		now_ns += data[at] % 8 ? 1 : CONTROL_LINES_PATIENCE_NS;
		control_lines_add(
			&lines,
			(struct text){ (const char *)data + at, MIN(piece_bytes, size - at) },
			now_ns);
	}
	control_lines_add(&lines, TEXT(""), now_ns + CONTROL_LINES_PATIENCE_NS);
	if (lines.length)
		abort();
	return 0;
}
