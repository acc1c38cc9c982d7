#include "supervisor/record/scanner.h"

#include <sys/socket.h>
#include <unistd.h>

#include "sys/files.h"

int scanner_start(struct scanner *scanner, int converter_fd, const int fds[SCANNER_FDS],
		  const char *const *threads, const struct placement *placement,
		  struct error *error)
{
	struct child_plan plan = { .without_wait = true };
	struct args args = { 0 };
	char program[32];
	int ends[2], result;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(error, "cannot start " SCANNER_NAME);
	args_add(&args, SCANNER_NAME, PACKAGE_VERSION);
	if (threads)
		args_add_all(&args, threads);
	snprintf(program, sizeof(program), "/proc/self/fd/%d", converter_fd);
	memcpy(plan.keep_fds, fds, sizeof(int[SCANNER_FDS]));
	plan.argv = args.argv;
	plan.program = program;
	plan.in = (struct child_stream){ CHILD_FD, ends[1] };
	plan.before_exec = placement_enter_worker;
	plan.context = (void *)placement;
	*scanner = (struct scanner){ .fd = ends[0] };
	result = child_start(&scanner->child, &plan, error);
	if (result < 0)
		file_close(&scanner->fd);
	close(ends[1]);
	args_free(&args);
	return result;
}

void scanner_send(struct scanner *scanner, const struct scan_order *order, int64_t now_ns)
{
	scanner->has_order =
		send(scanner->fd, order, sizeof(*order), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
	scanner->heard_ns = now_ns;
}

bool scanner_receive(struct scanner *scanner, struct scan_report *report, int64_t now_ns)
{
	if (!scanner->has_order || recv(scanner->fd, report, sizeof(*report), MSG_DONTWAIT) <= 0)
		return false;
	scanner->heard_ns = now_ns;
	scanner->has_order = !report->is_last;
	scanner->has_reported = true;
	return true;
}

void scanner_release(struct scanner *scanner)
{
	if (scanner->child.pid)
		file_close(&scanner->fd);
	child_release(&scanner->child);
	*scanner = (struct scanner){ 0 };
}
