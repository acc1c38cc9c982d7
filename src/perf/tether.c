#include "perf/tether.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/files.h"

#define NOTE_START "[ perf record: "
#define NOTE_END " ]\n"

void tether_args(struct args *args)
{
	args_add(args, "--", "cat");
}

int tether_start(struct tether *tether, const struct args *args, const struct child_plan *plan,
		 struct error *error)
{
	struct child_plan piped = *plan;

	piped.in.kind = piped.out.kind = CHILD_PIPE;
	piped.without_wait = true;
	*tether = (struct tether){ .deadline_ns = clock_now_ns() + TETHER_PATIENCE_NS };
	if (perf_start(&tether->child, args, &piped, error) < 0)
		return -1;
	fcntl(tether->child.out_fd, F_SETFL, O_NONBLOCK);
	file_write_all(tether->child.in_fd, TEXT("\n"));
	return 0;
}

static void await_echo(struct tether *tether, struct wakeups *wakeups)
{
	char echo[256];
	ssize_t got = read(tether->child.out_fd, echo, sizeof(echo));

	if (got == 0)
		file_close(&tether->child.out_fd);
	if (got <= 0) {
		wakeups_on(wakeups, tether->child.out_fd);
		return;
	}
	tether->ready_ns = clock_now_ns();
	tether->deadline_ns = tether->ending ? tether->ready_ns + TETHER_PATIENCE_NS : NEVER_NS;
}

bool tether_tend(struct tether *tether, struct wakeups *wakeups)
{
	if (!child_poll(&tether->child))
		return false;
	if (!tether->ready_ns && tether->child.out_fd >= 0)
		await_echo(tether, wakeups);
	if (clock_now_ns() >= tether->deadline_ns) {
		child_abandon(&tether->child);
		tether->deadline_ns = NEVER_NS;
	}
	wakeups_on(wakeups, tether->child.err_fd);
	wakeups_at(wakeups, tether->deadline_ns);
	return true;
}

void tether_end(struct tether *tether)
{
	if (!tether->child.running || tether->ending)
		return;
	file_close(&tether->child.in_fd);
	tether->ending = true;
	if (tether->deadline_ns == NEVER_NS)
		tether->deadline_ns = clock_now_ns() + TETHER_PATIENCE_NS;
}

bool tether_hear(struct tether *tether, char *words, size_t size)
{
	char *start = strstr(tether->child.last_words, NOTE_START);
	char *end = start ? strstr(start + strlen(NOTE_START), NOTE_END) : NULL;

	if (!end)
		return false;
	text_copy(text_between(start + strlen(NOTE_START), end), words, size);
	end += strlen(NOTE_END);
	memmove(start, end, strlen(end) + 1);
	return true;
}

int tether_result(struct tether *tether, struct error *error)
{
	int status = tether->child.status;

	/* Someone else asked it to stop: it finishes its file, then raises the signal again. */
	if (tether->ready_ns && WIFSIGNALED(status) &&
	    (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM))
		return 0;
	return perf_result(&tether->child, "perf", error);
}

void tether_release(struct tether *tether)
{
	child_release(&tether->child);
	*tether = (struct tether){ 0 };
}
