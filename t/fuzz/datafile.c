/*
 * A libFuzzer target for the records of a perf.data, which a dying perf may leave in any state.
 */
#include "input_file.h"
#include "perf/data/ending.h"
#include "perf/data/splice.h"
#include "perf/names/names.h"
#include "sys/clock.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = input_file(data, size);
	struct args files = { 0 }, none = { 0 };
	struct splice splice = { .samples = &files,
				 .tasks = size % 2 ? &files : &none,
				 .until_ns = NEVER_NS,
				 .is_whole_recording = size % 3 };
	struct symbols symbols = { 0 };
	struct names names;
	struct error error;

	ending_check_file(path, &error);
	datafile_cut_off_ns(path, 1);
	args_add(&files, path, path);
	cpus_add(&splice.cpus, 0);
	splice_write(&splice, &(struct hashmap){ 0 }, "/dev/null", &error);
	names_open(&names, &(struct names_plan){ .symbols = &symbols }, path, &error);
	if (losses_total(&names.facts.losses) < 0)
		abort();
	names_close(&names);
	symbols_free(&symbols);
	args_free(&files);
	return 0;
}
