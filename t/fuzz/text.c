/*
 * A libFuzzer target for the reader that FEED_KIND names. Beyond not crashing, the result must not
 * depend on how the input is cut into chunks, and whatever was read must give rows that read back.
 */
#include "../helpers/feed.h"

#ifndef FEED_KIND
#define FEED_KIND FEED_SCRIPT
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text input = { (const char *)data, size };
	struct feed_output whole = feed_to_rows(FEED_KIND, (struct feed){ .rest = input });
	struct feed_output chunked =
		feed_to_rows(FEED_KIND, (struct feed){ input, 1 + size % 97, 1 });
	struct feed_output again =
		feed_to_rows(FEED_PROFILE, (struct feed){ .rest = feed_rows(&whole) });

	/* How much comes out of damaged gzip data before the error does depend on the chunks. */
	if (!whole.result && !feed_outputs_equal(&whole, &chunked))
		abort();
	if (again.result || again.rejected || again.writer.rows != whole.writer.rows)
		abort();
	free(whole.rows);
	free(chunked.rows);
	free(again.rows);
	return 0;
}
