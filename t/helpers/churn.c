/*
 * churn SECONDS: forks and maps code as fast as a busy build machine, for a perf to keep track of.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAPPINGS_A_PROCESS 50

int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 1 ? atoi(argv[1]) : 1);
	int fd = open("/proc/self/exe", O_RDONLY);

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
