/*
 * churn SECONDS: forks and maps code as fast as a busy build machine, for a perf to keep track of.
 * churn SECONDS MAPPINGS: makes that many mappings of code, prints "ready", and keeps them.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAPPINGS_A_PROCESS 50

static int hold_mappings(int fd, int count, int seconds)
{
	while (count--)
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			return 1;
	puts("ready");
	fflush(stdout);
	sleep((unsigned)seconds);
	return 0;
}

int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 1 ? atoi(argv[1]) : 1);
	int fd = open("/proc/self/exe", O_RDONLY);

	if (argc > 2)
		return hold_mappings(fd, atoi(argv[2]), atoi(argv[1]));
	while (time(NULL) < end) {
		if (fork() == 0) {
			for (int i = 0; i < MAPPINGS_A_PROCESS; i++)
				munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1);
			_exit(0);
		}
		wait(NULL);
		usleep(1000);
	}
	return 0;
}
