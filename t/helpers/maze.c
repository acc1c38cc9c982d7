/*
 * A workload with varied, deep stacks: it walks some thousands of fixed routes through 256
 * functions, and at the end of each computes or makes a system call.
 *
 * maze SECONDS [THREAD_NAME]: runs for that much CPU time; with a name, in a thread so named.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ROUTES 4000
#define LEAST_DEPTH 12
#define MORE_DEPTH 48

typedef unsigned room(uint32_t route, int depth);

static room *const rooms[256];
static volatile unsigned sink;
static const char *thread_name;
static double seconds;
static int zero_fd;

static uint32_t next(uint32_t route)
{
	return route * 1664525 + 1013904223;
}

__attribute__((noinline)) static unsigned maze_centre(uint32_t route)
{
	static char block[32768];
	struct stat status;

	if (route % 5 == 0)
		return (unsigned)read(zero_fd, block, sizeof(block));
	if (route % 5 == 1)
		return (unsigned)stat("/proc/self/status", &status);
	for (int i = 0; i < 2000; i++)
		sink += (unsigned)i;
	return sink;
}

#define DEFINE(name)                                                                               \
	__attribute__((noinline)) static unsigned name(uint32_t route, int depth)                  \
	{                                                                                          \
		route = next(route);                                                               \
		sink = depth ? rooms[route >> 24](route, depth - 1) : maze_centre(route >> 8);     \
		return sink + sizeof(#name) + __COUNTER__;                                         \
	}
#define LIST(name) name,
#define FOUR(each, a) each(a##_header) each(a##_pending_request) each(a##_io) each(a##_slow_path)
#define SIXTEEN(each, a)                                                                           \
	FOUR(each, a##_parse) FOUR(each, a##_dispatch) FOUR(each, a##_get) FOUR(each, a##_validate)
#define SIXTY_FOUR(each, a)                                                                        \
	SIXTEEN(each, a##_queue)                                                                   \
	SIXTEEN(each, a##_session) SIXTEEN(each, a##_rx) SIXTEEN(each, a##_connection_pool)
#define ALL(each)                                                                                  \
	SIXTY_FOUR(each, net) SIXTY_FOUR(each, storage) SIXTY_FOUR(each, db) SIXTY_FOUR(each, codec)

ALL(DEFINE)
static room *const rooms[256] = { ALL(LIST) };

static void *walk(void *unused)
{
	uint32_t dice = 1;

	if (thread_name)
		prctl(PR_SET_NAME, thread_name);
	while ((double)clock() < seconds * CLOCKS_PER_SEC) {
		for (int i = 0; i < 100; i++) {
			uint32_t route = ((dice = next(dice)) >> 8) % ROUTES;

			rooms[route % 8](route * 2654435761U,
					 LEAST_DEPTH + (int)(route % MORE_DEPTH));
		}
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 2)
		return 2;
	seconds = strtod(argv[1], NULL);
	thread_name = argv[2];
	zero_fd = open("/dev/zero", O_RDONLY);
	if (!thread_name)
		return walk(NULL) != NULL;
	return pthread_create(&thread, NULL, walk, NULL) || pthread_join(thread, NULL);
}
