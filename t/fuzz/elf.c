/*
 * A libFuzzer target for the symbols and source lines of a file that a profile names.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profile/symbols.h"
#include "sys/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("fuzz", 0);
	struct symbols symbols = { 0 };
	char path[64];

	if (file_write_all(fd, (struct text){ (const char *)data, size }) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	for (uint64_t offset = 0; offset < size; offset += 16) {
		symbols_function(&symbols, text_of(path), offset);
		symbols_line(&symbols, text_of(path), offset);
	}
	symbols_free(&symbols);
	close(fd);
	return 0;
}
