/*
 * A libFuzzer target for other tools' traces. Beyond not crashing, the shares of their stalls must
 * add up to the stalls.
 */
#include <stdlib.h>

#include "../helpers/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct text text = { (const char *)data, size };
	const struct imported_sums sums = import_text(text, text_contains(text, " sched:"));

	if (sums.length_ns != sums.shares_ns)
		abort();
	return 0;
}
