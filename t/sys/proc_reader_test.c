/*
 * Reading files that may block. A pipe that nobody writes to stands for a process in an exec.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/files.h"
#include "sys/proc_reader.h"

#include "../helpers/unit.h"

struct listing {
	const int *fds; /* ends with 0 */
	struct buffer read;
};

static bool next(void *state, char path[PROC_PATH_BYTES])
{
	struct listing *listing = state;

	return *listing->fds &&
	       snprintf(path, PROC_PATH_BYTES, "/proc/self/fd/%d", *listing->fds++);
}

static void visit(void *state, struct text contents)
{
	buffer_append(&((struct listing *)state)->read, contents);
}

static int file_of(const char *contents)
{
	int fd = memfd_create("test", 0);

	file_write_all(fd, text_of(contents));
	return fd;
}

/* An emulator has threads of its own among them. */
static long count_threads(void)
{
	char status[4096];

	file_peek(status, sizeof(status), "/proc/self/status");
	return strtol(strstr(status, "Threads:") + strlen("Threads:"), NULL, 10);
}

static void a_file_that_blocks_is_passed_over_and_never_visited(void **state)
{
	int silent[2];
	int fds[] = { file_of("first "), pipe(silent) ?: silent[0], 999, file_of("last"), 0 };
	struct listing listing = { fds };
	long threads = count_threads();

	(void)state;
	assert_false(proc_read(&(struct proc_visitor){ next, visit, &listing }));
	assert_string_equal(buffer_string(&listing.read), "first last");

	/* The thread that was left behind now gets its file, and ends. */
	file_write_all(silent[1], TEXT("late"));
	file_close(&silent[1]);
	while (count_threads() > threads)
		sched_yield();
	assert_string_equal(buffer_string(&listing.read), "first last");
	buffer_free(&listing.read);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_blocks_is_passed_over_and_never_visited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
