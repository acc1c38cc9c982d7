/*
 * callers STEP MILLISECONDS: spends that time in a function that a walk of frame pointers misses.
 * Tests build it themselves. With -DLIBRARY it has only in_library(), and with -DUSES_LIBRARY all
 * else.
 */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

void in_library(int ms);

static volatile int result;

#ifndef USES_LIBRARY
APART void in_library(int ms)
{
	result = poll(NULL, 0, ms);
}
#endif

#ifndef LIBRARY
/* poll() makes its system call itself, where usleep() leaves that to other functions. */
static APART void polls(int ms)
{
	result = poll(NULL, 0, ms);
}

static APART void sleeps(int ms)
{
	result = usleep((useconds_t)ms * 1000);
}

static APART void jumps(int ms)
{
	polls(ms + 1);
}

static APART void leaf(void)
{
	for (int i = 0; i < 100000; i++)
		result++;
}

static APART void computes(int ms)
{
	for (int i = 0; i < 10 * ms; i++)
		leaf();
}

int main(int argc, char **argv)
{
	void (*volatile pointer)(int ms) = polls;
	int ms = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;

	if (!ms)
		return EXIT_FAILURE;
	if (!strcmp(argv[1], "polls"))
		polls(ms);
	if (!strcmp(argv[1], "sleeps"))
		sleeps(ms);
	if (!strcmp(argv[1], "jumps"))
		jumps(ms);
	if (!strcmp(argv[1], "computes"))
		computes(ms);
	if (!strcmp(argv[1], "in_library"))
		in_library(ms);
	if (!strcmp(argv[1], "pointer"))
		pointer(ms);
	return EXIT_SUCCESS;
}
#endif
