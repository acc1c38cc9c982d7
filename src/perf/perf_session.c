#include "perf/perf_session.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

#define NOTE_START "[ perf record: "
#define NOTE_END " ]\n"

void perf_session_args(struct args *args)
{
	args_add(args, "--", "cat");
}

int perf_session_start(struct perf_session *perf, const struct args *args,
		       const struct child_plan *plan, struct error *error)
{
	struct child_plan piped = *plan;

	piped.in.kind = piped.out.kind = CHILD_PIPE;
	piped.without_wait = true;
	*perf = (struct perf_session){ .deadline_ns = clock_now_ns() + PERF_TIMEOUT_NS };
	if (perf_start(&perf->child, args, &piped, error) < 0)
		return -1;
	fcntl(perf->child.out_fd, F_SETFL, O_NONBLOCK);
	file_write_all(perf->child.in_fd, TEXT("\n"));
	return 0;
}

static void await_echo(struct perf_session *perf, struct wakeups *wakeups)
{
	char echo[256];
	ssize_t got = read(perf->child.out_fd, echo, sizeof(echo));

	if (got == 0)
		file_close(&perf->child.out_fd);
	if (got <= 0) {
		wakeups_on(wakeups, perf->child.out_fd);
		return;
	}
	perf->ready_ns = clock_now_ns();
	perf->deadline_ns = perf->ending ? perf->ready_ns + PERF_TIMEOUT_NS : NEVER_NS;
}

bool perf_session_poll(struct perf_session *perf, struct wakeups *wakeups)
{
	if (!child_poll(&perf->child))
		return false;
	if (!perf->ready_ns && perf->child.out_fd >= 0)
		await_echo(perf, wakeups);
	if (clock_now_ns() >= perf->deadline_ns) {
		child_abandon(&perf->child);
		perf->deadline_ns = NEVER_NS;
	}
	wakeups_on(wakeups, perf->child.err_fd);
	wakeups_at(wakeups, perf->deadline_ns);
	return true;
}

void perf_session_stop(struct perf_session *perf)
{
	if (!perf->child.running || perf->ending)
		return;
	file_close(&perf->child.in_fd);
	perf->ending = true;
	if (perf->deadline_ns == NEVER_NS)
		perf->deadline_ns = clock_now_ns() + PERF_TIMEOUT_NS;
}

bool perf_session_next_note(struct perf_session *perf, char *words, size_t size)
{
	char *start = strstr(perf->child.last_words, NOTE_START);
	char *end = start ? strstr(start + strlen(NOTE_START), NOTE_END) : NULL;

	if (!end)
		return false;
	text_copy(text_between(start + strlen(NOTE_START), end), words, size);
	end += strlen(NOTE_END);
	memmove(start, end, strlen(end) + 1);
	return true;
}

int perf_session_result(struct perf_session *perf, struct error *error)
{
	int status = perf->child.status;

	/* Someone else asked it to stop: it finishes its file, then raises the signal again. */
	if (perf->ready_ns && WIFSIGNALED(status) &&
	    (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM))
		return 0;
	return perf_result(&perf->child, "perf", error);
}

void perf_session_release(struct perf_session *perf)
{
	child_release(&perf->child);
	*perf = (struct perf_session){ 0 };
}
