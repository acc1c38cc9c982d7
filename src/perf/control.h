/*
 * The --control channel of perf record and perf stat (perf 5.9 and later): commands go down one
 * pipe, and an acknowledgement for each comes back on another. Zeroed, it is closed.
 */
#pragma once

#include "sys/args.h"
#include "sys/child.h"

struct control {
	bool open;
	int command_fds[2];
	int ack_fds[2]; /* [0] is readable when an acknowledgement has come */
	int unanswered;
};

int control_open(struct control *control, struct error *error);
void control_close(struct control *control);

/* Adds the option to perf's command line, and perf's ends of the pipes to plan. */
void control_attach(const struct control *control, struct args *args, struct child_plan *plan);

/* Neither blocks. control_settled() is true once every command has been acknowledged. */
void control_send(struct control *control, const char *command);
bool control_settled(struct control *control);

/* Makes perf go round its main loop once, and changes nothing. No acknowledgement comes. */
void control_wake(struct control *control);

/* Has perf empty its rings. That is done once control_was_read(). */
void control_flush(struct control *control);

/* Whether perf has read all that was sent. No descriptor signals this. */
bool control_was_read(const struct control *control);
