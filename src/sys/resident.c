#include "sys/resident.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEAP_BYTES (4 << 20)

/* From the linker. */
extern const char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */

void resident_reserve_heap(void)
{
#ifdef M_TRIM_THRESHOLD
	void *volatile block;

	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 2 * HEAP_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);
	block = aligned_alloc((size_t)getpagesize(), HEAP_BYTES);

	/* With transparent huge pages, one small allocation would make 2 MiB resident. */
	madvise(block, HEAP_BYTES, MADV_NOHUGEPAGE);
	free(block);
#endif
}

int resident_lock(void)
{
	/*
	 * Locking everything would bring in megabytes of libraries that only reports use. And with
	 * MCL_FUTURE, a limit on locked memory would become a limit on all memory.
	 */
	if (mlockall(MCL_CURRENT | MCL_ONFAULT) < 0)
		return -1;
	return mlock(__executable_start, (uintptr_t)etext - (uintptr_t)__executable_start);
}
