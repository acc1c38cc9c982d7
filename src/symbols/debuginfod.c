#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "sys/clock.h"
#include "sys/memory.h"
#include "ui/log.h"

#define LIBRARY "libdebuginfod.so.1"
#define USUAL_SECONDS 30

struct debuginfod {
	void *client;
	int (*find_debuginfo)(void *client, const char *id, int length, char **path);
	void (*end)(void *client);
	int seconds;
	int64_t left_ns;
	bool failed;
};

/* Not in the client, since older libraries keep no data for their caller. */
static int64_t deadline_ns;

/* The library calls this at least once a second. */
static int is_overdue(void *client, long done, long all)
{
	(void)client, (void)done, (void)all;
	return clock_now_ns() >= deadline_ns;
}

struct debuginfod *debuginfod_open(struct error *error)
{
	struct debuginfod servers = { .seconds = USUAL_SECONDS };
	void (*set_progressfn)(void *client, __typeof__(is_overdue) *progress);
	void *(*begin)(void);
	void *library;
	int seconds;

	if (!text_trim(text_of(getenv("DEBUGINFOD_URLS"))).length) {
		error_usage(error, "no server is given; set DEBUGINFOD_URLS");
		return NULL;
	}
	if (!(library = dlopen(LIBRARY, RTLD_NOW)) ||
	    !(begin = dlsym(library, "debuginfod_begin")) ||
	    !(set_progressfn = dlsym(library, "debuginfod_set_progressfn")) ||
	    !(servers.find_debuginfo = dlsym(library, "debuginfod_find_debuginfo")) ||
	    !(servers.end = dlsym(library, "debuginfod_end"))) {
		error_set(error, "%s; install libdebuginfod1, or elfutils-debuginfod-client",
			  dlerror());
		return NULL;
	}
	if (!(servers.client = begin())) {
		error_set(error, LIBRARY " cannot start; check that it and libcurl are whole");
		return NULL;
	}
	set_progressfn(servers.client, is_overdue);
	if (text_to_int(text_of(getenv("DEBUGINFOD_MAXTIME")), &seconds) && seconds > 0)
		servers.seconds = seconds;
	servers.left_ns = servers.seconds * SECOND_NS;
	return memcpy(memory_alloc(1, sizeof(servers)), &servers, sizeof(servers));
}

int debuginfod_fetch(struct debuginfod *servers, const struct build_id *id)
{
	int fd;

	if (servers->left_ns <= 0)
		return -1;
	deadline_ns = clock_now_ns() + servers->left_ns;
	fd = servers->find_debuginfo(servers->client, id->string, 0, NULL);
	servers->left_ns = deadline_ns - clock_now_ns();
	if (servers->left_ns <= 0) {
		log_warning("debuginfod was given up after %d s; to wait longer, set %s",
			    servers->seconds, "DEBUGINFOD_MAXTIME");
	} else if (fd < 0 && fd != -ENOENT && !servers->failed) {
		log_warning("debuginfod failed: %s; check DEBUGINFOD_URLS", strerror(-fd));
		servers->failed = true;
	}
	return fd < 0 ? -1 : fd;
}

void debuginfod_close(struct debuginfod *servers)
{
	if (servers)
		servers->end(servers->client);
	free(servers);
}
