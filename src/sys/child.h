/*
 * The only place that starts processes: by argv and never a shell, dying with their parent, with
 * their last words kept. Whoever starts a child ends it with child_release().
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "sys/error.h"
#include "sys/text.h"

enum child_stream_kind {
	CHILD_DEFAULT, /* /dev/null; for standard error, a pipe that feeds last_words */
	CHILD_INHERIT,
	CHILD_PIPE, /* our end appears in struct child */
	CHILD_FD,
};

struct child_stream {
	enum child_stream_kind kind;
	int fd;
};

struct child_plan {
	char *const *argv;
	const char *program;		/* looked up in PATH; NULL for argv[0] */
	const char *const *environment; /* each "NAME=value" replaces or adds to ours */
	struct child_stream in, out, err;
	int keep_fds[8];   /* further descriptors to inherit; 0 is none */
	bool close_others; /* without argv: closes what an exec would have closed, and more */
	bool same_group;   /* stays in our process group, and so hears the terminal's Ctrl-C */
	bool own_session;  /* which gives it an autogroup of its own */
	bool without_wait; /* a failed exec shows later, as a failed child */

	/*
	 * Runs in a forked copy of us, before the exec. Its result is 0 or an errno. Without argv
	 * there is no exec, and the result is the child's exit status.
	 */
	int (*in_child)(void *context);

	/*
	 * Without in_child, nothing is copied: until its exec the child runs in our memory, and the
	 * calling thread waits. This runs there, so it must be brief and change no variable.
	 */
	void (*before_exec)(const void *context);

	void *context;
};

/* Zeroed, a child was never started, and every call below accepts it. */
struct child {
	pid_t pid;
	bool running;
	bool leads_group;
	bool timed_out;
	int status; /* of waitpid(), once it no longer runs */
	int in_fd, out_fd, err_fd;
	int exec_fd;
	int exec_errno;
	char program[256];
	char last_words[2048];
	char first_words[256]; /* once they have gone from last_words */
};

/* From now on *pid is our latest child's while that runs, for another process to read. */
void child_publish_pid(_Atomic int *pid);

/* A failed exec leaves its errno in error->number. */
int child_start(struct child *child, const struct child_plan *plan, struct error *error);

/* Never blocks: takes in what the child said, and reaps it if it has ended. True while it runs. */
bool child_poll(struct child *child);

/* Waits for the end, or until deadline_ns. True if it has ended. */
bool child_wait(struct child *child, int64_t deadline_ns);

/* False while it wants a CPU, or waits for a disk. */
bool child_is_asleep(const struct child *child);

void child_signal(const struct child *child, int number);

/* Marks the child as hung, and kills it with its process group. */
void child_abandon(struct child *child);

/* Sends the signal, waits for grace_ns, and kills the child if it is still there. */
void child_stop(struct child *child, int number, int64_t grace_ns);

/* How its standard error began. */
static inline const char *child_first_words(const struct child *child)
{
	return *child->first_words ? child->first_words : child->last_words;
}

/* 0 if the ended child succeeded; otherwise says how "name" ended, with its last words. */
int child_result(struct child *child, const char *name, struct error *error);

/* Kills the child if it still runs, reaps it and closes its pipes. Status and last words stay. */
void child_release(struct child *child);
