/*
 * spinner MILLISECONDS [THREAD_NAME]: spends two thirds of that CPU time in FIRST, and the rest in
 * SECOND. With $GATE, a FIFO, it first waits for a line from there, and afterwards for its end.
 *
 * Tests build it themselves, under other names. With -DLIBRARY it has no main(), and with
 * -DUSES_LIBRARY nothing else.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#ifndef FIRST
#define FIRST first
#define SECOND second
#endif

void work(long milliseconds);

#ifndef USES_LIBRARY
static long cpu_ms(void)
{
	return (long)(clock() / (CLOCKS_PER_SEC / 1000));
}

static __attribute__((noinline)) void FIRST(long end_ms)
{
	while (cpu_ms() < end_ms)
		for (volatile int i = 0; i < 200000; i++)
			;
}

static __attribute__((noinline)) void SECOND(long end_ms)
{
	while (cpu_ms() < end_ms)
		for (volatile int i = 0; i < 300000; i++)
			;
}

/* NOLINTNEXTLINE(misc-no-recursion): $DEPTH frames of a kilobyte each */
static __attribute__((noinline)) void descend(long depth, long milliseconds)
{
	volatile char room[1024];

	room[0] = 0;
	if (depth > 0) {
		descend(depth - 1, milliseconds);
	} else {
		FIRST(cpu_ms() + milliseconds * 2 / 3);
		SECOND(cpu_ms() + milliseconds / 3);
	}
	room[0]++;
}

void work(long milliseconds)
{
	descend(strtol(getenv("DEPTH") ?: "0", NULL, 10), milliseconds);
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv)
{
	FILE *gate = getenv("GATE") ? fopen(getenv("GATE"), "r") : NULL;

	if (argc > 2)
		prctl(PR_SET_NAME, argv[2]);
	if (gate)
		fgetc(gate);
	work(strtol(argv[1], NULL, 10));
	for (long naps = strtol(getenv("NAPS") ?: "0", NULL, 10); naps > 0; naps--)
		usleep(100);
	while (gate && fgetc(gate) != EOF)
		;
	return 0;
}
#endif
