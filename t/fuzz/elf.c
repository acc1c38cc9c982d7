/*
 * A libFuzzer target for the symbols and source lines of a file that a profile names.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/symbols.h"
#include "sys/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("fuzz", 0);
	struct symbols symbols = { 0 };
	struct build *build;
	char path[64];

	if (file_write_all(fd, (struct text){ (const char *)data, size }) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	build = symbols_unchecked_build(&symbols, text_of(path));
	for (uint64_t offset = 0; offset < size; offset += 16) {
		build_function(build, offset);
		build_line(build, offset);
		build_unwinding(build, offset);
	}
	if (build->program.bytes.length)
		elf_image_id(&build->program);
	symbols_free(&symbols);
	close(fd);
	return 0;
}
