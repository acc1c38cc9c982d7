/*
 * A libFuzzer target for the symbols and source lines of a file that a profile names.
 */
#include "input_file.h"
#include "perf/names/masks.h"
#include "symbols/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbols symbols = { 0 };
	struct build *build = symbols_unchecked_build(&symbols, text_of(input_file(data, size)));

	for (uint64_t offset = 0; offset < size; offset += 16) {
		build_function(build, offset);
		build_line(build, offset);
		build_unwinding(build, offset);
	}
	if (build->program.bytes.length) {
		elf_image_id(&build->program);
		elf_image_debug_address(&build->program, elf_image_code(&build->program), size / 2,
					&(uint64_t){ 0 });
		elf_image_all_names(&build->program, masks_symbols_are_plain);
	}
	symbols_free(&symbols);
	return 0;
}
