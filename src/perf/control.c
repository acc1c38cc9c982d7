#include "perf/control.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sys/files.h"

enum { READ_END, WRITE_END };

int control_open(struct control *control, struct error *error)
{
	*control = (struct control){ true, { -1, -1 }, { -1, -1 }, 0 };

	/* We keep perf's ends too, so a dead perf means neither SIGPIPE nor a spinning poll(). */
	if (pipe2(control->command_fds, O_CLOEXEC) == 0 &&
	    pipe2(control->ack_fds, O_CLOEXEC) == 0 &&
	    fcntl(control->command_fds[WRITE_END], F_SETFL, O_NONBLOCK) == 0 &&
	    fcntl(control->ack_fds[READ_END], F_SETFL, O_NONBLOCK) == 0)
		return 0;
	control_close(control);
	return error_errno(error, "cannot make a control channel for perf");
}

void control_close(struct control *control)
{
	for (int end = READ_END; control->open && end <= WRITE_END; end++) {
		file_close(&control->command_fds[end]);
		file_close(&control->ack_fds[end]);
	}
	control->open = false;
}

void control_attach(const struct control *control, struct args *args, struct child_plan *plan)
{
	plan->keep_fds[0] = control->command_fds[READ_END];
	plan->keep_fds[1] = control->ack_fds[WRITE_END];
	args_printf(args, "--control=fd:%d,%d", plan->keep_fds[0], plan->keep_fds[1]);
}

void control_send(struct control *control, const char *command)
{
	char line[128];
	int length = snprintf(line, sizeof(line), "%s\n", command);

	if (write(control->command_fds[WRITE_END], line, (size_t)length) == length)
		control->unanswered++;
}

bool control_settled(struct control *control)
{
	char answers[64];
	ssize_t got;

	while ((got = read(control->ack_fds[READ_END], answers, sizeof(answers))) > 0)
		while (got--)
			control->unanswered -= answers[got] == '\n';
	return control->unanswered <= 0;
}

/* Every perf passes over a command that it does not know. Only some acknowledge "ping". */
void control_wake(struct control *control)
{
	file_write_all(control->command_fds[WRITE_END], TEXT("wake\n"));
}

/* perf empties them after each command, and only then reads the next. */
void control_flush(struct control *control)
{
	file_write_all(control->command_fds[WRITE_END], TEXT("wake\nwake\n"));
}

bool control_was_read(const struct control *control)
{
	int unread;

	return ioctl(control->command_fds[READ_END], FIONREAD, &unread) == 0 && !unread;
}
