/*
 * A libFuzzer target for the records of a perf.data, which a dying perf may leave in any state.
 */
#include <stdlib.h>

#include "perf/data/splice.h"
#include "perf/names/names.h"
#include "sys/clock.h"
#include "sys/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char path[] = "fuzz/datafile.in";
	struct args files = { 0 }, none = { 0 };
	struct splice splice = { .samples = &files,
				 .tasks = size % 2 ? &files : &none,
				 .until_ns = NEVER_NS };
	struct symbols symbols = { 0 };
	struct names names;
	struct error error;
	FILE *in = file_create(path, &error);

	if (!in || fwrite(data, 1, size, in) != size || file_finish(in, path, &error) < 0)
		abort();
	args_add(&files, path, path);
	cpus_add(&splice.cpus, 0);
	splice_write(&splice, "/dev/null", &error);
	names_open(&names, &(struct names_plan){ .symbols = &symbols }, path, &error);
	names_close(&names);
	symbols_free(&symbols);
	args_free(&files);
	return 0;
}
