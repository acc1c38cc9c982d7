#include "scan/descendants.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "sys/memory.h"

/* The kernel's PID_MAX_LIMIT. */
#define IDS (4 << 20)

bool descendants_have(const struct descendants *descendants, int tid)
{
	return descendants->bits && tid > 0 && tid < IDS && isset(descendants->bits, tid);
}

/* A page of the bits that is never written takes no memory. */
static bool set_bit(struct descendants *descendants, int tid, bool is_set)
{
	if (tid <= 0 || tid >= IDS || is_set == descendants_have(descendants, tid))
		return false;
	descendants->bits = descendants->bits ?: memory_alloc(IDS / CHAR_BIT, 1);
	descendants->bits[tid / CHAR_BIT] ^= (unsigned char)(1 << tid % CHAR_BIT);
	return true;
}

bool descendants_add(struct descendants *descendants, int tid)
{
	return set_bit(descendants, tid, true);
}

void descendants_add_fork(struct descendants *descendants, int tid, int parent_pid)
{
	set_bit(descendants, tid, descendants_have(descendants, parent_pid));
}

void descendants_free(struct descendants *descendants)
{
	free(descendants->bits);
}
