/*
 * sleepers THREADS: starts that many threads that do nothing, prints "ready", and ends after a
 * minute.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_BYTES (256 << 10)

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t small;
	pthread_t thread;

	if (argc != 2)
		errx(2, "give the number of threads");
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	for (int left = atoi(argv[1]); left > 0; left--)
		if (pthread_create(&thread, &small, sleep_on, NULL))
			errx(1, "cannot start the last %d threads", left);
	puts("ready");
	fflush(stdout);
	sleep(60);
	return 0;
}
